"""Which properties an inventory has, and the SQL that reaches each in the view `typed_entries`."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from archiventory.errors import UsageError
from archiventory.inventory.tables import Inventory
from archiventory.inventory.tables.members import LISTS, SINGLES
from archiventory.inventory.tables.sql import literal, quoted
from archiventory.views.names import bare_name, suggestion

PRONOM_TOOLS = ("droid", "siegfried", "fido")
_IS_MEMBER = "depth IS DISTINCT FROM 0"


class FoundProperty(NamedTuple):
    tool: str
    name: str
    members: int = 0
    values: int = 0
    bytes: int = 0
    example: str = ""

    @property
    def key(self) -> str:
        return f"{self.tool}.{self.name}"

    @property
    def exact_key(self) -> str:
        """Joined by a character that no row holds."""
        return f"{self.tool}\x01{self.name}"

    @property
    def is_column(self) -> bool:
        return self.key in LISTS or self.key in SINGLES

    @property
    def all_values(self) -> str:
        """SQL for a member's list of values, or NULL."""
        if self.key in SINGLES:
            return f"CASE WHEN {quoted(self.key)} IS NOT NULL THEN [{quoted(self.key)}] END"
        return quoted(self.key) if self.is_column else f"values_in(other, {literal(self.tool)}, {literal(self.name)})"

    @property
    def first_value(self) -> str:
        return quoted(self.key) if self.key in SINGLES else f"{self.all_values}[1]"

    def is_named_by(self, name: str) -> bool:
        """`exif`, `exif.GPS`, `GPS`, `exif.GPS.latitude` and `GPS.latitude` all name the last, as does its column."""
        return bare_name(name) == bare_name(self.key) or any(
            f"{text}.".casefold().startswith(f"{name}.".casefold()) for text in (self.key, self.name)
        )


def properties_of(inventory: Inventory) -> list[FoundProperty]:
    """In the order of the stack, and of each tool's names."""
    connection = inventory.connection
    measures = [
        *(
            f"count({key}), sum(len({key})), 0, first({key}[1]) FILTER ({key} IS NOT NULL)"
            for key in map(quoted, LISTS)
        ),
        *(f"count({key}), count({key}), 0, any_value({key})" for key in map(quoted, SINGLES)),
    ]
    (counts,) = connection.execute(f"SELECT {', '.join(measures)} FROM entries WHERE {_IS_MEMBER}").fetchall()
    found = [
        FoundProperty._make([*key.split("."), *counts[4 * number : 4 * number + 4]])
        for number, key in enumerate((*LISTS, *SINGLES))
        if counts[4 * number]
    ]
    others = connection.execute(f"""
        WITH described AS NOT MATERIALIZED (
            SELECT position,
                CASE WHEN {_IS_MEMBER} THEN other ELSE [o FOR o IN other IF o.tool = 'container'] END AS other
            FROM entries WHERE other IS NOT NULL)
        SELECT tool, property, members, values, bytes, example
        FROM (
            SELECT tool, property, count(*) AS values, sum(strlen(value)) AS bytes, arg_min(value, position) AS example
            FROM (SELECT position, unnest(other, recursive := true) FROM described) GROUP BY ALL
        ) JOIN (
            SELECT key[1] AS tool, key[2] AS property, count(*) AS members
            FROM (SELECT unnest(list_distinct([(o.tool, o.property) FOR o IN other])) AS key FROM described)
            GROUP BY ALL
        ) USING (tool, property)""")
    found += map(FoundProperty._make, others.fetchall())
    return in_stack_order(found, inventory)


def in_stack_order(found: Iterable[FoundProperty], inventory: Inventory) -> list[FoundProperty]:
    stack = list(inventory.manifest.tools) if inventory.manifest else ["droid", "tika", "unixfile"]
    return sorted(found, key=lambda p: (stack.index(p.tool) if p.tool in stack else len(stack), p.tool, p.name))


def named(properties: Sequence[FoundProperty], names: Sequence[str], option: str) -> list[FoundProperty]:
    """Those that any of the names picks; all of them if there is no name."""
    for name in names:
        if properties and not any(found.is_named_by(name) for found in properties):
            hint = suggestion(name, [found.key for found in properties]) or "`describe` lists what it has"
            raise UsageError(f"{option}: this inventory has no tool or property {name!r}; {hint}")
    return [found for found in properties if not names or any(map(found.is_named_by, names))]


def having(properties: Sequence[FoundProperty], required: Sequence[str]) -> str:
    """An SQL condition: the member has a value that is not empty for each name."""
    conditions = []
    for name in required:
        picked = named(properties, [name], "--require")
        tests = [f"{found.first_value} <> ''" for found in picked if found.is_column]
        if others := [found for found in picked if not found.is_column]:
            tests.append(f"len([1 FOR o IN other IF o.value <> '' AND {is_one_of(others, 'o.')}]) > 0")
        conditions.append(f"({' OR '.join(tests) or 'false'})")
    return " AND ".join(conditions) or "true"


def is_one_of(properties: Sequence[FoundProperty], owner: str = "") -> str:
    """An SQL condition on a `tool` and a `property`."""
    keys = ", ".join(literal(found.exact_key) for found in properties)
    return f"list_contains([{keys}], {owner}tool || chr(1) || {owner}property)" if properties else "false"


def typing_tools(properties: Sequence[FoundProperty]) -> list[FoundProperty]:
    """The `mime` of each tool that gives one."""
    return [found for found in properties if found.name == "mime"]


def first_hash(properties: Sequence[FoundProperty], algorithms: Sequence[str]) -> FoundProperty | None:
    present = {found.name: found for found in properties if found.tool == "hash"}
    return next((present[name] for name in algorithms if name in present), None)
