"""Decodes a ZIP entry's data, also by the methods that DROID lacks."""

import struct
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from identifiers.binary import decoders, zip_entries
from identifiers.binary.content import Content
from identifiers.binary.readable import Cut, Damage, Readable, chunks_of
from identifiers.binary.unpacking import Unpacking, unpack_streams
from identifiers.binary.zip_directory import LOCAL_SIGNATURE, Entry

_SHRINK, _IMPLODE, _LZMA, _PPMD = 1, 6, 14, 98
_HAS_END_MARKER, _IMPLODE_SETTINGS = 2, 6
_STREAMS = {12: decoders.bzip2, 20: decoders.zstd, 93: decoders.zstd, 95: decoders.xz}
_UNSUPPORTED = {**dict.fromkeys(range(2, 6), "Reduce"), 10: "DCL Implode", 94: "MP3", 96: "JPEG", 97: "WavPack"}
_JAVA_STEP = 1 << 14


def decode(source: Readable, entry: Entry, start: int, end: int) -> Iterable[bytes]:
    method = entry.method
    if method in _STREAMS:
        return unpack_streams(_STREAMS[method], source, start, end)
    if method == _LZMA:
        properties = source.read(start + 4, 5)
        size = -1 if entry.flags & _HAS_END_MARKER or entry.size >> 63 else entry.size
        return Unpacking(partial(decoders.lzma_alone, properties, size), source, start + 9, end)
    if method == _PPMD:
        bits = int.from_bytes(source.read(start, 2), "little")  # APPNOTE 5.10.4
        order, memory, restore = (bits & 15) + 1, (bits >> 4 & 0xFF) + 1 << 20, bits >> 12
        return Unpacking(partial(decoders.Ppmd, order, memory, entry.size, restore), source, start + 2, end)
    if method in (_SHRINK, _IMPLODE):
        return _through_java(source, entry, start, end)
    if method not in zip_entries.DECODERS:
        raise Damage(f"compression method {method} ({_UNSUPPORTED.get(method, 'unknown')}) is not supported")
    return zip_entries.decode_stream(source, entry, start, end)


def fails_on_noise(method: int) -> bool:
    """Whether random bytes, such as a wrong password gives, are soon refused."""
    return method in _STREAMS or method in zip_entries.DECODERS or method == _LZMA


def _through_java(source: Readable, entry: Entry, start: int, end: int) -> Iterator[bytes]:
    """Commons Compress offers these decoders only for a ZIP, so the data gets a local header of its own."""
    import jpype

    from identifiers.binary.scratch import path_to
    from identifiers.java.jvm import java_class

    if max(entry.size, end - start) >> 31:
        raise Damage("the entry is too big for its compression method")
    reader = java_class("org.apache.commons.compress.archivers.zip.ZipArchiveInputStream")
    fields = struct.pack("<HHH8xIIHH", 10, entry.flags & _IMPLODE_SETTINGS, entry.method, end - start, entry.size, 1, 0)
    single = Content.collect(chain([LOCAL_SIGNATURE, fields, b"a"], chunks_of(source, start, end)))
    with (
        path_to(single) as path,
        reader(java_class("java.io.BufferedInputStream")(java_class("java.io.FileInputStream")(path))) as stream,
    ):
        buffer, left = jpype.JArray(jpype.JByte)(_JAVA_STEP), entry.size
        try:
            stream.getNextEntry()
            # Bits that pad the last byte could pass for more data.
            while left and (size := stream.read(buffer, 0, min(left, _JAVA_STEP))) > 0:
                left -= size
                yield bytes(memoryview(buffer)[:size])
        except jpype.JException as failure:
            raise Damage(f"the compressed data is damaged ({failure.getMessage()})") from None
    if left:
        raise Cut("the compressed data is cut short")
