"""One input of a scan."""

import hashlib
import os
from collections.abc import Container, Iterator
from urllib.parse import quote

import msgspec

from archiventory.rows import clean
from archiventory.storage import public_uri

STANDARD_INPUT = "-"


class Source(msgspec.Struct, gc=False):
    name: str
    """The `<container>` of its identifiers."""
    uri: str
    """For opening only: it may hold credentials."""
    size: int | None = None
    modified: float | None = None
    problem: str = ""
    """Why it cannot be read, if that is known already."""
    missing: bool = False
    lacks_only_own_rows: bool = False
    """It is a container, and the inventory has its members already."""
    piped_digest: str = ""
    """For a copy of standard input, which has no path to be known by."""
    is_copy: bool = False
    """It was copied for a cluster, to the name that `copy_name` gives, and so were its neighbours."""

    @property
    def path(self) -> str:
        """The full path as it is shown and stored."""
        return STANDARD_INPUT if self.piped_digest else clean(public_uri(self.uri))

    def neighbour(self, name: str) -> str:
        """The URI of a file in the same folder."""
        if not self.uri.lower().startswith(("http://", "https://")):
            return f"{self.uri.rpartition('/')[0]}/{copy_name(name) if self.is_copy else name}"
        place, mark, query = self.uri.partition("?")
        return f"{place.rpartition('/')[0]}/{quote(name, errors='surrogateescape')}{mark}{query}"


def copy_name(name: str) -> str:
    """One that any store takes."""
    return hashlib.sha256(os.fsencode(name)).hexdigest()


def prefixes(identifier: str) -> Iterator[str]:
    """What stands before each slash, shortest first."""
    slash = identifier.find("/", 1)
    while slash >= 0:
        yield identifier[:slash]
        slash = identifier.find("/", slash + 1)


def container_of(identifier: str, names: Container[str]) -> str:
    """Which of the sources' names an identifier belongs to."""
    return next((prefix for prefix in prefixes(identifier) if prefix in names), identifier)
