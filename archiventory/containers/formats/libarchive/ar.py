"""The members of an ar archive, and of a Debian package, which is one."""

import re
from collections.abc import Iterator

from archiventory.containers.container import Container
from archiventory.containers.formats.libarchive.entries import Entries
from archiventory.containers.formats.libarchive.library import Archive, Entry
from archiventory.containers.member import Member, error
from identifiers.binary.readable import Cut, Readable

_MAGIC_BYTES = 8
_HEADER_BYTES = 60
_MOST_TABLES = 4
_LONGEST_TABLE = 64 << 20
_TABLE = re.compile(rb"/|//|/SYM64/|/<\w+>/|__\.SYMDEF(_64)?( SORTED)?")
_LEADING_HEADER = re.compile(rb"(/\D.{14}).{32}(\d+) *`\n", re.DOTALL)
_NAME = re.compile(rb"[^\0\n]{1,4096}")


class _Masked:
    """The archive with a blank table of long names. libarchive refuses Microsoft's, and any that holds a path."""

    def __init__(self, source: Readable) -> None:
        self._source, self.size = source, source.size
        self.names, self._mask, self._mask_at = b"", b"", 0
        at = _MAGIC_BYTES
        for _ in range(_MOST_TABLES):
            if not (header := _LEADING_HEADER.fullmatch(source.read(at, _HEADER_BYTES))):
                break
            size, data_at = int(header[2]), at + _HEADER_BYTES
            if header[1].rstrip() == b"//" and size <= _LONGEST_TABLE:
                self.names = source.read(data_at, size)
                # An empty table passes as a table of symbols.
                self._mask, self._mask_at = (bytes(size - 1) + b"\n", data_at) if size else (b"/ ", at)
                break
            at = data_at + size + size % 2

    def read(self, offset: int, length: int) -> bytes:
        data = self._source.read(offset, length)
        start, end = max(offset, self._mask_at), min(offset + len(data), self._mask_at + len(self._mask))
        if start >= end:
            return data
        return data[: start - offset] + self._mask[start - self._mask_at : end - self._mask_at] + data[end - offset :]


class _ArEntries(Entries):
    has_checksums = False

    def __init__(self, container: Container, archive: Archive, names: bytes) -> None:
        super().__init__(container, archive)
        self._names, self._end = names, _MAGIC_BYTES

    def where(self) -> int:
        return max(_MAGIC_BYTES, self.archive.header_at)

    def next_entry(self) -> Entry | None:
        if self._end == self.container.source.size:  # Some writers leave out the last byte of padding.
            return None
        if entry := self.archive.next_entry():
            self._end = self.archive.position + entry.size
        elif self.container.source.read(self.archive.position, _HEADER_BYTES).strip(b"\0\n"):
            raise Cut("the archive is cut short")  # libarchive takes half a header for the end.
        return entry

    def key(self, entry: Entry, at: int) -> str | None:
        name = entry.name
        if not name and (place := re.match(rb"/(\d+)", self.container.source.read(at, 16))):
            found = _NAME.match(self._names, int(place[1]))
            name = found[0].removesuffix(b"/") if found else place[0]
        return None if _TABLE.fullmatch(name) else super().key(entry._replace(name=name), at)


def read_ar(container: Container) -> Iterator[Member]:
    source = _Masked(container.source)
    with Archive("ar", source) as archive:
        yield from _ArEntries(container, archive, source.names)


def read_deb(container: Container) -> Iterator[Member]:
    """ar has no end marker, but a package must have its data."""
    has_data = False
    for member in read_ar(container):
        has_data |= member.key.startswith("data.tar")
        yield member
    if not (has_data or container.notes()):
        container.note(error(container.source.size, "the package ends without its data.tar"))
