"""What a 206 response holds of its file (RFC 9110, sections 14.4 and 14.6)."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from archiventory.containers.formats.warc.header import BLANK_LINE, fields_pattern
from archiventory.containers.formats.warc.http import Response
from identifiers import Content
from identifiers.binary.readable import chunks_of

_RANGE = re.compile(rb"(?i)\s*(?:bytes[\s=:]*)?(\d{1,19})\s*-\s*(\d{1,19})\s*(?:/\s*(\d{1,19}))?")
_MULTIPART = re.compile(rb'(?is)\s*multipart/(?:x-)?byteranges.*?boundary\s*=\s*"?([^";\r\n]+)')
_FIELDS = fields_pattern("Content-Range", "Content-Type")
_PART_HEAD_BYTES = 4096
_MOST_PARTS = 10_000
_MOST_NAMED = 5


class _Part(NamedTuple):
    first: int
    last: int
    total: int | None
    at: int
    """Where its bytes start in the body."""
    content_type: bytes


class Ranges:
    """`body` has no chunks, but still has its content encoding: ranges count the encoded bytes."""

    def __init__(self, response: Response, body: Content) -> None:
        self._body = body
        single, multipart = _part(response.raw, 0), _MULTIPART.match(response.content_type)
        self.is_multipart = bool(multipart and not single)
        self._parts = [single] if single else sorted(self._split(multipart[1]), key=_first) if multipart else []
        self.total = self._parts[0].total if self._parts else None
        self.content_type = self._parts[0].content_type if self._parts else b""
        self.starts_file = not self.is_multipart and not (single and single.first)
        """Whether the body's first byte is the file's, for all that is known."""

    def _split(self, boundary: bytes) -> Iterator[_Part]:
        """The parts that are all there."""
        delimiter, at = b"--" + boundary.strip(), 0
        for _ in range(_MOST_PARTS):
            ahead = self._body.read(at, _PART_HEAD_BYTES)
            start = ahead.find(delimiter)
            end = BLANK_LINE.search(ahead, start) if start >= 0 else None
            if not end or not (part := _part(ahead[start : end.end()], at + end.end())) or part.last < part.first:
                return
            at = part.at + part.last + 1 - part.first
            if at > self._body.size or not self._body.read(at, _PART_HEAD_BYTES).lstrip().startswith(delimiter):
                return
            yield part

    @property
    def is_whole(self) -> bool:
        if self.starts_file and self._body.size == self.total:  # whatever the range says
            return True
        covered = 0
        for part in self._parts:
            if part.first > covered or part.total != self.total:
                return False
            covered = max(covered, part.last + 1)
        return self.total is not None and covered >= self.total

    def joined(self) -> Iterator[bytes]:
        """The file, from parts that cover it."""
        covered = 0
        for part in self._parts:
            if part.last >= covered:
                yield from chunks_of(self._body, part.at + covered - part.first, part.at + part.last + 1 - part.first)
                covered = part.last + 1

    def __str__(self) -> str:
        if not self._parts:
            return "the response holds part of a file (status 206), and names no range that can be read"
        named = ", ".join(f"{part.first}-{part.last}" for part in self._parts[:_MOST_NAMED])
        if len(self._parts) > _MOST_NAMED:
            named += f" and {len(self._parts) - _MOST_NAMED} more ranges"
        total = "an unknown total" if self.total is None else self.total
        return f"the response holds part of a file: bytes {named} of {total}"


def _first(part: _Part) -> int:
    return part.first


def _part(head: bytes, at: int) -> _Part | None:
    fields = _FIELDS.match(head)
    assert fields
    content_range, content_type = fields.groups(b"")
    found = _RANGE.match(content_range)
    return _Part(int(found[1]), int(found[2]), int(found[3]) if found[3] else None, at, content_type) if found else None
