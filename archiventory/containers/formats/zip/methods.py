"""Decodes a ZIP entry's data, also by the methods that DROID lacks."""

from collections.abc import Iterable
from functools import partial

from identifiers.binary import decoders, zip_entries
from identifiers.binary.readable import Damage, Readable
from identifiers.binary.unpacking import Unpacking, unpack_streams
from identifiers.binary.zip_directory import Entry

_LZMA = 14
_HAS_END_MARKER = 2
_STREAMS = {12: decoders.bzip2, 20: decoders.zstd, 93: decoders.zstd, 95: decoders.xz}
_UNSUPPORTED = {
    1: "Shrink",
    **dict.fromkeys(range(2, 6), "Reduce"),
    6: "Implode",
    96: "JPEG",
    97: "WavPack",
    98: "PPMd",
}


def decode(source: Readable, entry: Entry, start: int, end: int) -> Iterable[bytes]:
    method = entry.method
    if method in _STREAMS:
        return unpack_streams(_STREAMS[method], source, start, end)
    if method == _LZMA:
        properties = source.read(start + 4, 5)
        size = -1 if entry.flags & _HAS_END_MARKER or entry.size >> 63 else entry.size
        return Unpacking(partial(decoders.lzma_alone, properties, size), source, start + 9, end)
    if method not in zip_entries.DECODERS:
        raise Damage(f"compression method {method} ({_UNSUPPORTED.get(method, 'unknown')}) is not supported")
    return zip_entries.decode_stream(source, entry, start, end)
