"""The program of a worker process."""

import gc
import os
import pickle
import signal
import threading
import time
from multiprocessing.connection import Connection

from archiventory.scanning.batches import Batch, BatchReader, can_travel
from archiventory.scanning.messages import Examine, Examined, Fatal, Read, Ready, Spare
from archiventory.scanning.stack import Stack
from archiventory.scanning.whereabouts import Whereabouts
from archiventory.storage import Outage
from identifiers import MissingRequirement
from identifiers.content import SpillError


def main(channel: int, lifeline: int, memory: int) -> None:
    for descriptor in (channel, lifeline, memory):
        os.set_inheritable(descriptor, False)
    threading.Thread(target=_end_with_pool, args=(lifeline,), daemon=True).start()
    pool = Connection(channel)
    try:
        try:
            _serve(pool, Whereabouts(memory))
        except (MissingRequirement, SpillError, Outage) as error:
            pool.send(Fatal(str(error)))
    except (EOFError, ConnectionError):
        pass
    _end_with_pool(lifeline)


def _end_with_pool(lifeline: int) -> None:
    """Nothing is ever written to the lifeline. It closes when the pool's process ends, even by `kill -9`."""
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def _serve(pool: Connection, whereabouts: Whereabouts) -> None:
    plan = pool.recv()
    stack = Stack(plan, whereabouts)
    reader = BatchReader(plan, stack.record_types, whereabouts)
    gc.freeze()  # The tools' tables live for good, so collections need not walk them.
    pool.send(Ready())

    def examine(batch: Batch, order: Read | Examine) -> None:
        started = time.monotonic()
        pieces = stack.examine(batch, order.failures)
        reader.adapt(batch, time.monotonic() - started)
        pool.send(Examined(pieces, batch[-1].reached))

    while True:
        order = pool.recv()
        if isinstance(order, Examine):
            examine(pickle.loads(order.batch), order)
            continue
        for batch in reader.batches(order):
            whereabouts.leave()
            if whereabouts.batches_wanted and can_travel(batch):
                whereabouts.batches_wanted -= 1
                pool.send(Spare(pickle.dumps(batch, pickle.HIGHEST_PROTOCOL), batch[-1].reached))
            else:
                examine(batch, order)
