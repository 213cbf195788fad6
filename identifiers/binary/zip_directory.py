"""Finds and walks a ZIP's central directory (APPNOTE 4.3.12 to 4.3.16)."""

import re
import struct
from collections.abc import Iterator

import msgspec

from identifiers.binary.content import CHUNK_BYTES
from identifiers.binary.readable import Readable, occurrences

LOCAL_SIGNATURE = b"PK\3\4"
CENTRAL_SIGNATURE = b"PK\1\2"
END_SIGNATURE = b"PK\5\6"
END_BYTES = 22
TAIL_BYTES = END_BYTES + 0xFFFF
_END64_SIGNATURE = b"PK\6\6"
_LOCATOR_SIGNATURE = b"PK\6\7"
_END = struct.Struct("<10xHIIH")
_END64 = struct.Struct("<32xQQQ")
_LOCATOR = struct.Struct("<8xQ4x")
_CENTRAL = struct.Struct("<4sxB2xHHIIIIHHHH2xII")
_LONGEST_CENTRAL = _CENTRAL.size + 3 * 0xFFFF
_WITH_UNIX_MODE = frozenset((3, 16, 19))  # Unix, BeOS, OS X
_IN_ZIP64 = 0xFFFFFFFF
_MOST_END_RECORDS = 64
_LONGEST_PADDING = 16 << 20


class Entry(msgspec.Struct, gc=False):
    name: bytes
    flags: int
    method: int
    dos_time: int
    crc: int
    compressed_size: int
    size: int
    offset: int
    """Of its local header in the file."""
    extra: bytes
    attributes: int = 0
    """Those of Windows, and above them any Unix mode. Only the central directory has them."""
    disk: int = 0
    """In a split ZIP, the volume from which `offset` counts."""

    def extra_field(self, wanted: int) -> bytes:
        at = 0
        while at + 4 <= len(self.extra):
            tag, length = struct.unpack_from("<HH", self.extra, at)
            at += 4 + length
            if tag == wanted:
                return self.extra[at - length : at]
        return b""

    def widen(self) -> None:
        """Take from the ZIP64 field the values that were too big for the header."""
        field = self.extra_field(1)
        for name in ("size", "compressed_size", "offset"):
            if getattr(self, name) == _IN_ZIP64 and len(field) >= 8:
                setattr(self, name, int.from_bytes(field[:8], "little"))
                field = field[8:]


class Directory:
    def __init__(self, source: Readable, start: int, end: int, shift: int, count: int, zip_end: int) -> None:
        self._source, self.start, self.end = source, start, end
        self.shift = shift
        """How much later things lie than the ZIP says, because bytes were put before them."""
        self.count = count
        """The number of entries according to the end record, which walking does not rely on."""
        self.zip_end = zip_end
        """Where the ZIP's comment ends."""
        self.damaged_at: int | None = None
        """Where walking first had to skip something that is no entry."""

    @property
    def has_prefix(self) -> bool:
        """Whether the shift comes from bytes before the whole ZIP, and not from bytes put in on the way."""
        first = next(iter(self), None) if self.shift > 0 else None
        return self.shift > 0 and (first is None or self._source.read(first.offset, 4) == LOCAL_SIGNATURE)

    def __iter__(self) -> Iterator[Entry]:
        block, base, at = b"", self.start, self.start
        good_until = at - 1
        while at < self.end:
            if at > good_until:
                block, base = self._source.read(at, min(CHUNK_BYTES, self.end - at)), at
                good_until = self.end if at + len(block) >= self.end else at + len(block) - _LONGEST_CENTRAL
            if parsed := _parse(block, at - base):
                entry, length = parsed
                entry.offset += self.shift
                yield entry
                at += length
            elif block.startswith(b"PK\5\5", at - base):  # a digital signature closes the directory
                return
            else:
                self.damaged_at = at if self.damaged_at is None else self.damaged_at
                at = next(occurrences(self._source, re.compile(CENTRAL_SIGNATURE), at + 1, self.end), self.end)


def _parse(block: bytes, at: int) -> tuple[Entry, int] | None:
    name_at = at + _CENTRAL.size
    if name_at > len(block):
        return None
    signature, system, flags, method, time, crc, packed, size, name, extra, comment, disk, attributes, offset = (
        _CENTRAL.unpack_from(block, at)
    )
    extra_at = name_at + name
    end = extra_at + extra + comment
    if signature != CENTRAL_SIGNATURE or end > len(block):
        return None
    if system not in _WITH_UNIX_MODE:
        attributes &= 0xFFFF
    entry = Entry(
        block[name_at:extra_at],
        flags,
        method,
        time,
        crc,
        packed,
        size,
        offset,
        block[extra_at : end - comment],
        attributes,
        disk,
    )
    if _IN_ZIP64 in (packed, size, offset):
        entry.widen()
    return entry, end - at


def find_directory(source: Readable) -> Directory | None:
    """The directory of the last end record that has one. Bytes before and after the ZIP do no harm."""
    directory = _find_before(source, source.size)
    if directory or source.size <= TAIL_BYTES or source.read(source.size - 1, 1) != b"\0":
        return directory
    for base in range(source.size - TAIL_BYTES, max(-TAIL_BYTES, source.size - _LONGEST_PADDING), -TAIL_BYTES):
        if (block := source.read(max(0, base), TAIL_BYTES + min(0, base))) != bytes(len(block)):
            return _find_before(source, max(0, base) + len(block.rstrip(b"\0")) + END_BYTES)
    return None


def _find_before(source: Readable, limit: int) -> Directory | None:
    base = max(0, limit - TAIL_BYTES)
    tail = source.read(base, TAIL_BYTES)
    at, empty = len(tail) - END_BYTES + 1, None
    for _ in range(_MOST_END_RECORDS):
        if at <= 0 or (at := tail.rfind(END_SIGNATURE, 0, at + 3)) < 0:
            break
        count, size, offset, comment = _END.unpack_from(tail, at)
        end = base + at
        zip_end = end + END_BYTES + comment
        end, count, size, offset = _zip64_end(source, end) or (end, count, size, offset)
        if size == count == 0 and offset in (0, end):
            empty = empty or Directory(source, end, end, end - offset, 0, zip_end)
        found = [
            Directory(source, start, end, start - offset, count, zip_end)
            for start in (end - size, offset)
            if 0 <= start < end and source.read(start, 4) == CENTRAL_SIGNATURE
        ]
        if found:
            return found[0] if len(found) == 1 or found[0].has_prefix else found[1]
    return empty


def _zip64_end(source: Readable, end: int) -> tuple[int, int, int, int] | None:
    """Where the ZIP64 end record is, and its count, size and offset."""
    locator_at = end - _LOCATOR.size
    if locator_at < _END64.size or not (locator := source.read(locator_at, _LOCATOR.size)).startswith(
        _LOCATOR_SIGNATURE
    ):
        return None
    for at in (locator_at - _END64.size, *_LOCATOR.unpack(locator)):
        if at + _END64.size <= locator_at and (record := source.read(at, _END64.size)).startswith(_END64_SIGNATURE):
            count, size, offset = _END64.unpack(record)
            return at, count, size, offset
    return None
