"""A ZIP's entries as DROID finds them. It gives up on damage that the scan's own reader mends."""

import struct
from collections.abc import Iterator

from identifiers.binary.readable import Damage, Readable
from identifiers.binary.zip_directory import (
    CENTRAL_SIGNATURE,
    END_BYTES,
    END_SIGNATURE,
    TAIL_BYTES,
    Directory,
    Entry,
    find_directory,
)
from identifiers.binary.zip_entries import read_entry

_SIZE_OFFSET_COMMENT = struct.Struct("<12xIIH")
_LOCAL_LENGTHS = struct.Struct("<26xHH")
_METHODS = (0, 8, 9, 12)
"""Stored, Deflate, Deflate64 and bzip2."""
_ZIP64_LOCATOR, _ZIP64_LOCATOR_BYTES = b"PK\6\7", 20


def entries(source: Readable) -> Iterator[Entry]:
    """Up to the first thing that is no entry."""
    directory = _directory(source)
    for entry in directory:
        if directory.damaged_at is not None:
            break
        yield entry
    if directory.damaged_at is not None and source.read(directory.damaged_at, 4) == CENTRAL_SIGNATURE:
        raise Damage("an entry runs past the end of the file")


def read(source: Readable, entry: Entry) -> Iterator[bytes]:
    """DROID checks neither the CRC nor that the local header has its signature."""
    if entry.method not in _METHODS:
        raise Damage(f"DROID cannot read compression method {entry.method}")
    if not 0 <= entry.offset <= source.size - _LOCAL_LENGTHS.size - entry.compressed_size:
        raise Damage("the entry lies outside the file")
    name, extra = _LOCAL_LENGTHS.unpack(source.read(entry.offset, _LOCAL_LENGTHS.size))
    return read_entry(source, entry, start=entry.offset + _LOCAL_LENGTHS.size + name + extra, verify=False)


def _directory(source: Readable) -> Directory:
    base = max(0, source.size - TAIL_BYTES)
    tail = source.read(base, TAIL_BYTES)
    if (at := tail.rfind(END_SIGNATURE, 0, max(0, len(tail) - END_BYTES + 4))) < 0:
        raise Damage("the ZIP has no end record")
    end = base + at
    size, offset, comment = _SIZE_OFFSET_COMMENT.unpack_from(tail, at)
    if end + END_BYTES + comment > source.size:
        raise Damage("the ZIP's comment is cut short")
    if source.read(max(0, end - _ZIP64_LOCATOR_BYTES), 4) == _ZIP64_LOCATOR and (found := find_directory(source)):
        return found
    # DROID's second parser takes the stated offset where the size cannot be right.
    for start in (end - size, max(end - size, offset)):
        if start >= 0 and source.read(start, 4) == CENTRAL_SIGNATURE:
            return Directory(source, start, source.size, shift=start - offset, count=0, zip_end=source.size)
    raise Damage("the ZIP has no central directory")
