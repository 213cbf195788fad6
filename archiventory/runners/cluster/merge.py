"""From the files that a wave's mappers wrote to an inventory's parts, or to standard output."""

import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from typing import NamedTuple

import msgspec

from archiventory.errors import ArchiventoryError
from archiventory.inputs import Source
from archiventory.inventory.folder import PART, inside
from archiventory.inventory.ledger import Part
from archiventory.inventory.parts import PartDraft, measured
from archiventory.inventory.writer import PART_BYTES, InventoryWriter, Scanned
from archiventory.output import RowPrinter
from archiventory.runners.cluster.orders import RECEIPT_PREFIX, Receipt
from archiventory.storage import FileInfo, store_for

# A file this big becomes a part by being renamed, so the bulk of a big job never passes through the launcher.
WHOLE_PART_BYTES = 16 << 20
_THREADS = 8


class TaskOutput(NamedTuple):
    sources: Sequence[Source]
    receipt: Receipt
    rows: FileInfo


def collect(folder: str, tasks: Sequence[Sequence[Source]]) -> list[TaskOutput]:
    """Each task's output, or an error if any is not all there."""
    store = store_for(folder)
    by_name = {file.uri.rpartition("/")[2]: file for file in store.walk(folder)}
    rows = {int(match[1]): file for name, file in by_name.items() if (match := PART.fullmatch(name))}

    def output(task: int) -> TaskOutput:
        if receipt_file := by_name.get(f"{RECEIPT_PREFIX}{task}"):
            with store.open(receipt_file.uri) as stream:
                receipt = msgspec.json.decode(stream.read(), type=Receipt)
            file = rows.get(receipt.partition)
            if file and (file.uri.endswith(".gz") or file.size == receipt.row_bytes):
                return TaskOutput(tasks[task], receipt, file)
        raise ArchiventoryError(f"the job's output for {tasks[task][0].name} is not what its mapper wrote")

    with ThreadPoolExecutor(_THREADS) as threads:
        return list(threads.map(output, range(len(tasks))))


def commit(outputs: Sequence[TaskOutput], inventory: InventoryWriter) -> None:
    def make_part(name: str, group: Sequence[TaskOutput]) -> tuple[Part, list[Scanned]]:
        first, target = group[0], inside(inventory.folder, name)
        inventory.check_lock()
        if len(group) > 1 or not store_for(first.rows.uri).move(first.rows.uri, target):
            part = _join([output.rows.uri for output in group], PartDraft(inventory.folder, name, verbatim=True))
        elif name.endswith(".gz"):  # Hadoop compressed it, after the mapper had taken its checksum.
            with store_for(target).open(target) as stream:
                part = measured(name, stream)
        else:
            part = Part(name, first.receipt.row_bytes, first.receipt.sha256)
        return part, [
            Scanned(source, *outcome)
            for output in group
            for source, outcome in zip(output.sources, output.receipt.outcomes, strict=True)
        ]

    groups = list(_grouped(outputs))
    with ThreadPoolExecutor(_THREADS) as threads:
        inventory.commit(list(threads.map(make_part, [inventory.new_part_name() for _ in groups], groups)))


def _grouped(outputs: Sequence[TaskOutput]) -> Iterator[list[TaskOutput]]:
    small: list[TaskOutput] = []
    total = 0
    for output in outputs:
        if (size := output.rows.size or 0) >= WHOLE_PART_BYTES:
            yield [output]
            continue
        small.append(output)
        if (total := total + size) >= PART_BYTES:
            yield small
            small, total = [], 0
    if small:
        yield small


def _join(uris: Sequence[str], draft: PartDraft) -> Part:
    """Gzip files too can be joined end to end."""
    try:
        for uri in uris:
            with store_for(uri).open(uri) as stream:
                shutil.copyfileobj(stream, draft.rows, 1 << 20)
        return draft.publish()
    finally:
        draft.discard()


def print_rows(outputs: Sequence[TaskOutput], printer: RowPrinter) -> None:
    for output in outputs:
        with store_for(output.rows.uri).open(output.rows.uri) as stream:
            lines: list[bytes] = []
            for _, member in groupby(stream, key=lambda line: line.partition(b"\t")[0]):
                lines += member
                if len(lines) > 10_000:
                    printer.print(b"".join(lines))
                    lines.clear()
            printer.print(b"".join(lines))
