"""Finds a ledger's inputs again: one that was moved, or is reached by another path or URL, is the same one."""

import contextlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from archiventory.inputs import Source
from archiventory.inventory.ledger import Key, LedgerEntry
from archiventory.storage import NotFound, StorageError, is_remote, public_uri, store_for
from archiventory.storage.local import STILL_BEING_WRITTEN
from identifiers.binary.content import CHUNK_BYTES
from identifiers.tools.hash import digest

StoredDigests = Callable[[Sequence[LedgerEntry]], Mapping[str, tuple[str, str]]]
"""Gives, by name, an algorithm and its value for those inputs whose own rows have one."""

# Two files this big do not share a name, a size and a time by chance, and it would be slow to read them.
_TRUSTED_BYTES = 64 << 20
_QUERY_FIELD = re.compile(r"[?&;]([^?&;/]+)")


def locate(ledger: Sequence[LedgerEntry], sources: Mapping[Key, Source], stored_digests: StoredDigests) -> None:
    """Bring each entry's place and `missing` up to date."""
    present = {key: source for key, source in sources.items() if not source.missing}
    listed = {entry.key for entry in ledger}
    new = {key: source for key, source in present.items() if key not in listed}
    _follow_format_1_urls([entry for entry in ledger if entry.key not in present], new)
    for entry in ledger:
        if entry.key in sources:
            entry.missing = sources[entry.key].missing
        elif not entry.url_digest:  # Or else nobody can ask for it.
            entry.missing = _has_vanished(entry.exact_path, was_file=entry.size is not None)
    absent = [entry for entry in ledger if entry.key not in present]
    if absent and new:
        _follow_links(absent, new)
        _follow_moved_folders([entry for entry in absent if entry.missing], new)
        lost = [entry for entry in absent if entry.key not in present and (entry.missing or entry.url_digest)]
        _follow_bytes(lost, new, stored_digests)


def _has_vanished(path: str, *, was_file: bool = False) -> bool:
    try:
        return store_for(path).stat(path).is_folder and was_file
    except StorageError as error:
        return isinstance(error, NotFound)


def _follow_format_1_urls(absent: Sequence[LedgerEntry], new: dict[Key, Source]) -> None:
    """Format 1 kept those fields of a query that did not look secret."""
    with_query = defaultdict(list)
    for key in new:
        if key[1]:
            with_query[key[0]].append(key)
    for entry in absent if with_query else ():
        kept = set(_QUERY_FIELD.findall(entry.path))
        for key in with_query[public_uri(entry.path)] if entry.rows_version == 1 and not entry.url_digest else ():
            if (source := new.get(key)) and kept <= (given := set(_QUERY_FIELD.findall(source.uri))):
                is_alike = (source.size, source.modified) == (entry.size, entry.modified)
                if (kept == given or is_alike) and _adopt(entry, key, new):
                    break


def _follow_links(absent: Sequence[LedgerEntry], new: dict[Key, Source]) -> None:
    @cache
    def identity(folder: str) -> object:
        with contextlib.suppress(OSError, ValueError):
            if not is_remote(folder):
                status = os.stat(folder)
                return status.st_dev, status.st_ino
        return folder

    folders = {identity(folder): folder for folder in {os.path.dirname(path) for path, _ in new}}
    for entry in absent:
        folder, name = os.path.split(entry.exact_path)
        other = folders.get(identity(folder), folder)
        if other != folder and os.path.realpath(other) == os.path.realpath(folder):
            _adopt(entry, (os.path.join(other, name), ""), new)


def _follow_moved_folders(vanished: Sequence[LedgerEntry], new: dict[Key, Source]) -> None:
    twins = {(source.name, source.size, source.modified): key for key, source in new.items() if not key[1]}
    totals, moves = Counter(map(_root, vanished)), Counter[tuple[str, str]]()
    for entry in vanished:
        if entry.size is not None and (key := twins.pop((entry.name, entry.size, entry.modified), None)):
            moves[_root(entry), _without_steps(key[0], entry.name)] += 1
            _adopt(entry, key, new)
    # What has changed as well went along, if most of a folder is found again: one twin may be on every disk.
    roots = {old: to for (old, to), count in moves.items() if 2 * count > totals[old] and _has_vanished(old)}
    for entry in vanished:
        if entry.missing and (root := _root(entry)) in roots:
            _adopt(entry, (roots[root] + entry.exact_path.removeprefix(root), ""), new)


def _root(entry: LedgerEntry) -> str:
    return _without_steps(entry.exact_path, entry.name)


def _without_steps(path: str, name: str) -> str:
    return path.rsplit("/", name.count("/") + 1)[0] + "/"


def _follow_bytes(lost: Sequence[LedgerEntry], new: dict[Key, Source], stored_digests: StoredDigests) -> None:
    """For a file that went elsewhere or got another name, and for a URL that was signed again."""
    sizes = {source.size for source in new.values()} - {None}
    lost = [entry for entry in lost if entry.size in sizes]
    stored = stored_digests(lost) if lost else {}
    by_marks, by_digest = defaultdict(list), defaultdict(list)
    algorithms = defaultdict(set)
    for entry in reversed(lost):
        # Only the same address counts as the same URL.
        kind = entry.size, entry.exact_path if entry.url_digest else ""
        has_telling_digest = entry.name in stored and entry.size != 0
        if (not has_telling_digest or (entry.size or 0) >= _TRUSTED_BYTES) and not entry.url_digest:
            by_marks[entry.size, entry.modified, os.path.basename(entry.exact_path)].append(entry)
        if has_telling_digest:
            algorithms[kind].add(stored[entry.name][0])
            by_digest[kind, stored[entry.name][1]].append(entry)

    adopted: set[str] = set()
    for key, source in list(new.items()):
        name, kind = os.path.basename(key[0]), (source.size, key[0] if key[1] else "")
        found = [] if key[1] else by_marks[source.size, source.modified, name]
        for algorithm in () if found else algorithms[kind]:
            found = found or by_digest[kind, _digest_of(source, algorithm)]
        if entry_found := _take(found, name, adopted):
            entry_found.modified = source.modified
            _adopt(entry_found, key, new)


def _take(alike: list[LedgerEntry], name: str, adopted: set[str]) -> LedgerEntry | None:
    """One of several inputs with the same bytes; if one of the next few has this name, that one."""
    while alike:
        named = (n for n in range(-1, -min(len(alike), 100) - 1, -1) if os.path.basename(alike[n].exact_path) == name)
        if (entry := alike.pop(next(named, -1))).name not in adopted:
            adopted.add(entry.name)
            return entry
    return None


def _digest_of(source: Source, algorithm: str) -> str:
    """Empty if it cannot be read. Its scan will say why."""
    try:
        with store_for(source.uri).open_unchanging(source.uri) as stream:
            return digest(iter(lambda: stream.read(CHUNK_BYTES), b""), algorithm)
    except StorageError:
        return ""


def _adopt(entry: LedgerEntry, key: Key, new: dict[Key, Source]) -> bool:
    if is_found := new.pop(key, None) is not None:
        entry.place_at(key)
        entry.missing = False
    elif entry.missing and (key[0].removesuffix(STILL_BEING_WRITTEN), "") in new:
        entry.place_at(key)
    return is_found
