"""One row a member, one typed column a property."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from archiventory.inventory.tables import Inventory
from archiventory.inventory.tables.sql import literal, quoted
from archiventory.views.properties import FoundProperty, having, in_stack_order, named, properties_of
from archiventory.views.selection import Naming, Selection
from identifiers.tool import ANY_OTHER, Property

LIST_SEPARATOR = "|"
_SQL_TYPES = {"text": "VARCHAR", "integer": "BIGINT", "number": "DOUBLE", "boolean": "BOOLEAN", "date": "TIMESTAMP"}
_TROUBLE = {"error": Property("something was lost", repeats=True), "warning": Property("odd", repeats=True)}
_OF_CONTAINERS = {"known": Property("the hash that was known"), "revisit": Property("a revisit's digest")}
_BANDS = 62
"""A photo has no tag in most runs of columns. The bits of `bands` tell which runs need no search."""
_LATITUDE, _LONGITUDE = FoundProperty("exif", "GPS.latitude"), FoundProperty("exif", "GPS.longitude")
_WORD = re.compile(r"[^\W_]+")


class Column(NamedTuple):
    name: str
    sql: str
    type: str = "VARCHAR"
    as_written: str = ""
    """SQL for a date as its row has it, which tells whether its time zone is known."""
    slot: int | None = None
    """Set if the value is simply the text that has this number in the list `slots`."""

    @property
    def for_text(self) -> str:
        """SQL for the value in CSV or JSON, where dates are ISO 8601."""
        if self.type == "TIMESTAMP[]" and self.as_written:
            return self.as_written
        if self.type == "TIMESTAMP":
            return self.as_written or f"strftime({self.sql}, '%Y-%m-%dT%H:%M:%SZ')"
        return self.sql


def plain_columns(*names: str) -> list[Column]:
    return [Column(name, name) for name in names]


class Wide(NamedTuple):
    columns: list[Column]
    source: str
    """SQL from FROM on. It has the columns of `typed_entries`."""
    properties: list[FoundProperty]
    """Those that were kept."""

    def select(self, expressions: Iterable[str]) -> str:
        return f"SELECT {', '.join(expressions)} {self.source}"


def wide_table(
    inventory: Inventory, selection: Selection, leading: Sequence[Column], without: Container[str] = ()
) -> Wide:
    """`without` names properties that the caller has columns of its own for."""
    found_in_rows = {found.key: found for found in properties_of(inventory)}
    schemas = {
        "container": _OF_CONTAINERS,
        **inventory.declared({found.tool for found in found_in_rows.values()} - {"container"}),
    }
    schemas = {tool: {**_TROUBLE, **schema} for tool, schema in schemas.items()}
    # What is declared has its column whether or not it occurs, so that two inventories give the same table.
    declared = (FoundProperty(tool, name) for tool, schema in schemas.items() for name in schema if name != ANY_OTHER)
    present = in_stack_order(({found.key: found for found in declared} | found_in_rows).values(), inventory)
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
    columns = [
        _column(found, _declaration(found, schemas), slots.get(found), len(listed), selection.names) for found in kept
    ]
    columns += selection.names.more_columns(kept)
    columns = [column._replace(name=selection.prefix + column.name) for column in columns]
    return Wide(_distinctly_named([*leading, *columns]), source, kept)


def _declaration(found: FoundProperty, schemas: Mapping[str, Mapping[str, Property]]) -> Property:
    """What a tool leaves undeclared goes by the data."""
    schema = schemas.get(found.tool, _TROUBLE)
    return schema.get(found.name) or schema.get(ANY_OTHER) or Property("", repeats=found.values > found.members)


def _column(found: FoundProperty, declared: Property, slot: int | None, slots: int, names: Naming) -> Column:
    first, every = found.first_value, found.all_values
    if slot is not None:
        in_band = f"CASE WHEN bands & {1 << (slot * _BANDS // (slots + 1))} <> 0"
        first = f"{in_band} THEN texts[list_position(slots, {slot})] END"
        every = f"{in_band} AND list_contains(slots, {slot}) THEN {every} END"
    name = names.own_name(found)
    if name and (converted := names.converted(name, first)):
        return converted
    name = name or _name(found, is_camel=names.is_camel)
    sql_type = _SQL_TYPES[declared.type]
    is_date = declared.type == "date"
    if declared.repeats:
        typed = every if sql_type == "VARCHAR" else f"[{_cast('given', sql_type, found)} FOR given IN {every}]"
        return Column(name, typed, f"{sql_type}[]", every if is_date else "")
    if sql_type != "VARCHAR":
        return Column(name, _cast(first, sql_type, found), sql_type, first if is_date else "")
    if found.values > found.members:  # Such as a tag that a photo has twice.
        return Column(name, f"array_to_string({every}, '{LIST_SEPARATOR}')")
    return Column(name, first, slot=slot)


def _cast(text: str, sql_type: str, found: FoundProperty) -> str:
    # A direct cast would drop an offset such as +02:00 instead of applying it. The dates of `record` have none.
    if sql_type == "TIMESTAMP" and found.tool != "record":
        return f"TRY_CAST({text} AS TIMESTAMPTZ)::TIMESTAMP"
    return f"TRY_CAST({text} AS {sql_type})"


def _name(found: FoundProperty, *, is_camel: bool) -> str:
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


def location_column(name: str, kept: Sequence[FoundProperty]) -> list[Column]:
    """`latitude,longitude`, as Solr takes a point, if both were kept."""
    if not {_LATITUDE.key, _LONGITUDE.key} <= {found.key for found in kept}:
        return []
    latitude, longitude = _LATITUDE.first_value, _LONGITUDE.first_value
    on_earth = f"abs(TRY_CAST({latitude} AS DOUBLE)) <= 90 AND abs(TRY_CAST({longitude} AS DOUBLE)) <= 180"
    return [Column(name, f"CASE WHEN {on_earth} THEN {latitude} || ',' || {longitude} END")]
