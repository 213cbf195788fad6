"""Finds where a block really ends, when its length does not lead to the next record, or may lead past it."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from archiventory.containers.container import Container
from archiventory.containers.formats.warc import digests
from archiventory.containers.formats.warc.header import Dialect, Header
from archiventory.containers.formats.warc.http import CHUNK_LINE, CHUNK_LINE_BYTES, Response
from archiventory.containers.streams.cursor import LOOKAHEAD_BYTES, Cursor
from identifiers.binary.readable import Damage

_LINE_BREAKS = re.compile(rb"[\r\n]*")
_AFTER_CHUNKS = re.compile(rb"(?:[\w-]+:[^\n]*\r\n)*\r\n")
SLACK_BYTES = 64
MAY_HOLD_RECORDS = "other records may lie in them"


class Extent(NamedTuple):
    length: int
    is_whole: bool
    doubt: str = ""
    """What speaks against this length, where nothing shows a better one."""


class Block:
    """A block that starts at `start`, and that the cursor has just passed as far as its header's length allows."""

    def __init__(
        self,
        cursor: Cursor,
        dialect: Dialect,
        container: Container,
        header: Header,
        start: int,
        response: Response | None,
    ) -> None:
        self._cursor, self._dialect, self._container, self._start = cursor, dialect, container, start
        self._declared, self._digest = header.length, header.block_digest
        self._is_reached = cursor.position - start >= header.length
        self._head_size = len(response.raw) if response else 0
        self._body_size = response.length if response else None
        self._is_chunked = bool(response and b"chunked" in response.transfer_encoding.lower())

    @cached_property
    def _by_http(self) -> int | None:
        """The length according to the HTTP header, allowing for the line break too many that some crawlers wrote."""
        if self._is_chunked and (length := self._by_chunks()):
            return length
        if self._body_size is None:
            return None
        length = self._head_size + self._body_size
        if not self._go(self._head_size) or self._cursor.peek(2) != b"\r\n":
            return length
        if length + 2 == self._declared and (self._closes(self._declared) or not self._closes(length)):
            return self._declared
        is_longer = self._closes(length + 2) and (
            not self._closes(length) or (length != self._declared and self._has_trailer(length + 2))
        )
        return length + 2 if is_longer else length

    def _by_chunks(self) -> int | None:
        at = self._head_size
        while self._go(at) and (line := CHUNK_LINE.match(ahead := self._cursor.peek(CHUNK_LINE_BYTES))):
            if not (size := int(line[1], 16)):
                return at + (_AFTER_CHUNKS.match(ahead, line.end()) or line).end()
            at += line.end() + size
        return None

    def measure(self, is_closed: bool, fills_frame: bool) -> Extent:
        """Goes by the best evidence: the digest, then the HTTP length or chunks, then where the next record starts.

        `is_closed` says that the declared length leads to a trailer and a record. That counts for more than a server's
        word. `fills_frame` says that it also agrees with the compressed frame.
        """
        contradicted = False
        for length in self._candidates() if self._digest else ():
            self._cursor.seek(self._start)
            verdict = digests.matches(self._digest, self._cursor.chunks(length))
            if verdict is None:
                break
            if verdict:
                return Extent(self._cursor.position - self._start, True)
            contradicted = True
        if self._by_http is not None and (self._by_http == self._declared or not is_closed) and self._http_closes:
            return Extent(self._by_http, True)
        if not self._is_reached or not self._closes(self._declared):
            return self._by_next_record(contradicted)
        end = self._past_breaks(self._declared)
        if self._first_boundary < self._declared and not (fills_frame and self._is_crawl):
            return self._by_inner_records(end, contradicted)
        # Line breaks can belong to the payload or lie between the records.
        for rival in (end - len(self._dialect.trailer), self._by_http):
            if rival is not None and 0 < abs(rival - self._declared) <= SLACK_BYTES and self._ends_before(rival, end):
                return Extent(self._declared, True, f"its line breaks also fit {rival}")
        return Extent(self._declared, True)

    def _by_inner_records(self, end: int, contradicted: bool) -> Extent:
        """For a block with record headers in it: they are the payload's own, or the length runs over other records.

        A crawl in a payload has its last trailer inside the block. A swallowed record shares the block's.
        """
        by_http, declared, trailer = self._by_http, self._declared, len(self._dialect.trailer)
        if by_http is not None and by_http < declared and self._http_closes and self._has_trailer(by_http):
            if self._past_breaks(by_http) < declared:
                return Extent(by_http, True)
            return Extent(declared, True, f"its line breaks also fit {by_http}")
        last = 0
        for last in self._inner_ends():
            if min(declared + 1, end) - trailer <= last <= end:
                if not self._is_crawl:
                    return self._by_next_record(contradicted)
                if by_http is not None and by_http > declared and self._http_closes:
                    return Extent(by_http, True)
                return Extent(declared, True, MAY_HOLD_RECORDS)
        # The last of them may have a wrong length too.
        return Extent(declared, True, MAY_HOLD_RECORDS if not self._is_crawl and last > declared - SLACK_BYTES else "")

    def _inner_ends(self) -> Iterator[int]:
        """Where each record that starts in the block claims to end."""
        cursor, at = self._cursor, self._first_boundary
        while at < self._declared and self._go(at):
            try:
                length = self._dialect.read_header(cursor, self._container).length
            except Damage:
                length = 0
            at = cursor.position - self._start
            yield at + length
            at = self._boundary_from(at)

    @cached_property
    def _http_closes(self) -> bool:
        return self._by_http is not None and self._closes(self._by_http)

    @cached_property
    def _is_crawl(self) -> bool:
        """Whether the payload starts with a record."""
        end = self._first_boundary
        return end <= self._head_size < self._declared and self._go(end) and bool(self._cursor.fill(1))

    def _by_next_record(self, contradicted: bool) -> Extent:
        cursor, end = self._cursor, self._first_boundary
        if self._is_crawl:
            end = self._near_boundary if self._is_reached else self._pass_the_rest()
        self._go(end)
        is_last = not cursor.fill(1)
        ends_frame = is_last and not cursor.is_plain and not cursor.trouble
        if self._is_reached and end >= self._declared:
            followed = self._has_trailer(self._declared) and not ends_frame
            if self._by_http == self._declared:  # what comes next is damaged, not this record
                return Extent(self._declared, True)
            if followed:
                self._go(self._past_breaks(self._declared))
                is_padding = cursor.peek(1) == b"\0" and is_last and not cursor.peek(SLACK_BYTES).strip(b"\0")
                return Extent(self._declared, True, "" if is_padding else "no record follows them")
        length = end - len(self._dialect.trailer)
        if length >= 0 and self._has_trailer(length) and (ends_frame or not is_last or end > self._declared):
            return Extent(length, not contradicted and (self._by_http or 0) <= length)
        return Extent(end, False)

    def _candidates(self) -> Iterator[int]:
        if self._is_reached:
            yield self._declared
        if self._by_http is not None and self._by_http != self._declared and self._http_closes:
            yield self._by_http
        yield from self._before(self._first_boundary)
        if self._near_boundary != self._first_boundary:
            yield from self._before(self._near_boundary)

    def _before(self, boundary: int) -> Iterator[int]:
        """The lengths that leave only line breaks before the boundary, the likeliest first."""
        for gap in (4, 2, 0, 6, 8):
            if gap <= boundary and self._go(boundary - gap) and not self._cursor.peek(gap).strip(b"\r\n"):
                yield boundary - gap

    @cached_property
    def _first_boundary(self) -> int:
        return self._boundary_from(0)

    @cached_property
    def _near_boundary(self) -> int:
        return self._boundary_from(max(0, self._declared - SLACK_BYTES))

    def _boundary_from(self, length: int) -> int:
        if not self._go(length):
            return self._first_boundary
        self._cursor.search(self._dialect.later_start)
        return self._cursor.position - self._start

    def _pass_the_rest(self) -> int:
        self._cursor.skip(self._start + self._declared - self._cursor.position)
        return self._cursor.position - self._start

    def _go(self, length: int) -> bool:
        if not self._cursor.may_hold(self._start + length - self._cursor.position):
            return False
        self._cursor.seek(self._start + length)
        return self._cursor.position == self._start + length

    def _has_trailer(self, length: int) -> bool:
        trailer = self._dialect.trailer
        return self._go(length) and self._cursor.peek(len(trailer)) == trailer

    def _ends_before(self, length: int, boundary: int) -> bool:
        """Whether a trailer and nothing but line breaks lie between the two."""
        return length >= self._head_size and self._has_trailer(length) and self._past_breaks(length) == boundary

    def _past_breaks(self, length: int) -> int:
        self._go(length)
        ahead = self._cursor.peek(LOOKAHEAD_BYTES)
        return length + len(ahead) - len(ahead.lstrip(b"\r\n"))

    def _closes(self, length: int) -> bool:
        """Whether only line breaks lie between there and the next record or the end."""
        if not self._go(length):
            return False
        cursor = self._cursor
        cursor.fill(2 * LOOKAHEAD_BYTES)
        breaks = _LINE_BREAKS.match(cursor.buffer, cursor.at, cursor.at + LOOKAHEAD_BYTES)
        assert breaks
        buffer, at, dialect = cursor.buffer, breaks.end(), self._dialect
        return bool(at == len(buffer) or dialect.start.match(buffer, at) or dialect.cut_start.match(buffer, at))
