"""Runs a user's SQL."""

import csv
import sys

from duckdb import BinderException, CatalogException, DuckDBPyRelation, ParserException, StatementType

from archiventory.errors import UsageError
from archiventory.inventory.relation import Inventory
from archiventory.views.spreadsheet import inert
from archiventory.views.terminal import Figure, print_table

ROWS_ON_A_TERMINAL = 1000
_BATCH = 10_000
_NUMBERS = ("int", "integer", "float", "double", "decimal")


def run_query(inventory: Inventory, query: str) -> DuckDBPyRelation | None:
    """The result of the last statement, if it has one."""
    connection = inventory.connection_for(query)
    try:
        statements = connection.extract_statements(query)
        if not statements:
            raise UsageError("the query is empty")
        if any(statement.type in (StatementType.LOAD, StatementType.EXTENSION) for statement in statements):
            raise UsageError("a query cannot install or load DuckDB's extensions")
        return connection.sql(query)
    except (ParserException, BinderException, CatalogException) as error:
        raise UsageError(str(error)) from error


def print_result(result: DuckDBPyRelation) -> None:
    is_number = [kind.id.endswith(_NUMBERS) for kind in result.types]
    texts = result.project(", ".join(f"#{n}::VARCHAR AS c{n}" for n in range(1, len(is_number) + 1)))
    if sys.stdout.isatty():
        _print_for_a_person(result.columns, texts, is_number)
        return
    texts = texts.project(", ".join(f"c{n}" if plain else inert(f"c{n}") for n, plain in enumerate(is_number, 1)))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    rows = texts.fetchmany(_BATCH)
    writer.writerow(result.columns)
    while rows:
        writer.writerows(rows)
        rows = texts.fetchmany(_BATCH)


def _print_for_a_person(header: list[str], texts: DuckDBPyRelation, is_number: list[bool]) -> None:
    rows = texts.fetchmany(ROWS_ON_A_TERMINAL + 1)
    shown = [
        [Figure(text) if numeric and text else text for text, numeric in zip(row, is_number, strict=True)]
        for row in rows[:ROWS_ON_A_TERMINAL]
    ]
    print_table(header, shown)
    if len(rows) > len(shown):
        print(f"These are the first {len(shown):,} rows. Pipe or redirect the output to get them all, as CSV.")
