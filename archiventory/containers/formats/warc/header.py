"""What a record's header says, in either dialect."""

import re
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from archiventory.containers.container import Container
from archiventory.containers.streams.cursor import Cursor

BLANK_LINE = re.compile(rb"\n\r{0,2}\n")


class Header(msgspec.Struct, gc=False):
    """Values are as they stand in the file, with any space around them."""

    type: str
    length: int
    url: bytes
    date: bytes
    content_type: bytes
    block_digest: bytes = b""
    payload_digest: bytes = b""
    truncated: bytes = b""
    record_id: bytes = b""
    segment_number: bytes = b""
    segment_origin: bytes = b""
    segments_length: bytes = b""


class Dialect(NamedTuple):
    start: re.Pattern[bytes]
    """Matches where a record starts."""
    later_start: re.Pattern[bytes]
    """Finds a record among other bytes."""
    inner_start: re.Pattern[bytes]
    """Tells quickly whether a record may start after a line break."""
    cut_start: re.Pattern[bytes]
    """Matches the first line of a record, where the bytes end inside it."""
    trailer: bytes
    read_header: Callable[[Cursor, Container], Header]
    """Always moves on, also when it raises Damage."""


def fields_pattern(*names: str) -> re.Pattern[bytes]:
    """Matches a first line and the fields under it, with a group for the last value of each name.

    One match is several times as fast as a loop over the lines. It cannot fail, so it never backtracks.
    """
    fields = "|".join(rf"(?i:{name})[ \t]*+:(.*+(?:\n[ \t].*)*)" for name in names)
    return re.compile(rf".*+(?:\n(?:{fields}|.*+))*".encode())


def number(value: bytes) -> int | None:
    value = value.strip()
    return int(value) if value.isdigit() and len(value) < 32 else None


def text(value: bytes) -> str:
    return value.strip().decode(errors="surrogateescape")
