"""One row a member, one typed column a property."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from archiventory.inventory.relation import Inventory
from archiventory.inventory.relation.members import SINGLES
from archiventory.inventory.relation.sql import literal, quoted
from archiventory.views import digger
from archiventory.views.column import Column
from archiventory.views.properties import PRONOM_TOOLS, Property, having, named, properties_of
from archiventory.views.selection import Selection

# Types are declared, not guessed, so that two inventories give the same schema and a hash of digits stays text.
_TYPES = {
    **dict.fromkeys(("record.size", "record.offset", "record.length", "record.depth", "record.status"), "BIGINT"),
    **dict.fromkeys(("record.date", "exif.taken", "document.created", "document.modified"), "TIMESTAMP"),
    **dict.fromkeys(("droid.extension_mismatch", "droid.empty", "document.encrypted"), "BOOLEAN"),
    **dict.fromkeys(("exif.GPS.latitude", "exif.GPS.longitude"), "DOUBLE"),
    "document.pages": "BIGINT",
}
_ALWAYS_LISTS = re.compile(rf"({'|'.join(PRONOM_TOOLS)})\.(mime|puid)|[^.]*\.(error|warning)|labels\..*")
_BANDS = 62
"""A photo has no tag in most runs of columns. The bits of `bands` tell which runs need no search."""
_WORD = re.compile(r"[^\W_]+")


class Wide(NamedTuple):
    columns: list[Column]
    source: str
    """SQL from FROM on. It has the columns of `typed_entries`."""
    properties: list[Property]
    """Those that were kept."""

    def select(self, expressions: Iterable[str]) -> str:
        return f"SELECT {', '.join(expressions)} {self.source}"


def wide_table(
    inventory: Inventory, selection: Selection, leading: Sequence[Column], without: Container[str] = ()
) -> Wide:
    """`without` names properties that the caller has columns of its own for."""
    present = properties_of(inventory)
    kept = [found for found in named(present, selection.only, "--only") if found.key not in without]
    listed = [found for found in kept if not found.is_column]
    slots = {found: number for number, found in enumerate(listed)}
    # With thousands of EXIF tags, finding each by its number is many times quicker than by its name.
    keys = ", ".join(literal(key) for key in [*(found.exact_key for found in listed), ""])
    source = f"""FROM (
        SELECT *, [enum_code(TRY_CAST(o.tool || chr(1) || o.property AS ENUM({keys}))) FOR o IN other] AS slots,
            [o.value FOR o IN other] AS texts,
            list_bit_or([1::BIGINT << (slot::BIGINT * {_BANDS} // {len(listed) + 1}) FOR slot IN slots]) AS bands
        FROM typed_entries WHERE kind <> 'input' AND {having(present, selection.require)})"""
    columns = [_column(found, slots.get(found), len(listed), selection.names) for found in kept]
    if selection.names == "digger":
        columns += digger.derived_columns(kept)
    columns = [column._replace(name=selection.prefix + column.name) for column in columns]
    return Wide(_distinctly_named([*leading, *columns]), source, kept)


def _column(found: Property, slot: int | None, slots: int, names: str) -> Column:
    first, every = found.first_value, found.all_values
    if slot is not None:
        in_band = f"CASE WHEN bands & {1 << (slot * _BANDS // (slots + 1))} <> 0"
        first = f"{in_band} THEN texts[list_position(slots, {slot})] END"
        every = f"{in_band} AND list_contains(slots, {slot}) THEN {every} END"
    name = digger.name_of(found) if names == "digger" else None
    if name and (converted := digger.converted(name, first)):
        return converted
    name = name or _name(found, is_camel=names == "camel")
    sql_type = _TYPES.get(found.key)
    if sql_type == "TIMESTAMP":
        # A direct cast would drop an offset such as +02:00 instead of applying it. Those of `record` have none.
        in_utc = f"TRY_CAST({first} AS TIMESTAMPTZ)::TIMESTAMP"
        return Column(name, f"TRY_CAST({first} AS TIMESTAMP)" if found.tool == "record" else in_utc, sql_type, first)
    if sql_type:
        return Column(name, f"TRY_CAST({first} AS {sql_type})", sql_type)
    if found.key not in SINGLES and (found.values > found.members or _ALWAYS_LISTS.fullmatch(found.key)):
        return Column(name, every, "VARCHAR[]")
    return Column(name, first, slot=slot)


def _name(found: Property, *, is_camel: bool) -> str:
    words: list[str] = _WORD.findall(found.key.lower()) or ["property"]
    return words[0] + "".join(map(str.capitalize, words[1:])) if is_camel else "_".join(words)


def _distinctly_named(columns: Iterable[Column]) -> list[Column]:
    """Names that differ only in punctuation or case get _2, _3."""
    distinct: dict[str, Column] = {}
    for column in columns:
        name, repeat = column.name, 1
        while name.casefold() in distinct:
            repeat += 1
            name = f"{column.name}_{repeat}"
        distinct[name.casefold()] = column._replace(name=name)
    return list(distinct.values())


def json_object(columns: Sequence[Column]) -> str:
    """SQL for a JSON object of the columns that are not NULL."""
    # A photo has few of a collection's thousands of tags, so those are taken from its own list, not column by column.
    sparse = {column.slot: literal(column.name) for column in columns if column.slot is not None}
    parts = ["'{}'"]
    if dense := [f"{quoted(column.name)} := {column.for_text}" for column in columns if column.slot is None]:
        parts.append(f"to_json(struct_pack({', '.join(dense)}))")
    if sparse:
        pairs = f"[pair FOR pair IN list_zip({by_slot(sparse)}, texts) IF pair[1] IS NOT NULL]"
        parts.append(f"coalesce(to_json(map_from_entries({pairs})), '{{}}')")
    return f"json_merge_patch({', '.join(parts)})" if parts[1:] else parts[0]


def by_slot(constants: Mapping[int, str]) -> str:
    """SQL for a list that has, for each of `texts`, the constant of its slot or NULL."""
    table = ", ".join(constants.get(slot, "NULL") for slot in range(max(constants) + 1))
    return f"list_select([{table}], [coalesce(slot::BIGINT + 1, 0) FOR slot IN coalesce(slots, [])])"
