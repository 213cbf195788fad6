"""Finds a ledger's inputs again: a collection that was moved, or is reached by another path, is the same one."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

from archiventory.inputs import Source
from archiventory.inventory.manifest import LedgerEntry
from archiventory.storage import NotFound, StorageError, is_remote, store_for

STILL_BEING_WRITTEN = ".open"


def locate(ledger: Sequence[LedgerEntry], sources: Sequence[Source]) -> None:
    """Bring each entry's `path` and `missing` up to date."""
    present = {source.path: source for source in sources if not source.missing}
    for entry in ledger:
        entry.missing = entry.path not in present and _has_vanished(entry.path)
    listed = {entry.path for entry in ledger}
    absent = [entry for entry in ledger if entry.path not in present]
    new = {path: source for path, source in present.items() if path not in listed}
    if absent and new:
        _follow_links(absent, new)
        _follow_moves([entry for entry in absent if entry.missing], new)


def _has_vanished(path: str) -> bool:
    try:
        store_for(path).stat(path)
    except StorageError as error:
        return isinstance(error, NotFound)
    return False


def _follow_links(absent: Sequence[LedgerEntry], new: dict[str, Source]) -> None:
    real: Callable[[str], str] = cache(lambda folder: folder if is_remote(folder) else os.path.realpath(folder))
    folders = {real(folder): folder for folder in map(os.path.dirname, new)}
    for entry in absent:
        folder, name = os.path.split(entry.path)
        if real(folder) in folders:
            _adopt(entry, os.path.join(folders[real(folder)], name), new)


def _follow_moves(vanished: Sequence[LedgerEntry], new: dict[str, Source]) -> None:
    twins = {(source.name, source.size, source.modified): path for path, source in new.items()}
    totals, moves = Counter(map(_root, vanished)), Counter[tuple[str, str]]()
    for entry in vanished:
        if path := twins.pop((entry.name, entry.size, entry.modified), None):
            moves[_root(entry), path.removesuffix(entry.name)] += 1
            _adopt(entry, path, new)
    # What has changed as well went along, if most of a folder is found again: one twin may be on every disk.
    roots = {old: to for (old, to), count in moves.items() if 2 * count > totals[old] and _has_vanished(old)}
    for entry in vanished:
        if entry.missing and _root(entry) in roots:
            _adopt(entry, roots[_root(entry)] + entry.name, new)


def _root(entry: LedgerEntry) -> str:
    return entry.path.removesuffix(entry.name)


def _adopt(entry: LedgerEntry, path: str, new: dict[str, Source]) -> None:
    if new.pop(path, None):
        entry.path, entry.missing = path, False
    elif entry.missing and path.removesuffix(STILL_BEING_WRITTEN) in new:
        entry.path = path
