"""The status line and header of a captured HTTP response (RFC 9112)."""

import re

import msgspec

from archiventory.containers.container import Container
from archiventory.containers.formats.warc.header import BLANK_LINE, fields_pattern, number
from archiventory.containers.streams.cursor import Cursor

_STATUS_LINE = re.compile(rb"[\r\n \t]{0,8}(?:(?i:HTTP)(?:/[\d.]{1,5}|(?= \d{3}\b))|ICY(?= \d{3}))[ \t]*(\d{3})?")
_STATUS_BYTES = 64
_MOST_INTERIM = 8
CHUNK_LINE = re.compile(rb"(?:\r?\n){0,2}([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]*)?\r?\n")
CHUNK_LINE_BYTES = 1024
_FIELDS = fields_pattern("Content-Type", "Content-Length", "Content-Encoding", "Transfer-Encoding")
# These may come on several lines, which count as one list.
_LISTS = [re.compile(rb"(?i)\n%b-Encoding[ \t]*:(.*(?:\n[ \t].*)*)" % name) for name in (b"Content", b"Transfer")]


class Response(msgspec.Struct, gc=False):
    raw: bytes
    has_end: bool
    status: str
    content_type: bytes
    length: int | None
    content_encoding: bytes
    transfer_encoding: bytes


def read_response(cursor: Cursor, size: int, container: Container) -> Response | None:
    """Read up to the body of a block of `size` bytes. Gives None, and stays, if the block has no status line."""
    response, raw, limit = None, b"", container.limits.header_bytes
    for _ in range(_MOST_INTERIM):
        cursor.fill(_STATUS_BYTES)
        line = _STATUS_LINE.match(
            cursor.buffer, cursor.at, cursor.at + (size if size < _STATUS_BYTES else _STATUS_BYTES)
        )
        if not line:
            break
        status_end = line.end() - cursor.at
        end = cursor.find_end(BLANK_LINE, size if size < limit else limit, status_end)
        if end is None and size > limit and cursor.fill(limit + 1) > limit:
            raise container.header_too_big()
        head = cursor.read(end or size)
        raw, size = raw + head, size - len(head)
        match = _FIELDS.match(head, status_end)
        assert match
        content_type, length, encoding, transfer = match.groups(b"")
        if (encoding or transfer) and head.lower().count(b"-encoding") > 1:
            encoding, transfer = (b",".join(field.findall(head)) for field in _LISTS)
        status = (line[1] or b"").decode()
        response = Response(raw, bool(end), status, content_type, number(length), encoding, transfer)
        if status[:1] != "1":  # or else it is an interim response, and the real one follows
            break
    return response
