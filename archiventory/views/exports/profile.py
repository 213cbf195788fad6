"""Nanite's format profile: a line for each combination of the server's type, the tools' types and the year."""

from archiventory.inventory.tables import Inventory
from archiventory.rows import escape
from archiventory.views.properties import having, properties_of, typing_tools
from archiventory.views.selection import Selection

_NO_TYPE = "application/x-unknown"


def write(inventory: Inventory, selection: Selection, path: str) -> None:
    present = properties_of(inventory)
    types = {"SERVER": 'lower("record.declared_mime")'}
    types |= {found.tool.upper(): f"array_to_string({found.all_values}, ', ')" for found in typing_tools(present)}
    result = inventory.connection.execute(f"""
        SELECT {", ".join(f"coalesce(nullif({sql}, ''), '{_NO_TYPE}')" for sql in types.values())}, year, count(*)
        FROM typed_entries WHERE is_examined(kind) AND NOT missing AND {having(present, selection.require)}
        GROUP BY ALL ORDER BY ALL""")
    with open(path, "w", encoding="utf-8", newline="") as file:
        while lines := result.fetchmany(10_000):
            for *mimes, year, count in lines:
                fields = (escape(f'{label}:"{mime}"') for label, mime in zip(types, mimes, strict=True))
                print(*fields, year or "unknown", count, sep="\t", file=file)
