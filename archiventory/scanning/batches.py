"""Reads a task's sources, and cuts their members into batches."""

import time
from collections.abc import Iterator
from typing import BinaryIO

import msgspec

from archiventory.containers import Reading
from archiventory.containers.member import Member
from archiventory.inputs.source import Source
from archiventory.scanning.messages import Place, Read
from archiventory.scanning.plan import Plan
from archiventory.scanning.results import End
from archiventory.scanning.whereabouts import READING, Failures, Step, Whereabouts
from archiventory.storage import Outage, StorageError, store_for
from identifiers import Content, Payload
from identifiers.content import CHUNK_BYTES, SpillError

BATCH_BYTES = 2 << 20
BATCH_MEMBERS = 512
# Long enough to dwarf the cost of a message, short enough to keep rows flowing and cores evenly busy.
EXAMINING_SECONDS = 0.05
READING_SECONDS = 0.5


class Piece(msgspec.Struct):
    """Consecutive members of one source."""

    source: int
    first: int
    members: list[Member] = []
    position: int = 0
    end: End | None = None

    @property
    def reached(self) -> Place:
        return Place(self.source + 1, 0) if self.end else Place(self.source, self.first + len(self.members))


Batch = list[Piece]


class _Opened:
    """The members of one source, with whatever stops them as a last error row."""

    def __init__(self, source: Source, reader: "BatchReader") -> None:
        self._source, self._reader = source, reader
        self._stream: BinaryIO | None = None
        self._reading: Reading | None = None
        self._retry = False

    def members(self, number: int, failures: Failures) -> Iterator[Member]:
        plan, whereabouts = self._reader.plan, self._reader.whereabouts
        members, count = self._open(), 0
        try:
            while not (failures and (cause := failures.get(Step(number, count, READING)))):
                whereabouts.enter(number, count, READING)
                if (member := next(members, None)) is None:
                    return
                yield member
                count += 1
            self._retry = True
        except SpillError:
            raise
        except StorageError as error:
            if plan.stop_on_outage and isinstance(error, Outage):
                raise
            cause, self._retry = str(error), True
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
        where = f"reading stopped near byte {self.position}" if self._stream else "cannot open it"
        yield Member(self._source.name, notes=(("error", f"{where}: {cause}"),))

    def _open(self) -> Iterator[Member]:
        source = self._source
        if source.problem:
            raise StorageError(source.problem)
        self._stream = stream = store_for(source.uri).open(source.uri)
        if self._reader.plan.open_containers:
            self._reading = source.read(stream, self._reader.options)
            yield from self._reading
        else:
            content = Content.collect(iter(lambda: stream.read(CHUNK_BYTES), b""))
            yield Member(source.name, Payload(content, source.name.rpartition("/")[2]))

    @property
    def position(self) -> int:
        return self._stream.tell() if self._stream and not self._stream.closed else 0

    def close(self) -> End:
        if self._stream:
            self._stream.close()
        return End(self._reading.format if self._reading else "", self._retry)


class BatchReader:
    def __init__(self, plan: Plan, record_types: frozenset[str], whereabouts: Whereabouts) -> None:
        self.plan, self.whereabouts = plan, whereabouts
        self.options = plan.read_options(record_types)
        self._members_per_batch = 8

    def adapt(self, batch: Batch, seconds: float) -> None:
        """Size the coming batches by how long one took to examine."""
        affordable = sum(len(piece.members) for piece in batch) * EXAMINING_SECONDS / max(seconds, 1e-6)
        self._members_per_batch = max(1, int(min(affordable, 4 * self._members_per_batch, BATCH_MEMBERS)))

    def batches(self, order: Read) -> Iterator[Batch]:
        batch: Batch = []
        count, size, due = 0, 0, time.monotonic() + READING_SECONDS
        for number in range(order.start.source, len(order.sources)):
            opened = _Opened(order.sources[number], self)
            done = order.start.member if number == order.start.source else 0
            batch.append(piece := Piece(number, done))
            for index, member in enumerate(opened.members(number, order.failures)):
                if index < done:
                    continue
                piece.members.append(member)
                count += 1
                size += member.payload.content.size if member.payload else 0
                if count >= self._members_per_batch or size >= BATCH_BYTES or time.monotonic() > due:
                    piece.position = opened.position
                    yield batch
                    batch = [piece := Piece(number, index + 1)]
                    count, size, due = 0, 0, time.monotonic() + READING_SECONDS
            piece.end = opened.close()
        yield batch


def can_travel(batch: Batch) -> bool:
    """Whether every payload is in memory."""
    return all(not member.payload or not member.payload.content.file for piece in batch for member in piece.members)
