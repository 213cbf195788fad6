"""What the loaders of an inventory's members share."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from tqdm import tqdm

from archiventory.errors import UsageError
from archiventory.inventory.tables import Inventory
from archiventory.inventory.tables.sql import literal
from archiventory.rows import clean
from archiventory.views.wide import Column

FORMAT_NAME = Column("format_name", "(SELECT formats.name FROM formats WHERE formats.puid = puids[1])")

_BATCH_MEMBERS = 5000
_BATCH_CHARACTERS = 8 << 20
_FETCH = 250
_SAMPLE = 900


class Target(Protocol):
    """A table or a core, as it is before a load."""

    def has(self, collection: str, identity: str) -> bool:
        """Whether this inventory was loaded under that name."""

    def count(self, collection: str) -> tuple[int, int]:
        """How many members have that name, and how many of those came from a release that stored no identity."""

    def contents(self, keys: Sequence[str]) -> Mapping[str, Sequence[object]]:
        """The size, SHA-1 and type of those members that it has and that have no identity."""


class Key(NamedTuple):
    columns: list[Column]
    """`id`, `collection` and `inventory`. The first is a digest, as an identifier can be too long for any key."""
    remark: str


def key_for(inventory: Inventory, given: str | None, target: Target) -> Key:
    """A name that a person chose may be meant to replace. A folder's name is often just `inventory`."""
    name = clean(given or inventory.collection)
    if not name:
        raise UsageError("rows from standard input have no collection name; give --collection NAME")
    chosen = name
    if not (given or (inventory.manifest and inventory.manifest.settings.get("collection"))):
        chosen = _free_name(inventory, name, target)
    remark = f" Another inventory has the name {name} there, so this one is {chosen}; --collection names it otherwise."
    columns = {"id": _id(chosen), "collection": literal(chosen), "inventory": literal(inventory.identity)}
    return Key([Column(*column) for column in columns.items()], remark * (chosen != name))


def _id(collection: str) -> str:
    return f"sha256({literal(collection)} || chr(1) || identifier)"


def _free_name(inventory: Inventory, name: str, target: Target) -> str:
    other = f"{name}-{inventory.identity[:8]}"
    for used in (name, other):
        if target.has(used, inventory.identity):
            return used
    members, unowned = target.count(name)
    return name if not members or (unowned and _was_loaded(inventory, name, target, unowned)) else other


def _was_loaded(inventory: Inventory, name: str, target: Target, unowned: int) -> bool:
    """Whether the members that an earlier release loaded under this name are this inventory's, by their contents."""
    sample = inventory.connection.execute(
        f"SELECT {_id(name)}, size, sha1, mime FROM members LIMIT {_SAMPLE}"
    ).fetchall()
    loaded = target.contents([key for key, *_ in sample])
    same = sum(_agree(loaded[key], contents) for key, *contents in sample if key in loaded)
    return same > 0 and 2 * same >= max(len(loaded), min(len(sample), unowned))


def _agree(loaded: Sequence[object], now: Sequence[object]) -> bool:
    size, sha1, mime = zip(loaded, now, strict=True)
    pairs = [pair for pair in (size, sha1) if None not in pair] or [mime]
    return all(then == value for then, value in pairs)


def batches(inventory: Inventory, query: str) -> Iterator[list[tuple[Any, ...]]]:
    """The query's rows. The last column is JSON, and large ones make a batch shorter."""
    result = inventory.connection.execute(query)
    with tqdm(unit=" members", disable=None, leave=False, delay=2) as progress:
        while True:
            batch, characters = list[tuple[Any, ...]](), 0
            while len(batch) < _BATCH_MEMBERS and characters < _BATCH_CHARACTERS and (rows := result.fetchmany(_FETCH)):
                batch += rows
                characters += sum(len(row[-1]) for row in rows)
            if not batch:
                return
            yield batch
            progress.update(len(batch))
