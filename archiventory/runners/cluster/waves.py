"""Runs a launch as a series of jobs, and commits each, so that a failed job or a lost launcher costs one wave."""

import contextlib
import pickle
import re
import tempfile
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from archiventory.console.summary import plural
from archiventory.errors import ArchiventoryError, UsageError
from archiventory.inputs import Source
from archiventory.inventory.folder import inside
from archiventory.inventory.writer import InventoryWriter
from archiventory.runners.cluster import merge, shipment
from archiventory.runners.cluster.client import Client, JobFailed
from archiventory.runners.cluster.mapper import ClusterJob
from archiventory.runners.cluster.orders import READY, Orders
from archiventory.runners.launch import Launch
from archiventory.scanning.tasks import pack
from archiventory.storage import StorageError, store_for
from archiventory.storage.uris import scheme_of

MAPPER_SOURCES = 2000
WAVE_SOURCES = 100_000
"""Every mapper reads the list of its wave's sources."""
TRIAL_FROM_MAPPERS = 10
_TRIAL_SOURCES = 3
_CAUSES_SHOWN = 3

Tasks = Sequence[Sequence[Source]]


def run_in_waves(launch: Launch, client_class: type[Client]) -> None:
    tasks = list(pack(launch.sources, launch.cluster.mapper_bytes, MAPPER_SOURCES))
    waves = list(_cut(tasks, launch.cluster.wave_mappers))
    with tempfile.TemporaryDirectory(prefix="archiventory-") as scratch, _Jobs(launch, client_class, scratch) as jobs:
        if len(tasks) >= TRIAL_FROM_MAPPERS:
            launch.progress.say("Trying one mapper first.")
            jobs.try_node()
        for number, wave in enumerate(waves, 1):
            launch.progress.say(f"Wave {number:,} of {len(waves):,}: {plural(len(wave), 'mapper')}.")
            jobs.run_wave(wave)


def _cut(tasks: Tasks, most_mappers: int) -> Iterator[Tasks]:
    start = sources = 0
    for end, task in enumerate(tasks, 1):
        sources += len(task)
        if end - start == most_mappers or sources >= WAVE_SOURCES or end == len(tasks):
            yield tasks[start:end]
            start, sources = end, 0


