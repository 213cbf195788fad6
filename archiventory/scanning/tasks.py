"""Sources grouped into tasks, each read by one worker, and the state that lets a task survive that worker."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from archiventory.inputs.source import Source
from archiventory.scanning.messages import PieceRows, Place
from archiventory.scanning.results import Chunk
from archiventory.scanning.whereabouts import Failures, Step

TASK_BYTES = 1 << 20
TASK_SOURCES = 256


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

    def deliver(self) -> Iterator[Chunk]:
        """The rows that no earlier batch is holding up."""
        while self.slots and (pieces := self.slots[0].pieces) is not None:
            self.slots.popleft()
            for piece in pieces:
                yield Chunk(self.sources[piece.source], piece.lines, piece.tally, piece.position, piece.end)


@dataclass(eq=False)
class Slot:
    """A batch's place in the order of its task's rows."""

    task: Task
    batch: bytes = b""
    pieces: list[PieceRows] | None = None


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
