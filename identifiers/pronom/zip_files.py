"""The entries of a ZIP that container signatures ask about, as DROID would see them."""

from collections.abc import Iterator
from typing import NamedTuple

from identifiers.content import Content
from identifiers.pronom.paths import Paths
from identifiers.zips import Damage, Entry, Readable, find_directory, read_entry

_METHODS = (0, 8, 9, 12)
"""Stored, Deflate, Deflate64 and bzip2."""
_FREE_BYTES = 4 << 20
_BYTES_PER_STORED_BYTE = 8
"""A ZIP's entries are read as far as these two allow, all together, so that a bomb costs no time."""
_LEAST_BYTES = 1 << 16


class InnerFile(NamedTuple):
    path: str
    content: Content | None
    """None where only its existence is known."""
    whole: bool = True


def zip_files(source: Readable, paths: Paths, name: str) -> Iterator[InnerFile]:
    """Raises Damage where DROID would give up on the container."""
    budget = _FREE_BYTES + _BYTES_PER_STORED_BYTE * source.size
    # Small entries first, lest a big one use up their share.
    for path, entry in sorted(_wanted(source, paths, name).items(), key=lambda item: item[1].size):
        if entry.method not in _METHODS:
            raise Damage(f"DROID cannot read compression method {entry.method}")
        chunks = read_entry(source, entry, verify=False)
        content = Content.collect(_first(chunks, max(budget, _LEAST_BYTES)))
        budget -= content.size
        yield InnerFile(path, content, whole=not any(chunks))


def _wanted(source: Readable, paths: Paths, name: str) -> dict[str, Entry]:
    if (directory := find_directory(source)) is None:
        raise Damage("the ZIP has no central directory")
    exact: dict[str, Entry] = {}
    fitting: dict[str, Entry] = {}
    for entry in directory:
        path = entry.name.decode(errors="replace")
        if path in paths.exact:
            exact[path] = entry
        if not path.endswith("/"):
            if "\0" in path:
                raise Damage("DROID cannot read a name with a NUL")
            for pattern in paths.fitted_by(path, name):
                fitting.setdefault(pattern, entry)
    return fitting | exact


def _first(chunks: Iterator[bytes], count: int) -> Iterator[bytes]:
    """Whole chunks, until there are `count` bytes."""
    for chunk in chunks:
        yield chunk
        if (count := count - len(chunk)) <= 0:
            return
