"""What reading an input takes, and what it gives."""

from collections.abc import Callable
from typing import BinaryIO

import msgspec

from archiventory.settings import Limits
from identifiers import Finding, Payload


class Member(msgspec.Struct, gc=False):
    """Something that gets rows under one identifier."""

    identifier: str
    """Cleaned (see rows.clean) and numbered, so unique; not yet escaped."""
    payload: Payload | None = None
    """None where there is nothing to examine: a revisit, an unreadable entry, damage to the container itself."""
    notes: tuple[Finding, ...] = ()
    """Rows of the tool `container`: error, warning, revisit."""
    is_opened: bool = False
    """It is a container, and its own members follow."""


class ReadOptions(msgspec.Struct, frozen=True):
    limits: Limits
    is_document: Callable[[BinaryIO, str], bool]
    """Whether a ZIP with this name matches a PRONOM container signature and so stays shut. False for WACZ."""
    zip_code_page: str = "cp437"
    record_types: frozenset[str] = frozenset()
    """WARC record types that tools asked for besides response, resource and conversion."""
