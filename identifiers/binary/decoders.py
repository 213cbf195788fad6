"""Every decompressor, with the interface of those in the standard library. Rare ones are imported on demand."""

import sys
import zlib as standard_zlib
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from isal import igzip_lib

from identifiers.binary.readable import Damage

_ZSTD_WINDOW_BITS = 29


class Decoder(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


deflate = partial(igzip_lib.IgzipDecompressor, igzip_lib.DECOMP_DEFLATE)
gzip = partial(igzip_lib.IgzipDecompressor, igzip_lib.DECOMP_GZIP)
zlib = partial(igzip_lib.IgzipDecompressor, igzip_lib.DECOMP_ZLIB)


class _StandardZlib:
    def __init__(self, window_bits: int) -> None:
        self._decoder = standard_zlib.decompressobj(window_bits)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        decoder = self._decoder
        output = decoder.decompress(decoder.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = decoder.eof, decoder.unused_data
        self.needs_input = not decoder.unconsumed_tail and len(output) < max_length
        return output


def second_opinion(new_decoder: Callable[[], Decoder]) -> Decoder:
    """For data that has failed once. ISA-L is fast, but it also fails on a gzip header that comes in pieces."""
    return _StandardZlib(31) if new_decoder is gzip else new_decoder()


def bzip2() -> Decoder:
    import bz2

    return bz2.BZ2Decompressor()


def xz() -> Decoder:
    import lzma

    return lzma.LZMADecompressor(lzma.FORMAT_XZ)


def lzma_alone(properties: bytes, size: int) -> Decoder:
    """A size of -1 means that the data has an end marker."""
    import lzma

    decoder = lzma.LZMADecompressor(lzma.FORMAT_ALONE)
    try:
        decoder.decompress(properties + size.to_bytes(8, "little", signed=True))
    except lzma.LZMAError as error:
        raise Damage(f"the LZMA properties are damaged ({error})") from error
    return decoder


def lzma2(window: int) -> Decoder:
    import lzma

    only = {"id": lzma.FILTER_LZMA2, "dict_size": min(max(window, 1 << 16), 0xFFFFFFFF)}
    return lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=[only])


def zstd_module() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def zstd(dictionary: object = None) -> Decoder:
    module = zstd_module()
    decoder: Decoder = module.ZstdDecompressor(
        dictionary, {module.DecompressionParameter.window_log_max: _ZSTD_WINDOW_BITS}
    )
    return decoder


class Brotli:
    unused_data = b""

    def __init__(self) -> None:
        import brotli

        self._decoder = brotli.Decompressor()
        self.eof, self.needs_input = False, True

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        output: bytes = self._decoder.process(data, output_buffer_limit=max_length)
        self.eof = self._decoder.is_finished()
        self.needs_input = self._decoder.can_accept_more_data() and not output
        return output


class Deflate64:
    unused_data = b""
    # The library cannot limit its output, and a byte can expand to 29,000.
    _STEP = 1024

    def __init__(self) -> None:
        import inflate64

        self._decoder = inflate64.Inflater()
        self._input = b""
        self.eof, self.needs_input = False, True

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        data = self._input + data
        output: bytes = self._decoder.inflate(data[: self._STEP])
        self._input = data[self._STEP :]
        self.eof, self.needs_input = self._decoder.eof, not self._input
        return output


class Ppmd:
    """Variant H, as in 7z; or variant I, as in ZIP, which says how to `restore` a model that has filled its memory."""

    unused_data = b""

    def __init__(self, order: int, memory: int, size: int, restore: int | None = None) -> None:
        import pyppmd

        if order < 2 or restore not in (None, 0, 1):
            raise Damage("the PPMd properties are damaged")
        self._decoder: Any = (
            pyppmd.Ppmd7Decoder(order, memory) if restore is None else pyppmd.Ppmd8Decoder(order, memory, restore)
        )
        self._left = size
        self.eof, self.needs_input = not size, True

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        output: bytes = self._decoder.decode(data, min(max_length, self._left))
        self._left -= len(output)
        self.eof, self.needs_input = not self._left, self._decoder.needs_input
        return output
