"""Memory shared between a worker and the pool, which outlives the worker and so tells what killed it."""

import mmap
import struct
from typing import NamedTuple

READING = -1
BETWEEN_STEPS = -2

_STEP = struct.Struct("4q")
SIZE = _STEP.size + 1


class Step(NamedTuple):
    source: int
    """Its number in the task."""
    member: int
    """Its number in the source."""
    tool: int
    """Its number in the stack, or READING."""


Failures = dict[Step, str]
"""Steps that killed a worker and must not be tried again, each with the text of its error row."""


class Whereabouts:
    def __init__(self, descriptor: int) -> None:
        self._memory = mmap.mmap(descriptor, SIZE)

    def enter(self, source: int, member: int, tool: int, size: int = 0) -> None:
        _STEP.pack_into(self._memory, 0, source, member, tool, size)

    def leave(self) -> None:
        self.enter(0, 0, BETWEEN_STEPS)

    def current(self) -> tuple[Step, int]:
        """The step under way, and the size of its member."""
        source, member, tool, size = _STEP.unpack_from(self._memory)
        return Step(source, member, tool), size

    @property
    def batches_wanted(self) -> int:
        """How many batches the worker should hand over, because others have nothing to do."""
        return self._memory[_STEP.size]

    @batches_wanted.setter
    def batches_wanted(self, count: int) -> None:
        self._memory[_STEP.size] = min(max(count, 0), 255)
