"""What the loaders of an inventory's members share."""

import os
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Protocol

import msgspec
from tqdm import tqdm

from archiventory.console.summary import plural
from archiventory.errors import UsageError
from archiventory.inventory.tables import Inventory
from archiventory.inventory.tables.sql import literal
from archiventory.rows import clean
from archiventory.storage.local import STILL_BEING_WRITTEN
from archiventory.views.wide import Column

FORMAT_NAME = Column("format_name", "(SELECT formats.name FROM formats WHERE formats.puid = puids[1])")

_BATCH_MEMBERS = 5000
_BATCH_CHARACTERS = 8 << 20
_FETCH = 250
_MARKED_AT_ONCE = 500


class Loaded(msgspec.Struct, gc=False):
    """A member as the target has it."""

    id: str
    container: str | None
    inventory: str | None
    """None if it came from a release that stored no identity."""
    missing: bool
    size: int | None
    sha1: str | None
    mime: str | None


class Target(Protocol):
    """A table or a core."""

    def has(self, collection: str, identity: str) -> bool:
        """Whether this inventory was loaded under that name."""

    def count(self, collection: str) -> tuple[int, int]:
        """How many members have that name, and how many of those have no identity."""

    def members(self, collection: str) -> Iterator[Loaded]: ...

    def mark_missing(self, keys: Sequence[str]) -> None: ...


class Key(NamedTuple):
    collection: str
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
    remark = (
        f" Another inventory has the name {name} there, so this one is {chosen}; --collection names it otherwise,"
        f" and --collection {name} would replace the other's members."
    )
    columns = {"id": _id(chosen), "collection": literal(chosen), "inventory": literal(inventory.identity)}
    return Key(chosen, [Column(*column) for column in columns.items()], remark * (chosen != name))


def mark_former_members(inventory: Inventory, collection: str, target: Target, loaded: int) -> str:
    """After a load: those that this inventory once gave and no longer has become missing. Gives a remark."""
    if not (inventory.folder and inventory.finished) or target.count(collection)[0] == loaded:
        return ""
    _fetch(inventory, collection, target)
    result = inventory.connection.execute(f"""
        SELECT id FROM loaded ANTI JOIN (SELECT {_id(collection)} AS id FROM members) USING (id)
        WHERE NOT missing AND (inventory = {literal(inventory.identity)} OR (inventory IS NULL AND container IN (
            SELECT name || {literal(STILL_BEING_WRITTEN)} FROM inputs EXCEPT SELECT name FROM inputs)))""")
    marked = 0
    while rows := result.fetchmany(_MARKED_AT_ONCE):
        target.mark_missing([key for (key,) in rows])
        marked += len(rows)
    return f" Marked as missing {plural(marked, 'member')} that the inventory no longer has." if marked else ""


def _id(collection: str) -> str:
    return f"sha256({literal(collection)} || chr(1) || identifier)"


def _fetch(inventory: Inventory, collection: str, target: Target) -> None:
    """Makes the table `loaded`."""
    path = os.path.join(inventory.scratch, "loaded.jsonl")
    with open(path, "wb") as file:
        file.writelines(msgspec.json.encode(member) + b"\n" for member in target.members(collection))
    types = dict.fromkeys(Loaded.__struct_fields__, "VARCHAR") | {"missing": "BOOLEAN", "size": "BIGINT"}
    inventory.connection.execute(
        f"CREATE OR REPLACE TABLE loaded AS FROM read_ndjson({literal(path)}, columns = {types})"
    )


def _free_name(inventory: Inventory, name: str, target: Target) -> str:
    other = f"{name}-{inventory.identity[:8]}"
    for used in (name, other):
        if target.has(used, inventory.identity):
            return used
    members, unowned = target.count(name)
    if not unowned:
        return other if members else name
    _fetch(inventory, name, target)
    ((ours, shared, same, shares_inputs),) = inventory.connection.execute(f"""
        SELECT count(*), count(id),
            count(id) FILTER (inventory IS NULL AND coalesce(
                loaded.sha1 = members.sha1, loaded.size = members.size, loaded.mime IS NOT DISTINCT FROM members.mime)),
            EXISTS (FROM loaded WHERE inventory IS NULL AND container IN (
                SELECT unnest([name, name || {literal(STILL_BEING_WRITTEN)}]) FROM inputs))
        FROM members LEFT JOIN loaded ON id = {_id(name)}""").fetchall()
    if not _predates_identities(inventory):
        return name if same == ours == unowned else other
    # The table may lack members, after --require or a later scan, or have more, as a load removes none.
    if 0 < same == shared and same in (ours, unowned):
        return name
    if 2 * same > min(ours, unowned) or (shares_inputs and _was_resumed(inventory)):
        raise UsageError(
            f"nothing was loaded: an earlier release loaded {plural(unowned, 'member')} as {name}, and this inventory "
            f"has {same:,} of them unchanged, so it may be the same one or a namesake. Give --collection {name} to "
            f"replace them, or --collection {other} to keep both"
        )
    return other


def _predates_identities(inventory: Inventory) -> bool:
    """Whether the release that stored none could have loaded it. That release had no setting `keep_shut`."""
    return not inventory.manifest or "keep_shut" not in inventory.manifest.settings


def _was_resumed(inventory: Inventory) -> bool:
    """Whether it has rows that are later than its first scan."""
    if not inventory.manifest:
        return False
    begun = datetime.fromisoformat(inventory.manifest.created).timestamp() + 1
    return any(entry.rows_version > 1 or (entry.modified or 0) > begun for entry in inventory.ledger)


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
