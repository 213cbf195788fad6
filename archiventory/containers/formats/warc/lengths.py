"""Finds where a block really ends, when its length does not lead to the trailer and the next record."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from archiventory.containers.formats.warc import digests
from archiventory.containers.formats.warc.header import Dialect, Header
from archiventory.containers.formats.warc.http import Response
from archiventory.containers.streams.cursor import LOOKAHEAD_BYTES, Cursor

_LINE_BREAKS = re.compile(rb"[\r\n]*")
_SLACK_BYTES = 64


class Extent(NamedTuple):
    length: int
    is_whole: bool


class Block:
    """A block that starts at `start`, and that the cursor has just passed as far as its header's length allows."""

    def __init__(self, cursor: Cursor, dialect: Dialect, header: Header, start: int, response: Response | None) -> None:
        self._cursor, self._dialect, self._start = cursor, dialect, start
        self._declared, self._digest = header.length, header.block_digest
        self._is_reached = cursor.position - start == header.length
        self._head_size = len(response.raw) if response else 0
        self._body_size = response.length if response else None

    @cached_property
    def _by_http(self) -> int | None:
        """The length according to the HTTP header, allowing for the line break too many that some crawlers wrote."""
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

    def measure(self) -> Extent:
        """Goes by the best evidence: the digest, then the HTTP length, then where the next record starts."""
        contradicted = False
        for length in self._candidates() if self._digest else ():
            self._cursor.seek(self._start)
            verdict = digests.matches(self._digest, self._cursor.chunks(length))
            if verdict is None:
                break
            if verdict:
                return Extent(self._cursor.position - self._start, True)
            contradicted = True
        if self._by_http is not None and self._closes(self._by_http):
            return Extent(self._by_http, True)
        if self._is_reached and self._closes(self._declared):
            return Extent(self._declared, True)
        return self._by_next_record(contradicted)

    def _by_next_record(self, contradicted: bool) -> Extent:
        cursor, end = self._cursor, self._first_boundary
        if end <= self._head_size < self._declared and self._go(end) and cursor.fill(1):
            # The payload is a crawl itself.
            end = self._near_boundary if self._is_reached else self._pass_the_rest()
        self._go(end)
        is_last = not cursor.fill(1)
        ends_frame = is_last and not cursor.is_plain and not cursor.trouble
        if self._is_reached and end >= self._declared:
            followed = self._has_trailer(self._declared) and not ends_frame
            if followed or self._by_http == self._declared:  # what comes next is damaged, not this record
                return Extent(self._declared, True)
        length = end - len(self._dialect.trailer)
        if length >= 0 and self._has_trailer(length) and (ends_frame or not is_last or end > self._declared):
            return Extent(length, not contradicted and (self._by_http or 0) <= length)
        return Extent(end, False)

    def _candidates(self) -> Iterator[int]:
        if self._is_reached:
            yield self._declared
        if self._by_http is not None and self._by_http != self._declared and self._closes(self._by_http):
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
        return self._boundary_from(max(0, self._declared - _SLACK_BYTES))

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
