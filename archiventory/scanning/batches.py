"""Reads a task's sources, and cuts their members into batches."""

import math
import time
from collections.abc import Iterator
from typing import Any, BinaryIO

from archiventory.containers import Member
from archiventory.containers.member import utc_date
from archiventory.containers.reading import Reading
from archiventory.containers.registry import Formats
from archiventory.inputs import Source
from archiventory.rows import clean
from archiventory.scanning.action import Action, Batch, Piece
from archiventory.scanning.results import End
from archiventory.scanning.steps import READING, Failures, ReaderWatch, Step, StepBoard
from archiventory.scanning.tasks import Place, Read
from archiventory.storage import NotFound, Outage, StorageError, store_for
from identifiers import Content, Payload

BATCH_BYTES = 2 << 20
BATCH_MEMBERS = 512
SMALL_FILE_BYTES = 1 << 20
# Long enough to dwarf the cost of a message, short enough to keep rows flowing and cores evenly busy.
EXAMINING_SECONDS = 0.05
READING_SECONDS = 0.5


class _Opened:
    """The members of one source, with whatever stops them as a last error row."""

    def __init__(self, source: Source, number: int, failures: Failures, reader: "BatchReader") -> None:
        self._source, self._number, self._failures, self._reader = source, number, failures, reader
        self._watch = ReaderWatch(reader.board, number, failures)
        self._stream: BinaryIO | None = None
        self._reading: Reading | None = None
        self._retry = False
        self._neighbours: list[BinaryIO] = []
        self._volumes: list[str] = []

    def members(self, done: int) -> Iterator[Member]:
        """All but the first `done`."""
        watch, failures, number = self._watch, self._failures, self._number
        self._reader.board.enter(number, 0, READING)
        members, count, self._retry = None, 0, True
        try:
            while not (failures and (cause := failures.get(Step(number, max(count, done), READING)))):
                watch.member, watch.call = count, READING
                members = members or self._open()
                if (member := next(members, None)) is None:
                    self._retry = False
                    return
                if (count := count + 1) > done:
                    yield member
        except StorageError as error:
            if self._reader.plan.stop_on_outage and isinstance(error, Outage):
                raise
            cause = str(error)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
        watch.wait(False)
        where = f"reading stopped near byte {self.position}" if self._stream or done else "cannot open it"
        name = self._source.name
        yield Member(name, notes=(("error", f"{where}: {cause}"),), identifier=name)

    def _open(self) -> Iterator[Member]:
        source, action = self._source, self._reader.action
        if source.problem:
            raise StorageError(source.problem)
        self._watch.wait(True)
        self._stream = store_for(source.uri).open_unchanging(source.uri)
        members = iter(action.choose(source, self._read_from))
        return self._dated(members) if action.plan.is_saved else members

    def _dated(self, members: Iterator[Member]) -> Iterator[Member]:
        for member in members:
            if not member.parent and member.payload:
                member.payload.facts = _own_facts(self._source)
            yield member

    def _read_from(self, start: int) -> Reading:
        assert self._stream
        reader = self._reader
        self._reading = Reading(
            self._source.name,
            self._stream,
            reader.formats,
            reader.options,
            watch=self._watch,
            start=start,
            digests=reader.action.digests,
            has_own_rows=reader.plan.is_saved,
            open_neighbour=self._open_neighbour,
        )
        return self._reading

    def _open_neighbour(self, name: str) -> BinaryIO | None:
        uri = self._source.neighbour(name)
        try:
            self._neighbours.append(store_for(uri).open_unchanging(uri))
        except NotFound:
            return None
        self._volumes.append(clean(name))
        return self._neighbours[-1]

    @property
    def position(self) -> int:
        return self._stream.tell() if self._stream and not self._stream.closed else 0

    def close(self) -> End:
        for stream in filter(None, (self._stream, *self._neighbours)):
            stream.close()
        if not (reading := self._reading):
            return End("", self._retry)
        return End(reading.format, self._retry or reading.may_pass, reading.is_locked, self._volumes)


class BatchReader:
    def __init__(self, action: Action[Any], board: StepBoard) -> None:
        self.action, self.plan, self.board = action, action.plan, board
        self.formats = Formats(map(self.plan.create_format, self.plan.containers))
        self.options = self.plan.read_options(action.record_types)
        self._small_bytes = min(SMALL_FILE_BYTES, self.options.limits.member_bytes)
        self._members_per_batch = 8

    def adapt(self, batch: Batch, seconds: float) -> None:
        """Size the coming batches by how long one took to examine."""
        affordable = sum(len(piece.members) for piece in batch) * EXAMINING_SECONDS / max(seconds, 1e-6)
        self._members_per_batch = max(1, int(min(affordable, 4 * self._members_per_batch, BATCH_MEMBERS)))

    def batches(self, order: Read) -> Iterator[Batch]:
        batch: Batch = []
        count, size, due = 0, 0, time.monotonic() + READING_SECONDS
        for number in range(order.start.source, len(order.sources)):
            source = order.sources[number]
            done = order.start.member if number == order.start.source else 0
            batch.append(piece := Piece(number, source.name, done))
            plain = None if done or order.failures else self._plain_file(source)
            opened = None if plain else _Opened(source, number, order.failures, self)
            for member in opened.members(done) if opened else filter(None, (plain,)):
                piece.members.append(member)
                count += 1
                size += member.payload.content.size if member.payload else 0
                if count >= self._members_per_batch or size >= BATCH_BYTES or time.monotonic() > due:
                    piece.position = opened.position if opened else 0
                    yield batch
                    batch = [piece := Piece(number, source.name, piece.first + len(piece.members))]
                    count, size, due = 0, 0, time.monotonic() + READING_SECONDS
            piece.end = opened.close() if opened else End("file")
        yield batch

    def _plain_file(self, source: Source) -> Member | None:
        """Most loose files are small and no container. Setting up a reading would take longer than examining them."""
        if (
            source.size is None
            or source.size > self._small_bytes
            or source.problem
            or not self.action.takes_all(source)
        ):
            return None
        self.board.leave()
        if (data := store_for(source.uri).read_unchanging(source.uri, source.size)) is None:
            return None
        content, name = Content(data), source.name.rpartition("/")[2]
        if not self.formats.is_plain_input(content, name):
            return None
        facts = _own_facts(source) if self.plan.is_saved else {}
        return Member(name, Payload(content, name, False, facts), identifier=source.name)


def _own_facts(source: Source) -> dict[str, str]:
    date = "" if source.modified is None else utc_date(math.floor(source.modified))
    return {"date": date} if date else {}


def reached_by(batch: Batch) -> Place:
    last = batch[-1]
    return Place(last.source + 1, 0) if last.end else Place(last.source, last.first + len(last.members))


def can_travel(batch: Batch) -> bool:
    """Whether every payload is in memory."""
    return all(not member.payload or not member.payload.content.file for piece in batch for member in piece.members)
