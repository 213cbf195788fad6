"""What the loaders of an inventory's members share."""

from collections.abc import Iterator
from typing import Any

from tqdm import tqdm

from archiventory.errors import UsageError
from archiventory.inventory.relation import Inventory
from archiventory.inventory.relation.sql import literal
from archiventory.rows import clean
from archiventory.views.column import Column

FORMAT_NAME = Column("format_name", "(SELECT formats.name FROM formats WHERE formats.puid = puids[1])")

_BATCH_MEMBERS = 5000
_BATCH_CHARACTERS = 8 << 20
_FETCH = 250


def key_columns(inventory: Inventory, collection: str | None) -> list[Column]:
    """`id` is a digest, since an identifier can be longer than any database's key."""
    collection = clean(collection or inventory.collection)
    if not collection:
        raise UsageError("rows from standard input have no collection name; give --collection NAME")
    name = literal(collection)
    return [Column("id", f"sha256({name} || chr(1) || identifier)"), Column("collection", name)]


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
