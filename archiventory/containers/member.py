"""What reading an input gives: members, and notes of trouble."""

from datetime import datetime, timedelta
from functools import lru_cache

import msgspec

from identifiers import Finding, Payload


class Member(msgspec.Struct, gc=False):
    """Something that gets rows under one identifier. A format gives the first four fields, and `Reading` the rest."""

    key: str
    """Its exact name in its container. Bytes that cannot be decoded are surrogate escapes."""
    payload: Payload | None = None
    """None where there is nothing to examine: a revisit, an unreadable entry, damage to the container itself."""
    notes: tuple[Finding, ...] = ()
    """Rows of the tool `container`: error, warning, revisit."""
    is_checked_later: bool = False
    """The checksum that covers its bytes comes further on in its container, as in a compressed tar."""
    identifier: str = ""
    """Cleaned (see rows.clean) and numbered, so unique; not yet escaped."""
    parent: str = ""
    """The identifier of its container. Empty for an input, and for the trouble of a container that is a member."""
    depth: int = 1
    """One more than its parent's. An input that is nothing but a container has 0."""
    opened: bool | None = None
    """For a container, whether its members were read."""
    url: str = ""
    """For a capture, the address. A format that holds captures gives this and the next."""
    harvested: str = ""
    """When it, or the capture that it lies in, was made."""


def error(where: int | str, cause: object) -> Finding:
    return "error", f"{cause}, at byte {where}"


def warning(where: int | str, cause: object) -> Finding:
    return "warning", f"{cause}, at byte {where}"


@lru_cache(256)
def utc_date(seconds: int) -> str:
    """ISO 8601; empty for a time outside the years 1 to 9999."""
    try:
        return f"{(datetime(1970, 1, 1) + timedelta(seconds=seconds)).isoformat()}Z"
    except OverflowError:
        return ""
