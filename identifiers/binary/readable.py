"""Bytes that can be read at any offset."""

import os
import re
from collections.abc import Iterator
from typing import Protocol

from identifiers.binary.content import CHUNK_BYTES

_FIRST_BLOCK_BYTES = 1 << 16
_LONGEST_SIGNATURE = 16


class Damage(Exception):
    """The bytes cannot be read as their format says. The message gives the cause."""


class Cut(Damage):
    """The bytes end too soon."""


class Encrypted(Damage):
    """The bytes need a password, and none that was given opens them."""


class Readable(Protocol):
    """A Content, or StreamBytes."""

    size: int

    def read(self, offset: int, length: int) -> bytes: ...


class Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...
    def seek(self, offset: int, whence: int = 0, /) -> int: ...
    def fileno(self) -> int: ...


class StreamBytes:
    """A seekable stream as a Readable. It reads on in blocks and never seeks a short way, as a seek may be dear."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.size = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        self._block, self._start = b"", 0

    def read(self, offset: int, length: int) -> bytes:
        at = offset - self._start
        if at < 0 or at + length > len(self._block):
            length = min(length, self.size - offset)
            if length <= 0:
                return b""
            if at < 0 or at + length > len(self._block):
                self._load(offset, length)
                at = offset - self._start
        return self._block[at : at + length]

    def fileno(self) -> int:
        """For a library that reads only files. Raises OSError unless the stream is a local file."""
        return self._stream.fileno()

    def _load(self, offset: int, length: int) -> None:
        end = self._start + len(self._block)
        if self._block and self._start <= offset <= end + CHUNK_BYTES:
            # Decompressors read a little too far and then come back.
            kept = self._block[max(0, min(offset, end - _FIRST_BLOCK_BYTES) - self._start) :]
            wanted = min(max(offset + length - end, CHUNK_BYTES // 4), self.size - end)
            self._block, self._start = kept + self._stream.read(wanted), end - len(kept)
        else:
            self._stream.seek(offset)
            wanted = min(max(length, _FIRST_BLOCK_BYTES), self.size - offset)
            self._block, self._start = self._stream.read(wanted), offset


def chunks_of(source: Readable, start: int, end: int) -> Iterator[bytes]:
    for at in range(start, min(end, source.size), CHUNK_BYTES):
        yield source.read(at, min(CHUNK_BYTES, end - at))


def occurrences(source: Readable, signature: re.Pattern[bytes], start: int, end: int) -> Iterator[int]:
    """The offsets at which a short signature starts."""
    step, end = 1 << 10, min(end, source.size)
    while start < end:
        step = min(2 * step, CHUNK_BYTES, end - start)
        for match in signature.finditer(source.read(start, step + _LONGEST_SIGNATURE)):
            if match.start() < step:
                yield start + match.start()
        start += step
