"""Memory shared between a worker and the pool, which outlives the worker and so tells what killed it."""

import mmap
import struct
from typing import NamedTuple

from archiventory.containers.limits import Watch

BETWEEN_STEPS = -1
READING = -2
"""Reading an input at all. Each call of a reader on the way to one member counts on down from here."""

_STEP = struct.Struct("4q")
_BATCHES_WANTED, _PULSE, _WAITING, SIZE = range(_STEP.size, _STEP.size + 4)


class Step(NamedTuple):
    source: int
    """Its number in the task."""
    member: int
    """Its number in the source."""
    call: int
    """From 0, one of the action's calls for the member, such as a tool by its place in the stack. See also READING."""


Failures = dict[Step, str]
"""Steps that killed a worker and must not be tried again, each with the text of its error row."""


class StepBoard:
    def __init__(self, descriptor: int) -> None:
        self.memory = mmap.mmap(descriptor, SIZE)

    def enter(self, source: int, member: int, call: int, size: int = 0) -> None:
        _STEP.pack_into(self.memory, 0, source, member, call, size)

    def leave(self) -> None:
        self.enter(0, 0, BETWEEN_STEPS)
        self.memory[_WAITING] = False

    def current(self) -> tuple[Step, int]:
        """The step under way, and the size of its member or container."""
        source, member, call, size = _STEP.unpack_from(self.memory)
        return Step(source, member, call), size

    def take_pulse(self) -> bool:
        """Whether a reader has got further since the last call."""
        has_pulsed, self.memory[_PULSE] = bool(self.memory[_PULSE]), False
        return has_pulsed

    @property
    def is_waiting(self) -> bool:
        return bool(self.memory[_WAITING])

    @property
    def batches_wanted(self) -> int:
        """How many batches the worker should hand over, because others have nothing to do."""
        return self.memory[_BATCHES_WANTED]

    @batches_wanted.setter
    def batches_wanted(self, count: int) -> None:
        self.memory[_BATCHES_WANTED] = min(max(count, 0), 255)


class ReaderWatch(Watch):
    """Puts the calls of one source's readers on the board. Set `member` and `call` before each member is read."""

    def __init__(self, board: StepBoard, source: int, failures: Failures) -> None:
        self._memory, self._source, self._failures = board.memory, source, failures
        self.member, self.call = 0, READING

    def enter(self, size: int) -> str | None:
        self.call -= 1
        _STEP.pack_into(self._memory, 0, self._source, self.member, self.call, size)
        return self._failures.get(Step(self._source, self.member, self.call)) if self._failures else None

    def pulse(self) -> None:
        self._memory[_PULSE] = True

    def wait(self, is_waiting: bool) -> None:
        self._memory[_WAITING] = is_waiting
