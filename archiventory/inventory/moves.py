"""Finds a ledger's inputs again: one that was moved, or is reached by another path or URL, is the same one."""

import contextlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cache

from archiventory.inputs import Source
from archiventory.inventory.ledger import Key, LedgerEntry, key_of_uri, unsigned
from archiventory.storage import NotFound, StorageError, is_remote, public_uri, store_for
from archiventory.storage.local import STILL_BEING_WRITTEN
from identifiers.binary.content import CHUNK_BYTES
from identifiers.tools.hash import digest

StoredDigests = Callable[[Sequence[LedgerEntry]], Mapping[str, tuple[str, str]]]
"""Gives, by name, an algorithm and its value for those inputs whose own rows have one."""

# Files this big, or this many, do not share names, sizes and times by chance, and it would be slow to read them.
_TRUSTED_BYTES = 64 << 20
_TRUSTED_FILES = 100
_QUERY_FIELD = re.compile(r"[?&;]([^?&;/]+)")


def locate(
    ledger: Sequence[LedgerEntry], sources: Mapping[Key, Source], salt: str, stored_digests: StoredDigests
) -> set[str]:
    """Bring each entry's place and `missing` up to date. Gives the names of those that now go by another name."""
    present = {key: source for key, source in sources.items() if not source.missing}
    listed = {entry.key for entry in ledger}
    new = {key: source for key, source in present.items() if key not in listed}
    _follow_format_1_urls([entry for entry in ledger if entry.key not in present], new)
    for entry in ledger:
        if entry.rows_version == 1 and not entry.url_digest:  # Its query goes, if it has one.
            entry.place_at(key_of_uri(entry.exact_path, salt))
            new.pop(entry.key, None)
    _follow_signatures([entry for entry in ledger if entry.key not in present], new)
    for entry in ledger:
        if entry.key in sources:
            entry.missing = sources[entry.key].missing
        elif not entry.url_digest:  # Or else nobody can ask for it.
            entry.missing = _has_vanished(entry.exact_path, was_file=entry.size is not None)
    absent = [entry for entry in ledger if entry.key not in present]
    if not (absent and new):
        return set()
    _follow_links(absent, new)
    lost = [entry for entry in absent if entry.key not in present and (entry.missing or entry.url_digest)]
    return _follow_moves(lost, new, stored_digests)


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


def _follow_signatures(absent: Sequence[LedgerEntry], new: dict[Key, Source]) -> None:
    signed_again = {unsigned(key): key for key in new if is_remote(key[0])}
    for entry in absent if signed_again else ():
        if key := signed_again.get(unsigned(entry.key)):
            _adopt(entry, key, new)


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


def _follow_moves(lost: Sequence[LedgerEntry], new: dict[Key, Source], stored_digests: StoredDigests) -> set[str]:
    old_roots = {entry.name: root_of(entry) for entry in lost if not entry.url_digest}
    vanished, totals = [entry for entry in lost if entry.name in old_roots], Counter(old_roots.values())
    sizes = {source.size for source in new.values()} - {None}
    lost = [entry for entry in lost if entry.size in sizes]
    stored = stored_digests([entry for entry in lost if entry.size]) if lost else {}

    # One twin may be on every disk, so its name, size and time count only if most of its folder has twins too.
    twins = {(source.name, source.size, source.modified): key for key, source in new.items() if not key[1]}
    moves = defaultdict(list)
    for entry in vanished:
        if entry.size is not None and (key := twins.get((entry.name, entry.size, entry.modified))):
            moves[old_roots[entry.name], _without_steps(key[0], entry.name)].append((entry, key))
    for (old, _), pairs in moves.items():
        for entry, key in pairs if 2 * len(pairs) > totals[old] else ():
            if len(pairs) >= _TRUSTED_FILES or _is_known_by_marks(entry, stored):
                _adopt(entry, key, new)

    renamed = _follow_bytes([entry for entry in lost if entry.missing or entry.url_digest], new, stored)

    # What has changed as well went along, if most of a folder is found again.
    found = Counter((old_roots[entry.name], root_of(entry)) for entry in vanished if not entry.missing)
    roots = {old: to for (old, to), count in found.items() if 2 * count > totals[old] and _has_vanished(old)}
    for entry in vanished:
        if entry.missing and entry.name not in renamed and (root := old_roots[entry.name]) in roots:
            _adopt(entry, (roots[root] + entry.exact_path.removeprefix(root), ""), new)
    return renamed


def root_of(entry: LedgerEntry) -> str:
    """The folder that its name is relative to."""
    return _without_steps(entry.exact_path, entry.name)


def _without_steps(path: str, name: str) -> str:
    return path.rsplit("/", name.count("/") + 1)[0] + "/"


def _is_known_by_marks(entry: LedgerEntry, stored: Container[str]) -> bool:
    return entry.name not in stored or (entry.size or 0) >= _TRUSTED_BYTES


def _follow_bytes(
    lost: Sequence[LedgerEntry], new: dict[Key, Source], stored: Mapping[str, tuple[str, str]]
) -> set[str]:
    """For a file that went elsewhere, and for a URL that was signed again. Gives those that got another name."""
    by_marks, by_digest = defaultdict(list), defaultdict(list)
    algorithms = defaultdict(set)
    for entry in reversed(lost):
        # Only the same address counts as the same URL.
        kind = entry.size, entry.exact_path if entry.url_digest else ""
        if _is_known_by_marks(entry, stored) and not entry.url_digest:
            by_marks[root_of(entry), entry.size, entry.modified, os.path.basename(entry.exact_path)].append(entry)
        if entry.name in stored:
            algorithms[kind].add(stored[entry.name][0])
            by_digest[kind, stored[entry.name][1]].append(entry)

    taken: set[str] = set()
    renamed = set()
    for key, source in list(new.items()):
        marks = _without_steps(key[0], source.name), source.size, source.modified, os.path.basename(key[0])
        found, kind = [] if key[1] else by_marks[marks], (source.size, key[0] if key[1] else "")
        for algorithm in () if found else algorithms[kind]:
            found = found or by_digest[kind, _digest_of(source, algorithm)]
        if not (same := _take(found, source.name, taken)):
            continue
        if key[1] or same.name == source.name:
            same.modified = source.modified
            _adopt(same, key, new)
        else:
            renamed.add(same.name)
    return renamed


def _take(alike: list[LedgerEntry], name: str, taken: set[str]) -> LedgerEntry | None:
    """One of several inputs with the same bytes; if one of the next few has this name, that one."""
    while alike:
        named = (n for n in range(-1, -min(len(alike), 100) - 1, -1) if alike[n].name == name)
        if (entry := alike.pop(next(named, -1))).name not in taken:
            taken.add(entry.name)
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
