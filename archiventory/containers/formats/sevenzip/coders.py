"""Decodes a solid block of a 7z file."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from archiventory.containers.formats.sevenzip.header import Coder, Folder
from identifiers.binary import decoders
from identifiers.binary.content import CHUNK_BYTES
from identifiers.binary.readable import Cut, Damage, Readable, chunks_of
from identifiers.binary.unpacking import Unpacking, unpack_streams

DATA_OFFSET = 32
_COPY, _DELTA, _LZMA2, _LZMA, _PPMD, _AES = b"\0", b"\3", b"\x21", b"\3\1\1", b"\3\4\1", b"\6\xf1\7\1"
_PLAIN_DECODERS: dict[bytes, Callable[[], decoders.Decoder]] = {
    b"\4\1\x08": decoders.deflate,
    b"\4\1\x09": decoders.Deflate64,
}
_STREAMS = {b"\4\2\2": decoders.bzip2, b"\4\xf7\x11\1": decoders.zstd}
# 7z's number of each branch filter, and liblzma's: x86, PowerPC, IA-64, ARM, ARM Thumb, SPARC.
_BRANCH_FILTERS = {b"\3\3\1\3": 4, b"\3\3\2\5": 5, b"\3\3\4\1": 6, b"\3\3\5\1": 7, b"\3\3\7\1": 8, b"\3\3\x08\5": 9}
_LZMA2_CHUNK_BYTES = 1 << 16


def unpack(folder: Folder, source: Readable) -> Iterator[bytes]:
    """Raises Damage after whatever could be decoded."""
    if any(coder.method == _AES for coder, _ in folder.chain):
        raise Damage("the data is encrypted")
    if not folder.chain:
        raise Damage("the filter BCJ2 is not supported")
    (first, output), *filters = folder.chain
    chunks = _decompress(first, folder.sizes[output], source, DATA_OFFSET + folder.start, DATA_OFFSET + folder.end)
    for coder, _ in filters:
        chunks = chunks if coder.method == _COPY else _filter(coder, chunks)
    yield from chunks


def _decompress(coder: Coder, size: int, source: Readable, start: int, end: int) -> Iterable[bytes]:
    method, properties = coder
    if method == _COPY:
        return chunks_of(source, start, end)
    if method in _STREAMS:
        return unpack_streams(_STREAMS[method], source, start, end)
    if method == _LZMA and len(properties) == 5:
        new_decoder: Callable[[], decoders.Decoder] = partial(decoders.lzma_alone, properties, size)
    elif method == _LZMA2 and len(properties) == 1:
        window = (2 | properties[0] & 1) << properties[0] // 2 + 11
        new_decoder = partial(decoders.lzma2, min(window, size))
    elif method == _PPMD and len(properties) >= 5:
        new_decoder = partial(decoders.Ppmd, properties[0], int.from_bytes(properties[1:5], "little"), size)
    elif method in _PLAIN_DECODERS:
        new_decoder = _PLAIN_DECODERS[method]
    else:
        raise Damage(f"compression method {method.hex()} is not supported")
    return Unpacking(new_decoder, source, start, end)


def _filter(coder: Coder, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """liblzma runs a filter only after LZMA2, so the bytes are dressed as that format's uncompressed chunks."""
    if coder.method == _DELTA and len(coder.properties) == 1:
        decoder = decoders.lzma2(0, {"id": _DELTA[0], "dist": coder.properties[0] + 1})
    elif coder.method in _BRANCH_FILTERS and not coder.properties:
        decoder = decoders.lzma2(0, {"id": _BRANCH_FILTERS[coder.method]})
    else:
        raise Damage(f"filter {coder.method.hex()} is not supported")
    for chunk in chunks:
        for at in range(0, len(chunk), _LZMA2_CHUNK_BYTES):
            part = chunk[at : at + _LZMA2_CHUNK_BYTES]
            yield decoder.decompress(b"\1" + (len(part) - 1).to_bytes(2) + part, CHUNK_BYTES)
    yield decoder.decompress(b"\0", CHUNK_BYTES)


class Block:
    """A solid block's bytes, taken one entry at a time."""

    def __init__(self, folder: Folder, source: Readable, on_unpacked: Callable[[int], None] = lambda _: None) -> None:
        self._chunks, self._on_unpacked = unpack(folder, source), on_unpacked
        self._chunk, self._chunk_start = b"", 0
        self._damage: Damage = Cut("the data is cut short")

    def read(self, start: int, size: int) -> Iterator[bytes]:
        end = start + size
        while start < end:
            if (at := start - self._chunk_start) < len(self._chunk):
                yield (part := self._chunk[at : at + end - start])
                start += len(part)
            else:
                self._advance()

    def _advance(self) -> None:
        self._chunk, self._chunk_start = b"", self._chunk_start + len(self._chunk)
        try:
            self._chunk = next(self._chunks)
            self._on_unpacked(len(self._chunk))
        except Damage as damage:
            self._damage = damage
        except StopIteration:
            raise self._damage.with_traceback(None) from None