class _Jobs:
    """The jobs of one launch, and the folder where they work."""

    def __init__(self, launch: Launch, client_class: type[Client], scratch: str) -> None:
        self._launch, self._client_class, self._scratch = launch, client_class, scratch
        self._options = [*launch.mrjob_args, "--runner", launch.runner, "--local-tmp-dir", scratch]
        self._options += ["--no-bootstrap-mrjob", "--no-check-input-paths"]
        self._cluster = self._client([])
        self._folder = self._cluster.work_folder
        self._numbers = count()
        self._plan = msgspec.structs.replace(launch.plan, stop_on_outage=True)

    def __enter__(self) -> "_Jobs":
        store_for(self._folder).make_private_folder(self._folder)  # It gets rows, and copies of local inputs.
        if not self._cluster.runs_here:
            self._plan, options = shipment.ship_extras(self._plan, self._scratch)
            self._options += options
            if archive := self._launch.cluster.env:
                self._options += shipment.ship_environment(archive, self._folder)
        return self

    def __exit__(self, *_: object) -> None:
        self._remove(self._folder)

    def run_wave(self, tasks: Tasks) -> None:
        launch, folder = self._launch, self._new_folder()
        try:
            self._submit(tasks, folder)
        except JobFailed as failure:
            raise self._explain(failure, folder) from failure
        outputs = merge.collect(inside(folder, "output"), tasks)
        if isinstance(launch.output, InventoryWriter):
            merge.commit(outputs, launch.output)
        else:
            merge.print_rows(outputs, launch.output)
        launch.progress.expect(0)
        for output in outputs:
            for source, (tally, end) in zip(output.sources, output.receipt.outcomes, strict=True):
                launch.progress.advance(source, tally, end=end)
        self._remove(folder)

    def try_node(self) -> None:
        """Run one mapper that loads the tools and opens an input."""
        readable = [source for source in self._launch.sources if not source.problem]
        sources = sorted(readable, key=lambda source: source.size or 0)[:_TRIAL_SOURCES] or self._launch.sources[:1]
        folder = self._new_folder()
        try:
            self._submit([sources], folder, is_trial=True)
            said = [line.rstrip() for text in _texts(inside(folder, "output"), "part-") for line in text.splitlines()]
        except JobFailed as failure:
            said = str(failure).splitlines()
        if READY.decode() not in said:
            cause = "\n".join(_texts(inside(folder, "failures")) or [line for line in said if line[:1].strip()][-5:])
            raise self._node_lacks(cause)

    def _node_lacks(self, cause: str) -> ArchiventoryError:
        fix = "" if self._launch.cluster.env else "\nFor nodes without archiventory, see `archiventory pack`."
        return ArchiventoryError(f"a node cannot run the job: {cause}{fix}")

    def _explain(self, failure: JobFailed, folder: str) -> ArchiventoryError:
        if causes := _texts(inside(folder, "failures")):
            return ArchiventoryError("the job failed " + "\nand ".join(causes))
        if missing := re.search("No module named .*", str(failure)):
            return self._node_lacks(missing[0])
        # A mapper that never got as far as our code left no word. A trial shows what it printed.
        if "subprocess failed" in str(failure):
            self.try_node()
        return ArchiventoryError(f"the job failed:\n{failure}")

    def _submit(self, tasks: Tasks, folder: str, *, is_trial: bool = False) -> None:
        launch, output = self._launch, inside(folder, "output")
        size = 0 if is_trial else sum(source.size or 0 for task in tasks for source in task)
        if not (self._cluster.runs_here or launch.cluster.shared_files):
            tasks = shipment.ship_inputs(tasks, inside(folder, "inputs"), launch.plan)
        stores = {scheme_of(source.uri): source.uri for task in tasks for source in task if not source.problem}
        stores[scheme_of(folder)] = folder
        environment = {name: value for uri in stores.values() for name, value in store_for(uri).environment().items()}
        failures = inside(folder, "failures")
        orders = Orders(self._plan, launch.versions, environment, list(map(list, tasks)), output, failures, is_trial)
        orders_path = Path(self._scratch, "orders.pickle")  # JSON cannot carry a path that is not UTF-8.
        orders_path.write_bytes(pickle.dumps(orders))

        compress = isinstance(launch.output, InventoryWriter) and launch.output.compress and not is_trial
        options = ["--orders", str(orders_path), "--output-dir", output]
        options += ["-D", f"mapreduce.output.fileoutputformat.compress={str(compress).lower()}"]
        options += ["-D", "mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.GzipCodec"]
        client = self._client([*options, *self._cluster.wave_options(folder, len(tasks))])
        client.is_trial = is_trial
        client.on_progress = lambda fraction: launch.progress.expect(int(fraction * size))
        client.run()

    def _client(self, options: Sequence[str]) -> Client:
        try:
            job: Any = ClusterJob([*self._options, *options])
            job.set_up_logging(quiet=not job.options.verbose)
            job._runner_class = lambda: self._client_class
            client: Client = job.make_runner()
        except ValueError as error:
            raise UsageError(f"{error}; see --mrjob-help") from error
        client.is_verbose = job.options.verbose
        return client

    def _new_folder(self) -> str:
        return inside(self._folder, f"job-{next(self._numbers)}")

    def _remove(self, folder: str) -> None:
        with contextlib.suppress(StorageError):  # It must not hide why the run ends.
            store_for(folder).delete_tree(folder)


def _texts(folder: str, prefix: str = "") -> list[str]:
    """The first few files in a folder that may not exist."""
    store, texts = store_for(folder), list[str]()
    with contextlib.suppress(StorageError):
        for file in store.walk(folder):
            if file.uri.rpartition("/")[2].startswith(prefix) and not file.problem and len(texts) < _CAUSES_SHOWN:
                with store.open(file.uri) as stream:
                    texts.append(stream.read().decode(errors="replace"))
    return texts
