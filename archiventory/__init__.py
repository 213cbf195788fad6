"""Members in, rows out: identify every file inside ZIP, ARC and WARC containers."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from archiventory.api import identify, open, scan
    from archiventory.errors import ArchiventoryError
    from archiventory.rows import Row
    from archiventory.settings import Settings

__version__ = "0.1.0"
__all__ = ["ArchiventoryError", "Row", "Settings", "identify", "open", "scan"]

_HOMES = {"ArchiventoryError": "errors", "Row": "rows", "Settings": "settings"}


def __getattr__(name: str) -> object:
    # On demand, because every command and every worker imports this file.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)
