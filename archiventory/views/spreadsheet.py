"""CSV that DuckDB writes, in which no value can run as a formula."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from archiventory.inventory.tables.sql import literal
from archiventory.rows import spreadsheet_text

UNQUOTED = "QUOTE '', ESCAPE ''"
"""For a query that gives whole lines."""


def inert(text: str) -> str:
    """`rows.spreadsheet_text`, as SQL. The first test spares nearly all values the regular expressions."""
    return rf"""CASE WHEN (ascii({text}) BETWEEN 47 AND 57 OR ascii({text}) BETWEEN 65 AND 122) THEN {text}
        WHEN regexp_matches({text}, '^[\s\pZ]*[-=+@\t\r\n]')
            AND NOT regexp_full_match({text}, '[+-]?[0-9]+(\.[0-9]+)?') THEN '''' || {text}
        ELSE {text} END"""


def write_csv(
    connection: DuckDBPyConnection,
    header: Sequence[str],
    cells: Sequence[str],
    source: str,
    path: str,
    *,
    for_excel: bool,
) -> None:
    """`cells` are SQL, and `source` is the query from FROM on. Every value is quoted; NULL is an empty cell."""
    names = [f"c{number}" for number in range(len(cells))]
    texts = ", ".join(f"({cell})::VARCHAR AS {name}" for cell, name in zip(cells, names, strict=True))
    query = f"SELECT {', '.join(map(inert, names))} FROM (SELECT {texts} {source})"
    _copy_table(connection, header, query, path, "FORCE_QUOTE *", for_excel=for_excel)


def write_sparse_csv(
    connection: DuckDBPyConnection, header: Sequence[str], places: str, texts: str, source: str, path: str
) -> None:
    """The same file for Excel, at a cost for each value and not each cell. `places` lists the columns of `texts`."""
    cell = f"""repeat(',', cell[1] - cell[2]) || '"' || replace({inert("cell[3]")}, '"', '""') || '"'"""
    query = f"""
        SELECT array_to_string(
            [{cell} FOR cell IN list_zip(places, list_prepend(0, places), texts, true)], ''
        ) || repeat(',', {len(header) - 1} - places[-1])
        FROM (
            SELECT [pair[1] FOR pair IN pairs] AS places, [pair[2] FOR pair IN pairs] AS texts
            FROM (
                SELECT list_sort([pair FOR pair IN list_zip({places}, {texts}) IF pair[1] >= 0 AND pair[2] IS NOT NULL])
                    AS pairs {source}))"""
    _copy_table(connection, header, query, path, UNQUOTED, for_excel=True)


def _copy_table(
    connection: DuckDBPyConnection, header: Sequence[str], query: str, path: str, options: str, *, for_excel: bool
) -> None:
    # Without the byte order mark, Excel takes UTF-8 for the local code page.
    start, end = ("\ufeff", "\r\n") if for_excel else ("", "\n")
    titles = ",".join(_title(spreadsheet_text(title)) for title in header)
    copy_lines(connection, query, start + titles + end, end, path, options)


def _title(text: str) -> str:
    return text if text.isidentifier() else '"' + text.replace('"', '""') + '"'


def copy_lines(connection: DuckDBPyConnection, query: str, head: str, end: str, path: str, options: str) -> None:
    """Write `head`, then a line for each of the query's rows."""
    ((lines,),) = connection.execute(
        f"COPY ({query}) TO {literal(path)} "
        f"(FORMAT csv, HEADER false, PREFIX {literal(head)}, SUFFIX {literal(end)}, NEW_LINE {literal(end)}, {options})"
    ).fetchall()
    if not lines:
        with open(path, "wb") as file:
            file.write(head.encode())
