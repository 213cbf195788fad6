"""How a stream of each compression starts and is unpacked, and what may lie between streams."""

import re
import struct
import zlib
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import IO, NamedTuple

from archiventory.containers.container import Container
from archiventory.containers.member import warning
from identifiers.binary import decoders
from identifiers.binary.content import CHUNK_BYTES, MEMORY_BYTES, spilling
from identifiers.binary.readable import Cut, Damage, Readable, occurrences
from identifiers.binary.unpacking import Unpacking

SKIPPABLE = tuple(bytes([first]) + b"\x2a\x4d\x18" for first in range(0x50, 0x60))
"""zstd and lz4 share these frames, which hold no data."""
LEGACY_LZ4 = b"\x02\x21\x4c\x18"
START_BYTES = 16

_MOST_LEADING_FRAMES = 1000
_LEGACY_BLOCK_BYTES = 8 << 20
_LONGEST_LEGACY_BLOCK = _LEGACY_BLOCK_BYTES + _LEGACY_BLOCK_BYTES // 255 + 16
_LZMA_HEADER_BYTES = 13
_LZIP_HEADER_BYTES = 6
_CUT = "the compressed data is cut short"

Stream = Generator[bytes, None, int]
"""Gives a stream's bytes, and returns the offset of its end."""


class Codec(NamedTuple):
    name: str
    magic: bytes
    stream: Callable[[Container, int], Stream]
    test: Callable[[bytes], object] | None = None
    """Whether a stream starts with these bytes, where the magic does not settle that."""

    def starts(self, head: bytes) -> bool:
        return bool(self.test(head)) if self.test else head.startswith(self.magic)


def unpack(container: Container, codec: Codec, at: int = 0) -> Iterator[bytes]:
    """The bytes of all the streams from `at` to the end of the file. Raises Damage after those that can be had."""
    source = container.source
    while True:
        if codec in (ZSTD, LZ4) and (after := _after_skippable(source, at)):
            if after > source.size:
                raise Cut(_CUT)
            end = after
            container.allowance.watch.pulse()
        else:
            end = yield from codec.stream(container, at)
        if end >= source.size:
            return
        at = next_not_zero(source, end)
        head = source.read(at, START_BYTES)
        if not (codec.starts(head) or (codec in (ZSTD, LZ4) and head.startswith(SKIPPABLE))):
            _judge_rest(container, codec, end, at)
            return


def next_not_zero(source: Readable, start: int) -> int:
    """The file's size if only padding is left."""
    return next(occurrences(source, re.compile(rb"[^\0]"), start, source.size), source.size)


def _judge_rest(container: Container, codec: Codec, end: int, after_padding: int) -> None:
    """Bytes that follow the last stream are harmless, unless they look like the remains of another."""
    source, magic = container.source, codec.magic
    count = source.size - end
    if after_padding == source.size:
        if codec is not XZ or count % 4:  # xz provides for padding.
            container.note(warning(end, f"padding follows the {codec.name} data"))
        return
    head = source.read(end, len(magic))
    if len(head) < len(magic) and magic.startswith(head):
        raise Cut(_CUT)
    if len(magic) > 2 and (
        sum(ours == theirs for ours, theirs in zip(magic, head, strict=False)) >= len(magic) - 1
        or any(occurrences(source, re.compile(re.escape(magic)), end, source.size))
    ):
        raise Damage(f"a later {codec.name} stream has a damaged start, so the last {count} bytes are not read")
    container.note(warning(end, f"{count} other bytes follow the {codec.name} data"))


def _after_skippable(source: Readable, at: int) -> int | None:
    header = source.read(at, 8)
    return at + 8 + int.from_bytes(header[4:], "little") if header.startswith(SKIPPABLE) else None


def first_frame(source: Readable) -> bytes:
    """The start of the first frame that holds data."""
    at = 0
    for _ in range(_MOST_LEADING_FRAMES):
        if not (after := _after_skippable(source, at)):
            break
        at = after
    return source.read(at, START_BYTES)


def _exactly(source: Readable, at: int, size: int) -> bytes:
    if len(data := source.read(at, size)) < size:
        raise Cut(_CUT)
    return data


def _decoded(new_decoder: Callable[[], decoders.Decoder], container: Container, at: int) -> Stream:
    unpacking = Unpacking(new_decoder, container.source, at, container.source.size)
    yield from unpacking
    return unpacking.at


