"""A place in the unpacked bytes of a WARC, ARC or tar file, which moves through them one run at a time."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from archiventory.containers.container import Container
from archiventory.containers.streams.frames import GZIP, ZSTD, Compression, Frames, Piece, plain_pieces
from identifiers import Content, Finding
from identifiers.binary.content import CHUNK_BYTES
from identifiers.binary.readable import Damage, Readable

LOOKAHEAD_BYTES = 1 << 15
"""No pattern that is searched for matches more than this."""
_WINDOW_BYTES = 4 << 20
_FREE_REREADING = 256 << 20
_REREADING_FACTOR = 16
_SEARCHED_RUNS = 64
SEARCHED_BYTES = 32 << 20
"""How far a file whose start is damaged is searched for a record."""


class Cursor:
    """The end of a run looks like the end of the file until `next_run`. A plain file is one run."""

    def __init__(
        self,
        source: Readable,
        compression: Compression | None,
        starts_record: Callable[[bytes], object] = lambda _: False,
        start: int = 0,
        end: int | None = None,
        on_unpacked: Callable[[int], None] = lambda _: None,
    ) -> None:
        self._source, self._starts_record, self._on_unpacked = source, starts_record, on_unpacked
        self._frames = Frames(source, compression, end) if compression else None
        self._pieces = self._pieces_from(start)
        self._base = self._first_base = 0 if compression else start
        self._passed = self._furthest = self._reread = 0
        self.is_plain = not compression
        self.buffer, self.at = b"", 0
        self.keep = 0
        """The position from which bytes stay in the buffer, within reason, so that going back there is cheap."""
        self.run_start = start
        self.run_end: int | None = start
        """None until the buffer holds the end of the run."""
        self.trouble: Finding | None = None
        """What ended the run, if not a record's end. Whoever reports it clears it."""

    @property
    def position(self) -> int:
        """In the unpacked run."""
        return self._base + self.at

    @property
    def has_checksums(self) -> bool:
        return bool(self._frames and self._frames.has_checksums)

    def where(self, position: int) -> str:
        """For messages."""
        if self.is_plain:
            return str(position)
        return f"{self.run_start} (+{position} unpacked)" if position else str(self.run_start)

    def next_run(self) -> bool:
        """Call this only at the end of a run."""
        piece = next(self._pieces, None)
        if piece is None:
            return False
        self._on_unpacked(len(piece.data))
        self._passed += self._base + len(self.buffer)
        self.buffer, self.run_start, self.run_end, self.trouble = (
            piece.data,
            piece.run_start,
            piece.run_end,
            piece.trouble,
        )
        self._base = self.keep = self._first_base
        self.at = 0
        return True

    def fill(self, size: int) -> int:
        """Have `size` bytes ahead in the buffer, or the rest of the run. Gives the number that are there."""
        ahead = len(self.buffer) - self.at
        if ahead >= size or self.run_end is not None:
            return ahead
        dropped = self.keep - self._base
        if not max(0, self.at - _WINDOW_BYTES) <= dropped <= self.at:
            dropped = self.at
        parts = [self.buffer[dropped:]]
        # Adding at least as much as is kept makes the copying linear.
        goal = max(size, ahead + len(parts[0]))
        while ahead < goal and self.run_end is None:
            parts.append(self._next_data())
            ahead += len(parts[-1])
        self.buffer = b"".join(parts)
        self._base += dropped
        self.at -= dropped
        return ahead

    def may_hold(self, size: int) -> bool:
        """False if the run is known to end within `size` bytes."""
        if self.run_end is not None:
            return self.at + size <= len(self.buffer)
        return not self.is_plain or self.position + size <= self._source.size

    def peek(self, size: int) -> bytes:
        self.fill(size)
        return self.buffer[self.at : self.at + size]

    def read(self, size: int) -> bytes:
        if self.run_end is None:
            self.fill(size)
        data = self.buffer[self.at : self.at + size]
        self.at += len(data)
        return data

    def chunks(self, size: int) -> Iterator[bytes]:
        """The next `size` bytes, or the rest of the run."""
        if size <= _WINDOW_BYTES:
            self.fill(size)
        while True:
            chunk = self.buffer[self.at : self.at + size]
            self.at += len(chunk)
            size -= len(chunk)
            yield chunk
            if not size or self.run_end is not None:
                return
            self._base += len(self.buffer)
            self.buffer, self.at = self._next_data(), 0

    def content(self, size: int) -> Content:
        return Content(self.read(size)) if size <= _WINDOW_BYTES else Content.collect(self.chunks(size))

    def skip(self, size: int) -> None:
        if self.at + size <= len(self.buffer):
            self.at += size
        else:
            for _ in self.chunks(size):
                pass

    def find_end(self, end: re.Pattern[bytes], limit: int, after: int = 0) -> int | None:
        """How many bytes from here the first match ends, if within `limit`. Does not move."""
        while not (match := end.search(self.buffer, self.at + after, self.at + limit)):
            ahead = len(self.buffer) - self.at
            if self.run_end is not None or ahead >= limit:
                return None
            self.fill(2 * ahead + 1)
        return match.end() - self.at

    def search(self, pattern: re.Pattern[bytes]) -> bool:
        """Move to the next match, or else to the end of the run."""
        while True:
            self.fill(2 * LOOKAHEAD_BYTES)
            match = pattern.search(self.buffer, self.at)
            if match or self.run_end is not None:
                self.at = match.start() if match else len(self.buffer)
                return bool(match)
            self.at = len(self.buffer) - LOOKAHEAD_BYTES

    def seek(self, position: int) -> None:
        """Move within the run. Raises Damage, and stays, if going back so often would make time more than linear."""
        here = self.position
        if position < here:
            restart = position < self._base
            self._furthest = max(self._furthest, self._passed + here)
            cost = here + CHUNK_BYTES if restart and not self.is_plain else here - position
            if self._reread + cost > _FREE_REREADING + _REREADING_FACTOR * self._furthest:
                raise Damage("too many record lengths are wrong to look for the true end of this one")
            self._reread += cost
            if restart:
                self._base = position if self.is_plain else 0
                self._pieces = self._pieces_from(position if self.is_plain else self.run_start)
                self.buffer, self.run_end = b"", None
            self.at = 0
        self.skip(position - self.position)

    def _pieces_from(self, offset: int) -> Iterator[Piece]:
        return self._frames.pieces(offset, self._starts_record) if self._frames else plain_pieces(self._source, offset)

    def _next_data(self) -> bytes:
        piece = next(self._pieces)
        self._on_unpacked(len(piece.data))
        self.run_end, self.trouble = piece.run_end, piece.trouble
        return piece.data


def cursor_in(
    container: Container, starts_record: Callable[[bytes], object] = lambda _: False, start: int = 0
) -> Cursor:
    return Cursor(
        container.source, container.compression, starts_record, start, None, container.allowance.count_unpacked
    )


def has_later_record(container: Container, pattern: re.Pattern[bytes]) -> bool:
    """For a file whose start is damaged. The container takes the compression under which a record is found."""
    for compression in (container.compression,) if container.compression else (GZIP, ZSTD, None):
        cursor = Cursor(container.source, compression, pattern.match, end=SEARCHED_BYTES)
        for _ in islice(iter(cursor.next_run, False), _SEARCHED_RUNS):
            cursor.fill(SEARCHED_BYTES)
            if pattern.search(cursor.buffer):
                container.compression = compression
                return True
            if cursor.run_end is None:
                break
    return False
