"""Finds a ZIP's entries from their local headers alone."""

import re
import struct
from collections.abc import Iterator

from archiventory.containers.container import Container
from archiventory.containers.member import error
from identifiers.binary.readable import Readable, occurrences
from identifiers.binary.zip_directory import CENTRAL_SIGNATURE, END_SIGNATURE, LOCAL_SIGNATURE, Directory, Entry
from identifiers.binary.zip_entries import data_start, local_entry

_HAS_DESCRIPTOR = 1 << 3
_DESCRIPTOR_SIGNATURE = b"PK\7\x08"
# With a version and a method that could be real, since the signature alone turns up in programs and by chance.
_HEADER = re.compile(rb"PK\x03\x04[\0-\x3f][\0-\x14]..[\0-\x14\x5d-\x63]\0", re.DOTALL)
_ANY_SIGNATURE = re.compile(rb"PK(?:\x03\x04|\x01\x02|\x07\x08)")
_DESCRIPTORS = (struct.Struct("<III"), struct.Struct("<IQQ"))
_MOST_VAIN_SEARCHES = 8
_LONGEST_NAME = 4096


def next_entry(source: Readable, start: int, end: int) -> Entry | None:
    for at in occurrences(source, _HEADER, start, end):
        if 0 < int.from_bytes(source.read(at + 26, 2), "little") <= _LONGEST_NAME:
            entry = local_entry(source, at)
            if entry and b"\0" not in entry.name.rstrip(b"\0"):
                return entry
    return None


def has_entries_before(source: Readable, directory: Directory) -> bool:
    """Then either two ZIPs are joined, or the directory is that of a ZIP stored in a cut one."""
    return directory.has_prefix and next_entry(source, 0, directory.shift) is not None


def is_foreign(source: Readable, directory: Directory) -> bool:
    """Whether the directory is that of a ZIP inside a cut one, where Deflate left it bare but moved its entries."""
    first = next(iter(directory), None) if directory.shift or directory.zip_end < source.size else None
    if first is None or not local_entry(source, 0):
        return False
    headers = (local_entry(source, at) for at in (first.offset, first.offset - directory.shift) if at >= 0)
    return not any(header and (header.name == first.name or header.crc == first.crc != 0) for header in headers)


class LocalWalk:
    def __init__(self, source: Readable, container: Container) -> None:
        self._source, self._container = source, container
        self._vain_searches = 0
        self.at = 0
        """Where the last entry ended."""

    def entries(self, start: int, end: int) -> Iterator[tuple[Entry, int, bool]]:
        """Each entry whose header starts in the range, where its data starts, and whether its CRC is known."""
        source, follows_entry = self._source, False
        self.at = max(self.at, start)
        while entry := next_entry(source, self.at, end):
            if follows_entry and entry.offset > self.at and not self._is_directory(self.at):
                self._container.note(error(self.at, f"{entry.offset - self.at} bytes that are no entry are skipped"))
            data_at = data_start(source, entry.offset)
            assert data_at is not None
            is_checkable = True
            if entry.flags & _HAS_DESCRIPTOR:
                is_checkable = self._pass_descriptor(entry, data_at)
            else:
                self.at = data_at + entry.compressed_size
            follows_entry = True
            yield entry, data_at, is_checkable

    def doubt_size(self, data_at: int) -> None:
        """The last entry is damaged. If nothing starts where it ends, it may have run over the next."""
        is_adrift = self.at < self._source.size and self._source.read(self.at, 2) != b"PK"
        if is_adrift and self._vain_searches < _MOST_VAIN_SEARCHES:
            self._vain_searches += 1
            self.at = data_at

    def _is_directory(self, at: int) -> bool:
        return self._source.read(at, 4) in (CENTRAL_SIGNATURE, END_SIGNATURE)

    def _pass_descriptor(self, entry: Entry, data_at: int) -> bool:
        """Complete the entry from the descriptor after its data, which is known by giving its own distance."""
        source, first_header = self._source, None
        for at in occurrences(source, _ANY_SIGNATURE, data_at, source.size):
            signature = source.read(at, 4)
            if self._take_descriptor(entry, data_at, at, signature == _DESCRIPTOR_SIGNATURE):
                return True
            if signature == LOCAL_SIGNATURE and first_header is None:
                first_header = at
                if self._vain_searches >= _MOST_VAIN_SEARCHES:
                    break
        else:
            ends = range(source.size, source.size - len(LOCAL_SIGNATURE), -1)  # the next signature may be cut
            if any(self._take_descriptor(entry, data_at, end, is_signed=False) for end in ends):
                return True
        self._vain_searches += 1
        # Headers in stored data are more likely those of a ZIP inside, up to where the file is cut.
        holds_zip = first_header == data_at and self._vain_searches <= _MOST_VAIN_SEARCHES
        self.at = source.size if first_header is None or holds_zip else first_header
        entry.compressed_size = self.at - data_at
        return False

    def _take_descriptor(self, entry: Entry, data_at: int, at: int, is_signed: bool) -> bool:
        """Try the bytes after a descriptor's signature at `at`, or else those before `at`."""
        for layout in _DESCRIPTORS:
            data_end = at if is_signed else at - layout.size
            fields_at = at + 4 if is_signed else data_end
            fields = self._source.read(fields_at, layout.size) if data_end >= data_at else b""
            if len(fields) < layout.size:
                continue
            crc, packed, size = layout.unpack(fields)
            if (packed - (data_end - data_at)) % (1 << 32) or not (is_signed or packed or crc == size == 0):
                continue
            self.at = fields_at + layout.size
            entry.crc, entry.compressed_size, entry.size = crc, data_end - data_at, size
            if self._source.read(self.at, 2) in (b"PK", b""):
                break
        return self.at > data_at
