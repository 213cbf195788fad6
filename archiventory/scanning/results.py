"""What a scan gives: its action's output in chunks, with counts, and how each input ended."""

from typing import Generic, TypeVar

import msgspec

from archiventory.inputs.source import Source

Output = TypeVar("Output")
"""What an action makes of some members. For the stack of tools it is their rows, as lines."""


class Tally(msgspec.Struct):
    members: int = 0
    bytes: int = 0
    unknown: int = 0
    """Members that got no type but application/octet-stream."""
    unopened: int = 0
    """Archives that stayed shut."""
    skipped: int = 0
    """Members whose hash was known."""
    revisits: int = 0
    warnings: int = 0
    errors: int = 0
    reading_errors: int = 0
    """Those of the errors that are the container's, not a tool's."""
    changed: int = 0
    """Files that changed while the tools were at work on them."""
    types: dict[str, int] = {}
    """Members by the first MIME type that a tool gave them."""

    def add(self, other: "Tally") -> None:
        for field in COUNTS:
            setattr(self, field, getattr(self, field) + getattr(other, field))
        for mime, members in other.types.items():
            self.types[mime] = self.types.get(mime, 0) + members


COUNTS = tuple(field for field in Tally.__struct_fields__ if field != "types")


class End(msgspec.Struct):
    format: str
    """As in the ledger."""
    retry: bool = False
    """The input could not be reached, or read to its end, for a reason that may pass."""
    is_locked: bool = False
    """Something in it needs a password that was not given."""
    volumes: list[str] = []
    """The names of the files beside it that were read with it."""

    @property
    def is_container(self) -> bool:
        return self.format not in ("", "file")


class Chunk(msgspec.Struct, Generic[Output]):
    """The output for some members of one source. A source's chunks come in order, but may mingle with another's."""

    source: Source
    output: Output
    tally: Tally
    position: int
    """Roughly how many bytes of the source have been read."""
    end: End | None = None
    """Set in the source's last chunk."""
