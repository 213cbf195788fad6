"""Unpacks a compressed file frame by frame (a gzip member, a zstd frame), and finds the next frame after damage."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import msgspec

from archiventory.containers.member import error, warning
from identifiers import Content, Finding
from identifiers.binary import decoders
from identifiers.binary.content import CHUNK_BYTES
from identifiers.binary.readable import Cut, Readable, chunks_of, occurrences
from identifiers.binary.unpacking import Unpacking

_DICTIONARY_FRAME = b"\x5d\x2a\x4d\x18"
_LONGEST_DICTIONARY = 32 << 20
_ZSTD_CHECKSUM = 4
_RECORD_START_BYTES = 4096
_SHORTEST_FRAME = 100
"""Of a record. Where broken frames lie closer than this for long, they are only bytes that look like frames."""


class Compression(NamedTuple):
    name: str
    starts: tuple[bytes, ...]
    """How a file can start. The first is how a frame of data starts."""
    new_decoder: Callable[[], decoders.Decoder]


GZIP = Compression("gzip", (b"\x1f\x8b\x08",), decoders.gzip)
ZSTD = Compression("zstd", (b"\x28\xb5\x2f\xfd", _DICTIONARY_FRAME, b"\x50\x2a\x4d\x18"), decoders.zstd)
COMPRESSIONS = (
    GZIP,
    ZSTD,
    Compression("bzip2", (b"BZh",), decoders.bzip2),
    Compression("xz", (b"\xfd7zXZ\0",), decoders.xz),
)


def compression_of(head: bytes) -> Compression | None:
    for compression in COMPRESSIONS:
        if head.startswith(compression.starts):
            return compression
    return None


class Piece(msgspec.Struct, gc=False):
    """Unpacked bytes of a run: frames that no record reaches out of. Mostly that is one frame and one record."""

    data: bytes
    run_start: int
    run_end: int | None = None
    """Set on the last piece of a run. Both are offsets in the file."""
    trouble: Finding | None = None


def plain_pieces(source: Readable, start: int) -> Iterator[Piece]:
    step = 1 << 14
    while True:
        data = source.read(start, step)
        start += len(data)
        if start >= source.size or not data:
            yield Piece(data, 0, start)
            return
        yield Piece(data, 0)
        step = min(2 * step, CHUNK_BYTES)


class Frames:
    def __init__(self, source: Readable, compression: Compression, end: int | None = None) -> None:
        self._source, self._compression = source, compression
        self._end = source.size if end is None else min(end, source.size)
        self._new_decoder = compression.new_decoder
        self._wasted = 0
        self.has_checksums = True
        if compression is ZSTD:
            self._load_dictionary(0)

    def head(self, size: int) -> tuple[bytes, bool]:
        """At least `size` bytes if there are that many, and whether damage was met on the way."""
        head, at = b"", 0
        for _ in range(size):
            frame = self._frame(at)
            head, at = head + frame.read(8 * size), frame.at
            if len(head) >= size or frame.damage or at >= self._end:
                break
        return head, bool(frame.damage)

    def pieces(self, start: int, starts_record: Callable[[bytes], object]) -> Iterator[Piece]:
        run, frame = start, self._frame(start)
        data = frame.read()
        aligned = not data or starts_record(data)
        while True:
            first = data
            while not frame.finished:
                yield Piece(data, run)
                data = frame.read()
            piece, end = Piece(data, run), frame.at
            if frame.damage:
                # Frames of a crawl inside the broken record can lie bare in it, and must not pass for ours.
                resume = frame.at if self._holds_crawl(first, starts_record) else self._resume_at(frame, start)
                end = self._next_good_frame(resume, starts_record)
                piece.trouble = self._trouble(frame, start, end)
            if end >= self._end:
                piece.run_end = end
                yield piece
                return
            start, frame = end, self._frame(end)
            data = frame.read()
            was_aligned, aligned = aligned, starts_record(data) or (aligned and not data)
            # A broken frame may have lost its record's start, unless it goes on with a line of the frame before.
            if piece.trouble or (was_aligned and (aligned or (frame.damage and piece.data[-1:] in b"\n"))):
                piece.run_end = run = end
            yield piece

    def _frame(self, at: int) -> Unpacking:
        if self._compression is ZSTD:
            header = self._source.read(at, 5)
            if header[:-1] == ZSTD.starts[0]:
                self.has_checksums &= bool(header[4] & _ZSTD_CHECKSUM)
            elif at:
                self._load_dictionary(at)
        return Unpacking(self._new_decoder, self._source, at, self._end)

    def _load_dictionary(self, at: int) -> None:
        """A dictionary that cannot be loaded shows as damage in the frames that need it."""
        header = self._source.read(at, 8)
        if header.startswith(_DICTIONARY_FRAME):
            end = at + 8 + min(int.from_bytes(header[4:], "little"), _LONGEST_DICTIONARY)
            if self._source.read(at + 8, 4) == ZSTD.starts[0]:
                content = Unpacking(decoders.zstd, self._source, at + 8, end).read(_LONGEST_DICTIONARY)
            else:
                content = self._source.read(at + 8, end - at - 8)
            zstd = decoders.zstd_module()
            with suppress(ValueError, zstd.ZstdError):
                new_decoder = partial(decoders.zstd, zstd.ZstdDict(content))
                new_decoder()  # only now is the dictionary checked
                self._new_decoder = new_decoder

    def _holds_crawl(self, record: bytes, starts_record: Callable[[bytes], object]) -> bool:
        payload = record.find(b"\r\n\r\n" + self._compression.starts[0]) + 4
        return payload >= 4 and bool(
            starts_record(Unpacking(self._new_decoder, Content(record), payload, len(record)).read(_RECORD_START_BYTES))
        )

    def _next_good_frame(self, resume: int, starts_record: Callable[[bytes], object]) -> int:
        magic = self._compression.starts[0]
        pattern = re.compile(re.escape(magic))
        while (at := next(occurrences(self._source, pattern, resume, self._end), None)) is not None:
            frame = self._frame(at)
            if starts_record(frame.read()) or not frame.finished:
                return at
            # A compressed payload can lie bare in a broken frame, but no frame follows it.
            if not frame.damage and magic.startswith(self._source.read(frame.at, len(magic))):
                return at
            resume = self._resume_at(frame, at)
        return self._end

    def _resume_at(self, broken: Unpacking, start: int) -> int:
        """A broken frame may have run over good ones, so look at its bytes again, as long as time stays linear."""
        self._wasted += max(broken.at - start, 4 * _SHORTEST_FRAME)
        if self._wasted < 4 * broken.at + 4 * CHUNK_BYTES:
            return start + 1
        return max(start + _SHORTEST_FRAME, broken.at)

    def _trouble(self, frame: Unpacking, start: int, end: int) -> Finding:
        name = self._compression.name
        if not self._compression.starts[0].startswith(self._source.read(start, 2)):
            if end == self._source.size and not any(
                chunk.strip(b"\0\r\n") for chunk in chunks_of(self._source, start, end)
            ):
                return warning(start, "padding follows the last record")
            return error(start, f"{end - start} bytes that are not {name} data are skipped")
        if isinstance(frame.damage, Cut) and end == self._source.size:
            return error(start, f"the file ends after {end} bytes, inside {name} data")
        return error(start, f"{frame.damage}: {end - start} bytes of {name}")
