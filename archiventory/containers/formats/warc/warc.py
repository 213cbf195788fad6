"""The headers of WARC records (ISO 28500), from version 0.17 to 1.1."""

import re
from functools import lru_cache

from archiventory.containers.container import Container
from archiventory.containers.formats.warc.header import BLANK_LINE, Dialect, Header, fields_pattern, number
from archiventory.containers.streams.cursor import Cursor
from identifiers.binary.readable import Cut, Damage

_VERSION = rb"WARC/\d{1,2}\.\d{1,2}[ \t]{0,8}\r?\n"
_START = re.compile(_VERSION)
_LATER_START = re.compile(_VERSION + rb"(?i:WARC-|Content-)")
_INNER_START = re.compile(rb"\n" + _LATER_START.pattern)
_CUT_START = re.compile(rb"(?:W|WA|WAR|WARC(?:/[\d.]{0,5}\r?)?)\Z")
_FIELDS = fields_pattern(
    *("WARC-Type", "Content-Length", "WARC-Target-URI", "WARC-Date", "Content-Type", "WARC-Block-Digest"),
    *("WARC-Payload-Digest", "WARC-Truncated", "WARC-Record-ID"),
    *("WARC-Segment-Number", "WARC-Segment-Origin-ID", "WARC-Segment-Total-Length"),
)
_TYPE_FIELD = re.compile(rb"\nWARC-Type[ \t]*:", re.IGNORECASE)


def _read_header(cursor: Cursor, container: Container) -> Header:
    limit = container.limits.header_bytes
    size = cursor.find_end(BLANK_LINE, limit)
    buffer, at = cursor.buffer, cursor.at
    end = at + size if size else min(at + limit, len(buffer))
    if _LATER_START.search(buffer, at + 1, end) and (other := _last_start(buffer, at, end)) > at:
        cursor.at = other
        raise Damage("a record's header breaks off")
    cursor.at = end
    if not size:
        cursor.search(_LATER_START)
        raise container.header_too_big() if end - at == limit else Cut("a record's header is cut short")
    match = _FIELDS.match(buffer, at, end)
    assert match
    kind, length, *others = match.groups(b"")
    return Header(_type_of(kind), number(length) or 0, *others)


@lru_cache(16)
def _type_of(value: bytes) -> str:
    return value.strip().lower().decode("latin-1")


def _last_start(buffer: bytes, at: int, end: int) -> int:
    """A crawler that was stopped in a header may have gone on with a new record. A URL may end like one, too."""
    last_type = max((match.end() for match in _TYPE_FIELD.finditer(buffer, at, end)), default=at)
    return max((match.start() for match in _LATER_START.finditer(buffer, at, last_type)), default=at)


WARC = Dialect(_START, _LATER_START, _INNER_START, _CUT_START, b"\r\n\r\n", _read_header)
