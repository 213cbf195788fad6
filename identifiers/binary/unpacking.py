"""Decompresses one stream in bounded memory, and keeps everything that comes before any damage."""

import re
from collections.abc import Callable, Iterator

from identifiers.binary.content import CHUNK_BYTES
from identifiers.binary.decoders import Decoder, second_opinion
from identifiers.binary.readable import Cut, Damage, Readable, occurrences

# A decoder copies the input that it does not use, and most streams are short.
_FIRST_STEP = 1 << 13
_STEP = 1 << 16
_SMALL_STEP = 64
# It allocates the whole of the output that it may give, and from 128 KiB on that means a system call and page faults.
_OUTPUT_STEP = 1 << 16
# bzip2, xz, zstd, and the frames that zstd skips.
_STREAM_START = re.compile(rb"BZh[1-9]|\xfd7zX|\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_NO_PADDING = re.compile(rb"[^\0]")


class Unpacking:
    """The stream that starts at `start` and lies before `end`. Iterating gives its bytes, then raises any Damage."""

    def __init__(self, new_decoder: Callable[[], Decoder], source: Readable, start: int, end: int) -> None:
        self._new_decoder, self._source, self._start, self._end = new_decoder, source, start, end
        self._decoder = new_decoder()
        self._made = self._given = 0
        self._careful_from, self._careful_step = end, _STEP
        self.at = start
        """How far the source has been read; once finished, where the stream ended or broke."""
        self.finished = False
        self.damage: Damage | None = None

    def __iter__(self) -> Iterator[bytes]:
        while not self.finished:
            yield self.read()
        if self.damage:
            raise self.damage

    def read(self, size: int = CHUNK_BYTES) -> bytes:
        """The next bytes: at least `size` and not many more, unless the stream is then finished."""
        parts, goal = [], self._given + size
        while not self.finished and self._given < goal:
            decoder = self._decoder
            hungry = decoder.needs_input
            data = self._next_input() if hungry else b""
            try:
                output = decoder.decompress(data, size if size < _OUTPUT_STEP else _OUTPUT_STEP)
            except Exception as error:  # each library has errors of its own
                self._fail(error, len(data) or self._careful_step)
                continue
            self._made += len(output)
            if (fresh := self._made - self._given) > 0:
                parts.append(output[-fresh:])
                self._given = self._made
            if decoder.eof:
                self.at -= len(decoder.unused_data)
                self.finished = True
            elif not data and not output and (hungry or not decoder.needs_input):
                self.finished, self.damage = True, Cut("the compressed data is cut short")
        return b"".join(parts)

    def _next_input(self) -> bytes:
        at = self.at
        step = _FIRST_STEP if at == self._start else _STEP
        if at + step > self._careful_from:
            step = min(step, max(self._careful_step, self._careful_from - at))
        data = self._source.read(at, step if at + step <= self._end else max(0, self._end - at))
        self.at = at + len(data)
        return data

    def _fail(self, error: Exception, last_input: int) -> None:
        if self._careful_step == 1:
            self.finished, self.damage = True, Damage(f"the compressed data is damaged ({error})")
        else:
            # A failing call keeps back its good output too. So start again, and take the last input in smaller steps.
            self._careful_from = max(self._start, self.at - last_input)
            is_cheap = last_input > _SMALL_STEP and self._made < 16 * CHUNK_BYTES
            self._careful_step = _SMALL_STEP if is_cheap else 1
            self._decoder, self.at, self._made = second_opinion(self._new_decoder), self._start, 0


def unpack_streams(new_decoder: Callable[[], Decoder], source: Readable, start: int, end: int) -> Iterator[bytes]:
    """The streams of bzip2, xz or zstd that follow each other, as compressors with several threads write them."""
    while True:
        yield from (stream := Unpacking(new_decoder, source, start, end))
        start = next(occurrences(source, _NO_PADDING, stream.at, end), end)
        if start >= end or not _STREAM_START.match(source.read(start, 4)):
            return
