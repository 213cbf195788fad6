"""Supervises the workers.

A worker reads a task's sources and examines their members itself, so payloads seldom cross between processes and
reading too uses every core. When others run out of tasks it hands them batches, so one big container uses them all.
When a worker dies, its work is done again without the step that killed it.
"""

import os
import signal
import time
from collections import deque
from collections.abc import Iterable, Iterator
from multiprocessing.connection import wait
from pathlib import Path
from typing import Generic

from archiventory.cores import usable_cores
from archiventory.errors import ArchiventoryError
from archiventory.inputs.source import Source
from archiventory.scanning.action import Action
from archiventory.scanning.plan import Plan
from archiventory.scanning.process import WorkerProcess, describe_exit
from archiventory.scanning.results import Chunk, Output
from archiventory.scanning.steps import BETWEEN_STEPS, READING, Step
from archiventory.scanning.tasks import (
    TASK_BYTES,
    TASK_SOURCES,
    Examine,
    Examined,
    Fatal,
    Read,
    Ready,
    Slot,
    Spare,
    Task,
    pack,
)

WORKER_MEMORY = 1 << 30
WATCH_SECONDS = 0.2
# A task that has run this long is worth the cost of starting another worker.
HELP_AFTER_SECONDS = 0.2
# While one batch is stuck, the rows after it wait in memory; at this many batches the reader waits too.
MOST_WAITING_BATCHES = 256


def worker_count(plan: Plan, wanted: int | None = None) -> int:
    """As many as wanted, or as there are cores, if the memory allows."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    control_group = Path("/sys/fs/cgroup/memory.max")
    if control_group.exists() and (limit := control_group.read_text().strip()).isdigit():
        memory = min(memory, int(limit))
    each = WORKER_MEMORY + sum(plan.create_tool(name).memory_bytes for name in plan.tools)
    return max(1, min(wanted or usable_cores(), memory // each))


class Pool(Generic[Output]):
    """A context manager. The first worker starts loading at once; others start when there is work for them."""

    def __init__(self, action: Action[Output], size: int = 1) -> None:
        self._action, self._size = action, size
        self._workers: list[WorkerProcess] = []
        self._work: dict[WorkerProcess, Task | Slot] = {}
        self._tasks: deque[Task] = deque()
        self._spare: deque[Slot] = deque()
        self._busy_since: float | None = None
        self._next_watch = 0.0

    def __enter__(self) -> "Pool[Output]":
        self._workers.append(WorkerProcess(self._action))
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.kill()
        while self._workers:
            self._workers.pop().finish()

    def scan(self, sources: Iterable[Source]) -> Iterator[Chunk[Output]]:
        """The output for every source. Consume it all before the next call."""
        self._tasks.extend(map(Task, pack(sources, TASK_BYTES, TASK_SOURCES)))
        while self._tasks or self._spare or self._work:
            self._assign()
            listening = {worker.channel: worker for worker in self._workers if not self._is_far_ahead(worker)}
            speaking = wait(listening, WATCH_SECONDS)
            advanced = [self._receive(worker) for channel, worker in listening.items() if channel in speaking]
            self._watch()
            self._assign()  # Before the rows go to a consumer that may be slow.
            for task in filter(None, advanced):
                yield from task.deliver()

    def _is_far_ahead(self, worker: WorkerProcess) -> bool:
        work = self._work.get(worker)
        return isinstance(work, Task) and len(work.slots) >= MOST_WAITING_BATCHES

    def _assign(self) -> None:
        for worker in self._workers:
            if not worker.ready or worker in self._work:
                continue
            if self._spare:
                self._work[worker] = slot = self._spare.popleft()
                worker.send(Examine(slot.batch, slot.task.failures))
            elif self._tasks:
                self._work[worker] = task = self._tasks.popleft()
                worker.send(Read(task.sources, task.reached, task.failures))
                self._busy_since = self._busy_since or time.monotonic()

        loading = sum(not worker.ready for worker in self._workers)
        is_long = self._work and self._busy_since and time.monotonic() - self._busy_since > HELP_AFTER_SECONDS
        needed = self._size if is_long else len(self._tasks) + len(self._spare) - loading
        for _ in range(min(needed, self._size - len(self._workers))):
            self._workers.append(WorkerProcess(self._action))

        # Two batches for each helper: one in hand and one waiting, since a reader may be busy with its own.
        readers = [worker for worker, work in self._work.items() if isinstance(work, Task)]
        helpers = sum(worker.ready for worker in self._workers) - len(readers)
        wanted = 2 * helpers - len(self._spare) - (len(self._work) - len(readers))
        for reader in readers:
            reader.board.batches_wanted = -(-wanted // len(readers))

    def _receive(self, worker: WorkerProcess) -> Task | None:
        """Take one message, and give the task that it advanced."""
        try:
            message: Ready | Spare | Examined | Fatal = worker.channel.recv()
        except (EOFError, OSError):
            worker.await_exit()
            self._recover(worker)
            return None
        worker.note_activity()
        if isinstance(message, Fatal):
            raise ArchiventoryError(message.reason)
        if isinstance(message, Ready):
            worker.ready = True
            return None
        work = self._work[worker]
        if isinstance(work, Slot):
            assert isinstance(message, Examined)
            work.batch, work.pieces = b"", message.pieces
            del self._work[worker]
            return work.task
        if isinstance(message, Spare):
            work.slots.append(Slot(work, batch=message.batch))
            self._spare.append(work.slots[-1])
        else:
            work.slots.append(Slot(work, pieces=message.pieces))
        work.reached = message.reached
        if work.is_read:
            del self._work[worker]
        return work

    def _watch(self) -> None:
        if time.monotonic() < self._next_watch:
            return
        self._next_watch = time.monotonic() + WATCH_SECONDS
        for worker in list(self._workers):
            # A child that a tool forked may keep a dead worker's channel open.
            if (timeout := worker.overdue()) or worker.has_died():
                self._recover(worker, timeout)

    def _recover(self, worker: WorkerProcess, timeout: str | None = None) -> None:
        """Put back the work of a worker that has died or must die."""
        step, _ = worker.board.current()
        status = worker.finish()
        self._workers.remove(worker)
        cause = timeout or describe_exit(status)
        if not worker.ready:
            raise ArchiventoryError(
                f"a worker could not load the tools {', '.join(self._action.plan.tools)}; it {cause}"
            )
        work = self._work.pop(worker, None)
        if work is None:
            return
        if isinstance(work, Slot):
            self._spare.appendleft(work)
        else:
            self._tasks.appendleft(work)
        task = work.task if isinstance(work, Slot) else work
        if step.call == BETWEEN_STEPS:
            step = step._replace(source=task.reached.source, member=task.reached.member)
        # SIGKILL usually comes from outside: from an operator, or from a kernel short of memory.
        if not timeout and (status == -signal.SIGKILL or step.call == BETWEEN_STEPS) and step not in task.forgiven:
            task.forgiven.add(step)
        elif step.call == BETWEEN_STEPS:
            raise ArchiventoryError(f"a worker twice {cause}, in no tool, near {task.sources[0].path}")
        else:
            # A reader that fails where it once passed, or where it was already left out, loses the rest of its input.
            if step in task.failures or (step.call < READING and step[:2] < task.reached):
                step = Step(*max(step[:2], task.reached), READING)
            task.failures[step] = cause