def _is_lzma(head: bytes) -> bool:
    """There is no magic. But writers choose among few windows, and the coded data always begins with a zero."""
    if len(head) <= _LZMA_HEADER_BYTES:
        return False
    properties, window, size, first = struct.unpack_from("<BIqB", head)
    is_round = window >= 4096 and (window // (window & -window) in (1, 3) or not window % (1 << 20))
    return bool(properties < 225 and is_round and (size == -1 or 0 < size < 1 << 40) and not first)


def _lzma(container: Container, at: int) -> Stream:
    properties, size = struct.unpack("<5sq", _exactly(container.source, at, _LZMA_HEADER_BYTES))
    return _decoded(partial(decoders.lzma_alone, properties, size), container, at + _LZMA_HEADER_BYTES)


def _lzip(container: Container, at: int) -> Stream:
    """LZMA with fixed properties, between a header that gives the window and a trailer that gives a CRC."""
    version, coded = _exactly(container.source, at, _LZIP_HEADER_BYTES)[4:]
    if version > 1 or not 12 <= coded & 31 <= 29:
        raise Damage("the lzip header is damaged")
    new_decoder = partial(decoders.lzma_alone, struct.pack("<BI", 0x5D, 1 << (coded & 31)), -1)
    unpacking = Unpacking(new_decoder, container.source, at + _LZIP_HEADER_BYTES, container.source.size)
    crc = size = 0
    for chunk in unpacking:
        crc, size = zlib.crc32(chunk, crc), size + len(chunk)
        yield chunk
    trailer = _exactly(container.source, unpacking.at, 20 if version else 12)
    if not trailer.startswith(struct.pack("<IQ", crc, size)):
        raise Damage("the compressed data is damaged (its CRC or size is wrong)")
    return unpacking.at + len(trailer)


class _Lz4Frame:
    """The library's own class asks for input while it still holds output."""

    def __init__(self) -> None:
        import lz4.frame

        self._step = partial(lz4.frame.decompress_chunk, lz4.frame.create_decompression_context())
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        data = self.unused_data + data
        output: bytes
        output, used, self.eof = self._step(data, max_length=max_length)
        self.unused_data = data[used:]
        self.needs_input = not self.unused_data and len(output) < max_length
        return output


def _lz4(container: Container, at: int) -> Stream:
    if container.source.read(at, 4) == LEGACY_LZ4:
        return _legacy_lz4(container.source, at + 4)
    return _decoded(_Lz4Frame, container, at)


def _legacy_lz4(source: Readable, at: int) -> Stream:
    """Blocks with their sizes, until the file ends or a number comes that is no size."""
    import lz4.block

    total = 0
    while at < source.size:
        size = int.from_bytes(_exactly(source, at, 4), "little")
        if size == total % (1 << 32) and at + 4 == source.size:  # Linux's build adds the unpacked size.
            return source.size
        if not 0 < size <= _LONGEST_LEGACY_BLOCK:
            break
        try:
            data = lz4.block.decompress(_exactly(source, at + 4, size), uncompressed_size=_LEGACY_BLOCK_BYTES)
        except lz4.block.LZ4BlockError as cause:
            raise Damage(f"the compressed data is damaged ({cause})") from cause
        yield data
        at, total = at + 4 + size, total + len(data)
    return at


class _Pipe:
    """Both files for ncompress, which unpacks all in one call. A failure in here waits until that has returned."""

    def __init__(self, container: Container, at: int, output: IO[bytes]) -> None:
        self._container, self._at, self._output = container, at, output
        self.failure: BaseException | None = None

    def read(self, size: int) -> bytes:
        try:
            data = b"" if self.failure else self._container.source.read(self._at, size)
        except BaseException as failure:
            self.failure, data = failure, b""
        self._at += len(data)
        return data

    def write(self, data: bytes) -> int:
        try:
            if not self.failure:
                self._container.allowance.watch.pulse()
                with spilling():
                    self._output.write(data)
                self._container.check_size(self._output.tell() - len(data))
        except BaseException as failure:
            self.failure = failure
        return len(data)


def _compress(container: Container, at: int) -> Stream:
    from tempfile import SpooledTemporaryFile

    import ncompress

    _exactly(container.source, at, 3)
    with SpooledTemporaryFile(MEMORY_BYTES) as output:
        pipe, damage = _Pipe(container, at, output), None
        try:
            ncompress.decompress(pipe, pipe)
        except (ValueError, RuntimeError) as cause:
            damage = Damage(f"the compressed data is damaged ({cause})")
        if pipe.failure and not isinstance(pipe.failure, Damage):
            raise pipe.failure
        output.seek(0)
        yield from iter(partial(output.read, CHUNK_BYTES), b"")
    if failure := pipe.failure or damage:
        raise failure
    return container.source.size


def _matches(pattern: bytes) -> Callable[[bytes], object]:
    return partial(re.match, pattern)


GZIP = Codec("gzip", b"\x1f\x8b\x08", partial(_decoded, decoders.gzip))
BZIP2 = Codec("bzip2", b"BZh", partial(_decoded, decoders.bzip2), _matches(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"))
XZ = Codec("xz", b"\xfd7zXZ\0", partial(_decoded, decoders.xz))
ZSTD = Codec("zstd", b"\x28\xb5\x2f\xfd", partial(_decoded, decoders.zstd))
LZ4 = Codec("lz4", b"\x04\x22\x4d\x18", _lz4, _matches(rb"(\x04\x22\x4d|\x02\x21\x4c)\x18"))
LZIP = Codec("lzip", b"LZIP", _lzip, _matches(rb"LZIP[\0\x01]"))
LZMA = Codec("lzma", b"\x5d\0", _lzma, _is_lzma)
COMPRESS = Codec("compress", b"\x1f\x9d", _compress, _matches(rb"\x1f\x9d[\x09-\x10\x89-\x90]"))
ALL = (GZIP, BZIP2, XZ, ZSTD, LZ4, LZIP, COMPRESS, LZMA)
