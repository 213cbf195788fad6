"""Reads one ZIP entry: its local header (APPNOTE 4.3.7) and its data."""

import struct
from collections.abc import Callable, Iterable, Iterator

from isal.isal_zlib import crc32

from identifiers.binary import decoders
from identifiers.binary.readable import Cut, Damage, Readable, chunks_of
from identifiers.binary.unpacking import Unpacking
from identifiers.binary.zip_directory import LOCAL_SIGNATURE, Entry

STORED, DEFLATE = 0, 8
ENCRYPTED = 1
DECODERS: dict[int, Callable[[], decoders.Decoder]] = {
    DEFLATE: decoders.deflate,
    9: decoders.Deflate64,
    12: decoders.bzip2,
}
_LOCAL = struct.Struct("<4s2xHHIIIIHH")


def local_entry(source: Readable, offset: int) -> Entry | None:
    """What the local header at `offset` says, if a whole one is there."""
    header = source.read(offset, _LOCAL.size)
    if len(header) < _LOCAL.size or not header.startswith(LOCAL_SIGNATURE):
        return None
    _, flags, method, time, crc, packed, size, name, extra = _LOCAL.unpack(header)
    rest = source.read(offset + _LOCAL.size, name + extra)
    if len(rest) < name + extra:
        return None
    entry = Entry(rest[:name], flags, method, time, crc, packed, size, 0, rest[name:])
    entry.widen()
    entry.offset = offset
    return entry


def data_start(source: Readable, offset: int) -> int | None:
    """Where the data starts, if a local header is at `offset`."""
    header = source.read(offset, _LOCAL.size) if 0 <= offset <= source.size - _LOCAL.size else b""
    if not header.startswith(LOCAL_SIGNATURE):
        return None
    return offset + _LOCAL.size + header[26] + header[28] + ((header[27] + header[29]) << 8)


def decode_stream(source: Readable, entry: Entry, start: int, end: int) -> Iterable[bytes]:
    """For one of the DECODERS. Like DROID, it stops after the first stream."""
    return Unpacking(DECODERS[entry.method], source, start, end)


def read_entry(
    source: Readable,
    entry: Entry,
    start: int | None = None,
    verify: bool = True,
    decode: Callable[[Readable, Entry, int, int], Iterable[bytes]] = decode_stream,
) -> Iterator[bytes]:
    """An entry's bytes in chunks, and then Damage if they are not all there or, with `verify`, fail their CRC."""
    start = data_start(source, entry.offset) if start is None else start
    if start is None:
        raise Damage("the entry's local header is missing")
    if entry.flags & ENCRYPTED:
        raise Damage("the entry is encrypted")
    crc = size = 0
    end = start + entry.compressed_size
    is_stored = entry.method == STORED or entry.compressed_size == entry.size == 0
    for chunk in chunks_of(source, start, end) if is_stored else decode(source, entry, start, end):
        crc = crc32(chunk, crc)
        size += len(chunk)
        yield chunk
    if end > source.size and size < entry.size:
        raise Cut("the entry is cut short")
    if verify and crc != entry.crc:
        raise Damage("the entry fails its CRC check")


def read_small(source: Readable, entry: Entry, start: int) -> bytes | None:
    """The common case in one step. None leaves anything unusual to `read_entry`."""
    if entry.flags & ENCRYPTED or entry.method not in (STORED, DEFLATE) or entry.compressed_size > 2 * entry.size + 16:
        return None
    data = source.read(start, entry.compressed_size)
    if entry.method == DEFLATE:
        try:
            data = decoders.deflate().decompress(data, entry.size + 1)
        except Exception:  # which `read_entry` will meet again and explain
            return None
    return data if len(data) == entry.size and crc32(data) == entry.crc else None
