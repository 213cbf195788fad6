"""Decodes a solid block of a 7z file."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from archiventory.containers.formats.sevenzip.bcj2 import BCJ2, join_bcj2
from archiventory.containers.formats.sevenzip.encryption import AES, decrypt, settings
from archiventory.containers.formats.sevenzip.filters import FILTERS, unfilter
from archiventory.containers.formats.sevenzip.header import Coder, Folder, Step
from archiventory.containers.formats.zip.volumes import before_gap
from identifiers.binary import decoders
from identifiers.binary.readable import Cut, Damage, Readable
from identifiers.binary.unpacking import Unpacking, unpack_streams
from identifiers.binary.views import Part, Replay, steps

_COPY, _LZMA2, _LZMA, _PPMD = b"\0", b"\x21", b"\3\1\1", b"\3\4\1"
_PLAIN_DECODERS: dict[bytes, Callable[[], decoders.Decoder]] = {
    b"\4\1\x08": decoders.deflate,
    b"\4\1\x09": decoders.Deflate64,
}
_STREAMS = {b"\4\2\2": decoders.bzip2, b"\4\xf7\x11\1": decoders.zstd}
FAIL_ON_NOISE = frozenset((_LZMA, _LZMA2, *_PLAIN_DECODERS, *_STREAMS))
"""These soon refuse random bytes, such as a wrong password gives."""
SUPPORTED = FAIL_ON_NOISE | FILTERS | {_COPY, _PPMD, AES, BCJ2}


class Decoding:
    """Iterating gives the block's bytes, and raises Damage after whatever could be decoded."""

    def __init__(
        self, folder: Folder, source: Readable, count: Callable[[int], None], key: Callable[[bytes, int], bytes]
    ) -> None:
        """`count` is told of the bytes that pass between coders. `key` takes a salt and the rounds."""
        self._folder, self._source, self._count, self._key = folder, source, count, key

    def __iter__(self) -> Iterator[bytes]:
        assert self._folder.last_step
        return self._output(self._folder.last_step)

    def _output(self, step: Step | int) -> Iterator[bytes]:
        if isinstance(step, int):
            yield from steps(self._readable(step))
        elif len(step.inputs) != (4 if step.coder.method == BCJ2 else 1):
            raise Damage("a block has an impossible set of coders")
        elif step.coder.method == _COPY:
            yield from self._output(step.inputs[0])
        elif step.coder.method in FILTERS:
            yield from unfilter(step.coder, self._output(step.inputs[0]))
        else:
            inputs = [self._readable(each) for each in step.inputs]
            try:
                yield from self._decode(step.coder, inputs, self._folder.sizes[step.output])
            except Damage as damage:
                causes = (each.damage for each in inputs if isinstance(each, Replay) and each.damage)
                raise next(causes, damage) from None

    def _readable(self, step: Step | int) -> Readable:
        folder = self._folder
        if isinstance(step, Step):
            return Replay(partial(self._counted, step), folder.sizes[step.output])
        start = folder.start + sum(folder.packed[:step])
        return Part(before_gap(self._source, start), start, start + sum(folder.packed[step : step + 1]))

    def _counted(self, step: Step) -> Iterator[bytes]:
        for chunk in self._output(step):
            self._count(len(chunk))
            yield chunk

    def _decode(self, coder: Coder, inputs: list[Readable], size: int) -> Iterable[bytes]:
        (method, properties), source = coder, inputs[0]
        if method == BCJ2:
            return join_bcj2(inputs, size)
        if method == AES:
            salt, round_bits, vector = settings(properties)
            return decrypt(source, size, self._key(salt, round_bits), vector)
        if method in _STREAMS:
            return unpack_streams(_STREAMS[method], source, 0, source.size)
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
            raise Damage(f"the settings of compression method {method.hex()} are damaged")
        return Unpacking(new_decoder, source, 0, source.size)


class Block:
    """A solid block's bytes, taken one entry at a time."""

    def __init__(self, chunks: Iterable[bytes], on_unpacked: Callable[[int], None]) -> None:
        self._chunks, self._on_unpacked = iter(chunks), on_unpacked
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
