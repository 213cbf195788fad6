"""Readables that are made of other bytes."""

from collections.abc import Callable, Iterable, Iterator

from identifiers.binary.readable import Damage, Readable

STEP_BYTES = 1 << 16


class Part:
    """As much of a range as the source has."""

    def __init__(self, source: Readable, start: int, end: int) -> None:
        self._source, self._start = source, start
        self.size = max(0, min(end, source.size) - start)

    def read(self, offset: int, length: int) -> bytes:
        length = min(length, self.size - offset)
        return self._source.read(self._start + offset, length) if length > 0 else b""


class Replay:
    """Bytes that can only be made in order, such as decrypted ones. To read far back, it makes them again.

    Damage ends the bytes early. It is not raised, so that whoever reads them can use all that came before.
    """

    def __init__(self, make: Callable[[], Iterable[bytes]], size: int) -> None:
        self._make, self.size = make, size
        self._chunks: Iterator[bytes] | None = None
        self._held, self._start = bytearray(), 0
        self.damage: Damage | None = None

    def read(self, offset: int, length: int) -> bytes:
        if self._chunks is None or offset < self._start:
            self._chunks, self._held, self._start = iter(self._make()), bytearray(), 0
        end = min(offset + length, self.size)
        try:
            while self._start + len(self._held) < end and (chunk := next(self._chunks, None)) is not None:
                # Decompressors read a little too far and then come back.
                done = min(len(self._held), max(0, offset - 2 * STEP_BYTES - self._start))
                del self._held[:done]
                self._held += chunk
                self._start += done
        except Damage as damage:
            self.damage = damage.with_traceback(None)
        return bytes(self._held[offset - self._start : max(offset, end) - self._start])


def steps(source: Readable) -> Iterator[bytes]:
    """All the bytes, of which there may be fewer than `size` says."""
    at = 0
    while at < source.size and (chunk := source.read(at, STEP_BYTES)):
        yield chunk
        at += len(chunk)
