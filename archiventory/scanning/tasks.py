"""Tasks of sources: the messages about them between the pool and a worker, and the state that outlives a worker."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from archiventory.inputs.source import Source
from archiventory.scanning.results import Chunk, End, Tally
from archiventory.scanning.steps import Failures, Step

TASK_BYTES = 1 << 20
TASK_SOURCES = 256


class Place(NamedTuple):
    """The next member to read in a task."""

    source: int
    member: int


class Read(msgspec.Struct):
    """To a worker: read these sources. It answers with Examined or Spare for each batch."""

    sources: list[Source]
    start: Place
    failures: Failures


class Examine(msgspec.Struct):
    """To a worker: examine a batch that another has read. It answers with Examined."""

    batch: bytes
    failures: Failures


class Ready(msgspec.Struct):
    """From a worker: its tools are loaded."""


class Spare(msgspec.Struct):
    """From a worker: a batch for another to examine."""

    batch: bytes
    reached: Place


class PieceOutput(msgspec.Struct):
    source: int
    output: Any
    tally: Tally
    position: int
    end: End | None


class Examined(msgspec.Struct):
    pieces: list[PieceOutput]
    reached: Place


class Fatal(msgspec.Struct):
    """From a worker: the scan cannot go on."""

    reason: str


@dataclass(eq=False)
class Task:
    sources: list[Source]
    reached: Place = field(default=Place(0, 0))
    """The pool has everything before this, as rows or as a batch."""
    slots: deque["Slot"] = field(default_factory=deque)
    failures: Failures = field(default_factory=dict)
    forgiven: set[Step] = field(default_factory=set)
    """Steps during which a worker died, perhaps through no fault of theirs, and which are tried once more."""

    @property
    def is_read(self) -> bool:
        return self.reached.source == len(self.sources)

    def deliver(self) -> Iterator[Chunk[Any]]:
        """The rows that no earlier batch is holding up."""
        while self.slots and (pieces := self.slots[0].pieces) is not None:
            self.slots.popleft()
            for piece in pieces:
                yield Chunk(self.sources[piece.source], piece.output, piece.tally, piece.position, piece.end)


@dataclass(eq=False)
class Slot:
    """A batch's place in the order of its task's rows."""

    task: Task
    batch: bytes = b""
    pieces: list[PieceOutput] | None = None


def pack(sources: Iterable[Source], most_bytes: int, most_sources: int) -> Iterator[list[Source]]:
    """Put small sources together, in order. A big one, or one of unknown size, stands alone."""
    group: list[Source] = []
    total = 0
    for source in sources:
        size = 0 if source.problem else most_bytes if source.size is None else source.size
        if group and (total + size > most_bytes or len(group) == most_sources):
            yield group
            group, total = [], 0
        group.append(source)
        total += size
    if group:
        yield group
