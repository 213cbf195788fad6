"""Places that hold files, one module a URI scheme."""

import pkgutil
import re
from functools import cache

from archiventory.storage.store import FileInfo, NotFound, Outage, StorageError, Store

__all__ = ["FileInfo", "NotFound", "Outage", "StorageError", "Store", "is_remote", "store_for"]

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
_STORES = {"file": "local:LocalStore"}


def _scheme(uri: str) -> str:
    match = _SCHEME.match(uri)
    return match[1].lower() if match else "file"


def is_remote(uri: str) -> bool:
    return _scheme(uri) != "file"


def store_for(uri: str) -> Store:
    return _store(_scheme(uri))


@cache
def _store(scheme: str) -> Store:
    if scheme not in _STORES:
        raise StorageError(f"{scheme}:// is not supported; use one of {', '.join(f'{s}://' for s in _STORES)}")
    store: Store = pkgutil.resolve_name(f"{__name__}.{_STORES[scheme]}")()
    return store
