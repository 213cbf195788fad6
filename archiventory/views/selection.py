"""What a user chose to export or load."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from archiventory.views.properties import FoundProperty
    from archiventory.views.wide import Column


class Naming(NamedTuple):
    """How the columns of a wide table are named. Another system's schema may also convert some, and add others."""

    is_camel: bool = False
    own_name: Callable[["FoundProperty"], str | None] = lambda _: None
    converted: Callable[[str, str], "Column | None"] = lambda _name, _sql: None
    more_columns: Callable[[Sequence["FoundProperty"]], list["Column"]] = lambda _: []


class Selection(NamedTuple):
    only: tuple[str, ...] = ()
    """Tools, groups of properties or single properties to keep. Empty keeps all."""
    require: tuple[str, ...] = ()
    """A member is kept if it has a value for each of these."""
    wide: bool = False
    names: Naming = Naming()
    prefix: str = ""
