"""What a user chose to export or load."""

from typing import NamedTuple


class Selection(NamedTuple):
    only: tuple[str, ...] = ()
    """Tools, groups of properties or single properties to keep. Empty keeps all."""
    require: tuple[str, ...] = ()
    """A member is kept if it has a value for each of these."""
    wide: bool = False
    names: str = "snake"
    """snake, camel or digger."""
    prefix: str = ""
