"""The files in a container that signatures ask about. Each reader raises Damage where DROID would give up."""

from collections.abc import Iterator
from typing import NamedTuple

from identifiers.binary import decoders
from identifiers.binary.content import Content
from identifiers.binary.ole2 import CompoundFile
from identifiers.binary.readable import Damage, Readable
from identifiers.binary.unpacking import Unpacking
from identifiers.binary.zip_directory import Entry
from identifiers.pronom import zip_reading
from identifiers.pronom.paths import Paths

_FREE_BYTES = 4 << 20
_BYTES_PER_STORED_BYTE = 8
_LEAST_STREAM_BYTES = 512


class InnerFile(NamedTuple):
    path: str
    content: Content | None
    """None where only its existence is known."""
    whole: bool = True


def zip_files(source: Readable, paths: Paths, name: str) -> Iterator[InnerFile]:
    budget = _budget(source)
    wanted = _wanted(source, paths, name)
    # DROID also reads those that need only exist, and gives up if they are damaged. They come last.
    for path in sorted(wanted, key=lambda path: (path not in paths.read, wanted[path].size)):
        content, whole = _start_of(zip_reading.read(source, wanted[path]), budget // 2)
        budget -= content.size
        yield InnerFile(path, content, whole)


def ole2_files(source: Readable, paths: Paths, name: str) -> Iterator[InnerFile]:
    compound = CompoundFile(source)
    budget = 2 * source.size
    for entry in compound.entries():
        _check_name(entry.path)
        if entry.is_stream and entry.path in paths.read:
            if (budget := budget - max(entry.size, _LEAST_STREAM_BYTES)) < 0:
                raise Damage("the streams are bigger than the file")
            yield InnerFile(entry.path, compound.read(entry))
        elif entry.path in paths.exact:
            yield InnerFile(entry.path, None)
        for path in paths.fitted_by(entry.path, name):
            yield InnerFile(path, None)


def gzip_files(source: Readable, paths: Paths, name: str) -> Iterator[InnerFile]:
    """Every path stands for the one stream."""
    content, whole = _start_of(iter(Unpacking(decoders.gzip, source, 0, source.size)), _budget(source))
    for path in paths.exact:
        yield InnerFile(path, content, whole)


READERS = {"ZIP": zip_files, "OLE2": ole2_files, "GZIP": gzip_files}


def _wanted(source: Readable, paths: Paths, name: str) -> dict[str, Entry]:
    exact: dict[str, Entry] = {}
    fitting: dict[str, Entry] = {}
    for entry in zip_reading.entries(source):
        path = entry.name.decode(errors="replace")
        if path in paths.exact:
            exact[path] = entry
        if not path.endswith("/"):
            _check_name(path)
            for pattern in paths.fitted_by(path, name):
                fitting.setdefault(pattern, entry)
    return fitting | exact


def _check_name(path: str) -> None:
    if "\0" in path:
        raise Damage("DROID cannot read a name with a NUL")


def _budget(source: Readable) -> int:
    """How far a container's files are expanded, all together, so that a bomb costs no time."""
    return _FREE_BYTES + _BYTES_PER_STORED_BYTE * source.size


def _start_of(chunks: Iterator[bytes], count: int) -> tuple[Content, bool]:
    """About `count` bytes, and whether they are all."""
    content = Content.collect(_first(chunks, count))
    return content, content.size < count


def _first(chunks: Iterator[bytes], count: int) -> Iterator[bytes]:
    """Whole chunks, until there are `count` bytes."""
    while count > 0 and (chunk := next(chunks, None)) is not None:
        yield chunk
        count -= len(chunk)
