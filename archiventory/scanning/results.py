"""What a scan gives: rows in chunks, with their counts, and how each input ended."""

import msgspec

from archiventory.inputs.source import Source


class Tally(msgspec.Struct):
    members: int = 0
    bytes: int = 0
    unknown: int = 0
    """Members that got no type but application/octet-stream."""
    unopened: int = 0
    """Archives of a kind that we do not open."""
    skipped: int = 0
    """Members whose hash was known."""
    revisits: int = 0
    warnings: int = 0
    errors: int = 0
    reading_errors: int = 0
    """Those of the errors that are the container's, not a tool's."""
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

    @property
    def is_container(self) -> bool:
        return self.format not in ("", "file")


class Chunk(msgspec.Struct):
    """Rows of some members of one source. A source's chunks come in order, but may mingle with another's."""

    source: Source
    lines: bytes
    tally: Tally
    position: int
    """Roughly how many bytes of the source have been read."""
    end: End | None = None
    """Set in the source's last chunk."""
