"""The contract between the pool and what it does with each member."""

from collections.abc import Callable, Collection, Iterable
from typing import Generic

import msgspec

from archiventory.containers import Member
from archiventory.containers.reading import Reading
from archiventory.inputs import Source
from archiventory.scanning.plan import Plan
from archiventory.scanning.results import End, Output, Tally
from archiventory.scanning.steps import Failures, StepBoard


class Piece(msgspec.Struct):
    """Consecutive members of one source."""

    source: int
    """Its number in the task."""
    name: str
    first: int
    """The number of the first member in the source."""
    members: list[Member] = []
    position: int = 0
    end: End | None = None


Batch = list[Piece]


class Action(Generic[Output]):
    """It is pickled for each worker, and loaded there. It may be run twice on a member, if a worker dies."""

    record_types: frozenset[str] = frozenset()
    """Once loaded: the WARC record types that it wants besides those that are always members."""
    digests: Collection[str] = ()
    """Once loaded: the algorithms that it wants for a payload that is only a file's two ends."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def load(self, board: StepBoard) -> None:
        """Do the costly set-up. `run` must enter on the board each call that might hang or crash."""
        raise NotImplementedError

    def takes_all(self, source: Source) -> bool:
        """If so, `choose` may be passed over."""
        return True

    def choose(self, source: Source, read_from: Callable[[int], Reading]) -> Iterable[Member]:
        """The members to act on. `read_from` starts a reading at an offset."""
        return read_from(0)

    def run(self, batch: Batch, failures: Failures) -> list[tuple[Output, Tally]]:
        """An output for each piece. A call that is among the failures must not be made again."""
        raise NotImplementedError
