"""The pool's handle on one worker process."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from multiprocessing import Pipe
from typing import Any

from archiventory.scanning import steps
from archiventory.scanning.action import Action

# Not multiprocessing's own start: forking is unsafe beside a JVM, and spawning would run the caller's script again.
_PROGRAM = """import sys
sys.path[:] = sys.argv[4:]
from archiventory.scanning.worker import main
main(*map(int, sys.argv[1:4]))"""
_BYTES_PER_ALLOWANCE = 256 << 20
_LOADING_SECONDS = 600
_LONGEST_GAP = 5


class WorkerProcess:
    def __init__(self, action: Action[Any]) -> None:
        self.ready = False
        self._tool_seconds = action.plan.settings.limits.tool_seconds
        self.channel, far_end = Pipe()
        watched, self._lifeline = Pipe(duplex=False)
        with tempfile.TemporaryFile() as memory, far_end, watched:
            memory.write(bytes(steps.SIZE))
            memory.flush()
            self.board = steps.StepBoard(memory.fileno())
            self.board.leave()
            descriptors = (far_end.fileno(), watched.fileno(), memory.fileno())
            # Its own session keeps Ctrl-C from it, and lets us end whatever its tools have started.
            # What a tool prints goes to standard error, so that it is never taken for a row.
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-c", _PROGRAM, *map(str, descriptors), *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=2,
                pass_fds=descriptors,
                start_new_session=True,
            )
        self._step, self._looked, self._spent = self.board.current()[0], time.monotonic(), 0.0
        self.send(action)

    def send(self, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # Its death is dealt with where it is noticed: on receiving.
            self.channel.send(message)

    def has_died(self) -> bool:
        return self._process.poll() is not None

    def overdue(self) -> str | None:
        """Why the worker must be stopped, if it has been in one tool or reader for too long. Call it often."""
        step, size = self.board.current()
        # After a long gap this process was held up, as on a laptop asleep, and perhaps the worker too.
        gap, self._looked = min(time.monotonic() - self._looked, _LONGEST_GAP), time.monotonic()
        if self.board.take_pulse() or step != self._step:
            self._step, self._spent = step, 0
        elif not self.board.is_waiting:
            self._spent += gap
        if self.ready and step.call == steps.BETWEEN_STEPS:
            return None
        allowed = self._tool_seconds * (1 + size / _BYTES_PER_ALLOWANCE) if self.ready else _LOADING_SECONDS
        return f"timed out: no answer in {allowed:.3g} s" if self._spent > allowed else None

    def note_activity(self) -> None:
        self._spent = 0

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def finish(self) -> int:
        """End the process and all that it started; gives its exit status, or minus the signal that ended it."""
        self.kill()
        self.channel.close()
        self._lifeline.close()
        return self._process.wait()

    def await_exit(self) -> None:
        """A dying process closes its channel a moment before its own status is fixed."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)


def describe_exit(status: int) -> str:
    how = f"was killed by signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"exited with {status}"
    return f"crashed: its process {how}"
