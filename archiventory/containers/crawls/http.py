"""The status line and header of a captured HTTP response (RFC 9112)."""

import re

import msgspec

from archiventory.containers.crawls.header import BLANK_LINE, fields_pattern, number
from archiventory.containers.cursor import Cursor
from archiventory.containers.visit import Visit

_STATUS_LINE = re.compile(rb"[\r\n \t]{0,8}(?:(?i:HTTP)(?:/[\d.]{1,5}|(?= \d{3}\b))|ICY(?= \d{3}))[ \t]*(\d{3})?")
_STATUS_BYTES = 64
_FIELDS = fields_pattern("Content-Type", "Content-Length", "Content-Encoding", "Transfer-Encoding")


class Response(msgspec.Struct, gc=False):
    raw: bytes
    status: str
    content_type: bytes
    length: int | None
    content_encoding: bytes
    transfer_encoding: bytes


def read_response(cursor: Cursor, size: int, visit: Visit) -> Response | None:
    """Read up to the body of a block of `size` bytes. Gives None, and stays, if the block has no status line."""
    response, raw = None, b""
    while response is None or response.status.startswith("1"):  # an interim response comes before the real one
        cursor.fill(_STATUS_BYTES)
        line = _STATUS_LINE.match(cursor.buffer, cursor.at, cursor.at + min(size, _STATUS_BYTES))
        if not line:
            break
        status, status_end = line[1] or b"", line.end() - cursor.at
        limit = visit.limits.header_bytes - len(raw)
        rest = cursor.find_end(BLANK_LINE, min(size, limit), status_end)
        if rest is None and size > limit and cursor.fill(limit + 1) > limit:
            raise visit.header_too_big()
        head = cursor.read(size if rest is None else rest)
        raw, size = raw + head, size - len(head)
        match = _FIELDS.match(head, status_end)
        assert match
        content_type, length, content_encoding, transfer_encoding = match.groups(b"")
        response = Response(raw, status.decode(), content_type, number(length), content_encoding, transfer_encoding)
    return response
