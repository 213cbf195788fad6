"""For the few methods that need Java or a system library."""

from collections.abc import Iterable, Iterator

from archiventory.containers.container import Container
from identifiers import MissingRequirement
from identifiers.binary.readable import Damage


def where_installed(container: Container, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """What this machine lacks costs only the entries that need it, and a later scan tries them again."""
    try:
        yield from chunks
    except MissingRequirement as missing:
        container.allowance.may_pass = True
        raise Damage(f"the data cannot be unpacked here: {missing}") from None
