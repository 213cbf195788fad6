"""The program of a worker process."""

import gc
import os
import pickle
import signal
import threading
import time
from multiprocessing.connection import Connection
from typing import Any

from archiventory.errors import ArchiventoryError
from archiventory.scanning.action import Action, Batch
from archiventory.scanning.batches import BatchReader, can_travel, reached_by
from archiventory.scanning.steps import StepBoard
from archiventory.scanning.tasks import Examine, Examined, Fatal, PieceOutput, Read, Ready, Spare
from archiventory.storage import Outage
from identifiers import MissingRequirement


def main(channel: int, lifeline: int, memory: int) -> None:
    for descriptor in (channel, lifeline, memory):
        os.set_inheritable(descriptor, False)
    threading.Thread(target=_end_with_pool, args=(lifeline,), daemon=True).start()
    pool = Connection(channel)
    try:
        try:
            _serve(pool, StepBoard(memory))
        except (MissingRequirement, ArchiventoryError, Outage) as error:
            pool.send(Fatal(str(error)))
    except (EOFError, ConnectionError):
        pass
    _end_with_pool(lifeline)


def _end_with_pool(lifeline: int) -> None:
    """Nothing is ever written to the lifeline. It closes when the pool's process ends, even by `kill -9`."""
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def _serve(pool: Connection, board: StepBoard) -> None:
    action: Action[Any] = pool.recv()
    action.load(board)
    reader = BatchReader(action, board)
    gc.freeze()  # The tools' tables live for good, so collections need not walk them.
    pool.send(Ready())

    def examine(batch: Batch, order: Read | Examine) -> None:
        started = time.monotonic()
        outputs = zip(batch, action.run(batch, order.failures), strict=True)
        pieces = [PieceOutput(piece.source, *output, piece.position, piece.end) for piece, output in outputs]
        board.leave()
        reader.adapt(batch, time.monotonic() - started)
        pool.send(Examined(pieces, reached_by(batch)))

    while True:
        order = pool.recv()
        if isinstance(order, Examine):
            examine(pickle.loads(order.batch), order)
            continue
        for batch in reader.batches(order):
            board.leave()
            if board.batches_wanted and can_travel(batch):
                board.batches_wanted -= 1
                pool.send(Spare(pickle.dumps(batch, pickle.HIGHEST_PROTOCOL), reached_by(batch)))
            else:
                examine(batch, order)
