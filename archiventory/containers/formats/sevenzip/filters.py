"""Undoes the filters that make programs and samples pack better."""

import lzma
from array import array
from collections.abc import Iterable, Iterator

from isal.isal_zlib import crc32

from archiventory.containers.formats.sevenzip.header import Coder
from identifiers.binary.readable import Damage

# 7z's number of each filter, and xz's: x86, PowerPC, IA-64, ARM, ARM Thumb, SPARC.
_XZ_NUMBERS = {b"\3\3\1\3": 4, b"\3\3\2\5": 5, b"\3\3\4\1": 6, b"\3\3\5\1": 7, b"\3\3\7\1": 8, b"\3\3\x08\5": 9}
_XZ_NUMBERS |= {b"\3": 3, b"\x0a": 10, b"\x0b": 11}  # Delta, ARM64, RISC-V
_JAVA_CLASSES = {b"\x0a": ("ARM64", False), b"\x0b": ("RISCVDecoder",)}
"""liblzma has these only from 5.4 and 5.6 on. XZ for Java has one class for ARM64, which is told not to encode."""
_SWAPS = {b"\2\3\2": "H", b"\2\3\4": "I"}
FILTERS = frozenset((*_XZ_NUMBERS, *_SWAPS))
_LZMA2_CHUNK_BYTES = 1 << 16


def unfilter(coder: Coder, chunks: Iterable[bytes]) -> Iterator[bytes]:
    if coder.method in _SWAPS:
        return _swapped(_SWAPS[coder.method], chunks)
    if len(coder.properties) not in (0, 1, 4):
        raise Damage(f"the settings of filter {coder.method.hex()} are damaged")
    try:
        return _through_liblzma(_xz_decoder(coder), chunks)
    except lzma.LZMAError:
        if coder.method not in _JAVA_CLASSES:
            raise Damage(f"the settings of filter {coder.method.hex()} are damaged") from None
    return _through_java(coder, chunks)


def _xz_decoder(coder: Coder) -> lzma.LZMADecompressor:
    """It has read the start of an xz file with this filter. In no other way does Python pass on the newer ones."""
    filters = bytes([1, _XZ_NUMBERS[coder.method], len(coder.properties), *coder.properties, lzma.FILTER_LZMA2, 1, 8])
    flags, block = b"\0\0", b"\3" + filters.ljust(11, b"\0")
    decoder = lzma.LZMADecompressor(lzma.FORMAT_XZ)
    decoder.decompress(b"\xfd7zXZ\0" + b"".join(part + crc32(part).to_bytes(4, "little") for part in (flags, block)))
    return decoder


def _through_liblzma(decoder: lzma.LZMADecompressor, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """liblzma runs a filter only after LZMA2, so the bytes are dressed as that format's uncompressed chunks."""
    for chunk in chunks:
        for at in range(0, len(chunk), _LZMA2_CHUNK_BYTES):
            part = chunk[at : at + _LZMA2_CHUNK_BYTES]
            yield decoder.decompress(b"\1" + (len(part) - 1).to_bytes(2) + part)
    yield decoder.decompress(b"\0")


def _through_java(coder: Coder, chunks: Iterable[bytes]) -> Iterator[bytes]:
    import jpype

    from identifiers.java.jvm import java_class

    start = int.from_bytes(coder.properties, "little", signed=True)
    name, *arguments = _JAVA_CLASSES[coder.method]
    converter, rest = java_class(f"org.tukaani.xz.simple.{name}")(*arguments, start), b""
    for chunk in chunks:
        if data := rest + chunk:
            buffer = jpype.JArray(jpype.JByte)(data)
            done = converter.code(buffer, 0, len(data))
            data = bytes(memoryview(buffer))
            yield data[:done]
            rest = data[done:]
    yield rest


def _swapped(kind: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        data, words = rest + chunk, array(kind)
        done = len(data) - len(data) % words.itemsize
        words.frombytes(data[:done])
        words.byteswap()
        yield words.tobytes()
        rest = data[done:]
    yield rest
