"""The job as a cluster runs it. mrjob copies this file to the nodes, alone."""

import contextlib
import hashlib
import os
import pickle
import socket
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from mrjob.protocol import BytesValueProtocol

from archiventory.errors import ArchiventoryError
from archiventory.inputs import Source
from archiventory.inventory import folder as files
from archiventory.job import ScanJob
from archiventory.runners.cluster.orders import READY, RECEIPT_PREFIX, Orders, Receipt
from archiventory.scanning.pool import Pool
from archiventory.scanning.results import End, Tally
from archiventory.scanning.stack import Stack, load_tools
from archiventory.storage import Outage, StorageError, store_for

COUNTER_GROUP = "archiventory"
STATUS_SECONDS = 5


class ClusterJob(ScanJob):
    INPUT_PROTOCOL = OUTPUT_PROTOCOL = BytesValueProtocol

    def configure_args(self) -> None:
        super().configure_args()
        self.add_file_arg("--orders")

    def mapper(self, _: None, line: Any) -> Iterator[tuple[None, Any]]:
        # Hadoop puts the line's offset before it.
        task = int(line.rpartition(b"\t")[2])
        orders: Orders = pickle.loads(Path(self.options.orders).read_bytes())
        os.environ.update(orders.environment)
        with self._reporting(orders, task):
            for lines in self._try_node(orders) if orders.is_trial else self._scan(orders, task):
                yield None, lines

    def _scan(self, orders: Orders, task: int) -> Iterator[bytes]:
        sources = orders.tasks[task]
        receipt = Receipt(task, _partition(), 0, [])
        tally, sha256 = Tally(), hashlib.sha256()
        _check_versions(orders)
        with Pool(Stack(orders.plan)) as self.pool:  # A pool of one finishes each source before the next.
            for _, chunk in super().mapper(None, sources):
                self._status = f"{chunk.source.name} at byte {chunk.position:,}"
                tally.add(chunk.tally)
                receipt.row_bytes += len(chunk.output)
                sha256.update(chunk.output)
                if chunk.output:
                    yield chunk.output[:-1]
                if chunk.end:
                    self._count(tally, chunk.end)
                    receipt.outcomes.append((tally, chunk.end))
                    tally = Tally()
        receipt.sha256 = sha256.hexdigest()
        # Hadoop keeps what is in an attempt's own folder only if that attempt is the one whose rows it keeps.
        folder = os.environ.get("mapreduce_task_output_dir", orders.output)  # noqa: SIM112
        folder = folder.removeprefix("file:") if not folder.startswith("file://") else folder
        files.write(folder, f"{RECEIPT_PREFIX}{task}", msgspec.json.encode(receipt))

    def _try_node(self, orders: Orders) -> Iterator[bytes]:
        _check_versions(orders)
        load_tools(orders.plan)
        _reach(orders.tasks[0])
        files.write(orders.output + "-probe", RECEIPT_PREFIX, b"")
        yield READY

    def _count(self, tally: Tally, end: End) -> None:
        counts = {
            "containers": int(end.is_container),
            "members": tally.members,
            "bytes": tally.bytes,
            "unknowns": tally.unknown,
            "warnings": tally.warnings,
            "errors": tally.errors,
        }
        for name, count in counts.items():
            self.increment_counter(COUNTER_GROUP, name, count)

    @contextlib.contextmanager
    def _reporting(self, orders: Orders, task: int) -> Iterator[None]:
        """Show Hadoop that the task lives, however long one member takes, and leave word of why it fails."""
        self._status, finished = "starting", threading.Event()
        # What an earlier attempt said would hide a cause that leaves no word, such as a kill for memory.
        if not os.environ.get("mapreduce_task_attempt_id", "").endswith("_0"):  # noqa: SIM112
            with contextlib.suppress(StorageError):
                store_for(orders.failures).delete(files.inside(orders.failures, str(task)))

        def report() -> None:
            while not finished.wait(STATUS_SECONDS):
                self.set_status(" ".join(self._status.split()))

        threading.Thread(target=report, daemon=True).start()
        try:
            yield
        except Exception as error:
            cause = f"on {socket.gethostname()}, with {orders.tasks[task][0].name}: {error}"
            with contextlib.suppress(StorageError):
                files.write(orders.failures, str(task), cause.encode(errors="replace"))
            raise
        finally:
            finished.set()


def _partition() -> int:
    if number := os.environ.get("mapreduce_task_partition"):  # noqa: SIM112
        return int(number)
    from pyspark import TaskContext

    context = TaskContext.get()
    assert context
    return int(context.partitionId())


def _check_versions(orders: Orders) -> None:
    wanted = orders.versions.labelled()
    for label, version in orders.plan.prepare().labelled().items():
        if version != wanted.get(label):
            raise ArchiventoryError(
                f"{label} is {version} on the node and {wanted.get(label)} on the launcher; "
                "run `archiventory pack` and give its archive to --env"
            )


def _reach(sources: Sequence[Source]) -> None:
    """One unreadable input is an error row. A node that can read none would make nothing but such rows."""
    failure = None
    for source in sources:
        try:
            with store_for(source.uri).open(source.uri) as stream:
                stream.read(1)
            return
        except Outage:
            raise
        except StorageError as error:
            failure = f"cannot read {source.path}: {error}"
    if failure:
        raise ArchiventoryError(failure)


if __name__ == "__main__":
    ClusterJob.run()
