"""Runs a user's SQL."""

import csv
import sys
from types import SimpleNamespace
from typing import Any

from duckdb import (
    BinderException,
    CatalogException,
    DuckDBPyConnection,
    DuckDBPyRelation,
    ParserException,
    StatementType,
)

from archiventory.errors import UsageError
from archiventory.inventory.tables import Inventory
from archiventory.rows import spreadsheet_text
from archiventory.views.spreadsheet import inert
from archiventory.views.terminal import Figure, print_table

ROWS_ON_A_TERMINAL = 1000
_BATCH = 10_000
_NUMBERS = ("int", "integer", "float", "double", "decimal")


def _prepared(connection: DuckDBPyConnection, query: str) -> DuckDBPyRelation | None:
    """The result of the last statement, if it has one."""
    try:
        statements = connection.extract_statements(query)
        if not statements:
            raise UsageError("the query is empty")
        if any(statement.type in (StatementType.LOAD, StatementType.EXTENSION) for statement in statements):
            raise UsageError("a query cannot install or load DuckDB's extensions")
        return connection.sql(query)
    except (ParserException, BinderException, CatalogException) as error:
        raise UsageError(str(error)) from error


def print_result(inventory: Inventory, query: str) -> None:
    connection = inventory.connection_for(query)
    result = _prepared(connection, query)
    if result is None:
        return
    header, is_number = result.columns, [kind.id.endswith(_NUMBERS) for kind in result.types]
    connection.register("_result", result.project(", ".join(f"#{n + 1}::VARCHAR AS c{n}" for n in range(len(header)))))
    if sys.stdout.isatty():
        _print_for_a_person(header, connection.execute("FROM _result").fetchmany(ROWS_ON_A_TERMINAL + 1), is_number)
        return
    cells = ", ".join(f"c{n}" if plain else inert(f"c{n}") for n, plain in enumerate(is_number))
    rows = connection.execute(f"SELECT {cells} FROM _result").fetchmany(_BATCH)
    # Told that lines end in CR LF, the writer quotes a field that holds either. Shell tools want LF alone.
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append))
    writer.writerow(map(spreadsheet_text, header))
    while lines or rows:
        writer.writerows(rows)
        sys.stdout.buffer.write("".join(line[:-2] + "\n" for line in lines).encode())
        lines.clear()
        rows = connection.fetchmany(_BATCH)


def _print_for_a_person(header: list[str], rows: list[tuple[Any, ...]], is_number: list[bool]) -> None:
    shown = [
        [Figure(text) if numeric and text else text for text, numeric in zip(row, is_number, strict=True)]
        for row in rows[:ROWS_ON_A_TERMINAL]
    ]
    print_table(header, shown)
    if len(rows) > len(shown):
        print(f"These are the first {len(shown):,} rows. Pipe or redirect the output to get them all, as CSV.")
