"""One input of a scan."""

from collections.abc import Container, Iterator
from urllib.parse import quote

import msgspec

from archiventory.rows import clean
from archiventory.storage import public_uri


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

    @property
    def path(self) -> str:
        """The full path as it is shown and stored."""
        return clean(public_uri(self.uri))

    def neighbour(self, name: str) -> str:
        """The URI of a file in the same folder."""
        if not self.uri.lower().startswith(("http://", "https://")):
            return f"{self.uri.rpartition('/')[0]}/{name}"
        place, mark, query = self.uri.partition("?")
        return f"{place.rpartition('/')[0]}/{quote(name, errors='surrogateescape')}{mark}{query}"


def prefixes(identifier: str) -> Iterator[str]:
    """What stands before each slash, shortest first."""
    slash = identifier.find("/", 1)
    while slash >= 0:
        yield identifier[:slash]
        slash = identifier.find("/", slash + 1)


def container_of(identifier: str, names: Container[str]) -> str:
    """Which of the sources' names an identifier belongs to."""
    return next((prefix for prefix in prefixes(identifier) if prefix in names), identifier)
