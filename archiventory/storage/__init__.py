"""Places that hold files, one module a URI scheme."""

import pkgutil
from functools import cache

from archiventory.storage.store import CHANGED, FileInfo, NotFound, Outage, StorageError, Store
from archiventory.storage.uris import public_uri, scheme_of

__all__ = ["CHANGED", "FileInfo", "NotFound", "Outage", "StorageError", "Store", "is_remote", "public_uri", "store_for"]

_STORES = {
    "file": "local:LocalStore",
    **dict.fromkeys(("hdfs", "webhdfs", "viewfs"), "hdfs:HdfsStore"),
    **dict.fromkeys(("s3", "s3a"), "s3:S3Store"),
    **dict.fromkeys(("http", "https"), "web:WebStore"),
}


def is_remote(uri: str) -> bool:
    return scheme_of(uri) != "file"


def store_for(uri: str) -> Store:
    return _store(scheme_of(uri))


@cache
def _store(scheme: str) -> Store:
    if scheme not in _STORES:
        raise StorageError(f"{scheme}:// is not supported; use one of {', '.join(f'{s}://' for s in _STORES)}")
    store: Store = pkgutil.resolve_name(f"{__name__}.{_STORES[scheme]}")()
    return store
