"""Pieces of DuckDB's SQL."""

from collections.abc import Sequence

import duckdb
import msgspec

from archiventory.rows import Row

LONGEST_LINE = 8 << 20
HEADER = tuple(field.capitalize() for field in Row._fields)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def read_parquet(paths: Sequence[str]) -> str:
    return f"read_parquet([{', '.join(map(literal, paths))}], hive_partitioning = false)"


def read_rows(paths: Sequence[str], *, has_escapes: bool = True) -> str:
    """A query for the rows of these files, with exact values. A spreadsheet's empty rows are passed over."""
    if not paths:
        return f"SELECT {', '.join(f'NULL::VARCHAR AS {field}' for field in Row._fields)} WHERE false"
    fields = ", ".join(f"{_unescaped(field) if has_escapes else field} AS {field}" for field in Row._fields)
    # No field can hold a raw line feed, so with that as the mark of NULL an empty field stays an empty string.
    return f"""
        SELECT {fields} FROM read_csv(
            [{", ".join(map(literal, paths))}], columns = {dict.fromkeys(Row._fields, "VARCHAR")},
            delim = '\t', quote = '', escape = '', nullstr = '\n', header = false, auto_detect = false,
            hive_partitioning = false, max_line_size = {LONGEST_LINE}, buffer_size = {2 * LONGEST_LINE})
        WHERE identifier <> '' OR value <> ''"""


def _unescaped(field: str) -> str:
    text = rf"replace({field}, '\\', chr(1))"  # Rows hold no control characters, so chr(1) is free to stand in.
    for escape, character in ((r"'\t'", "chr(9)"), (r"'\n'", "chr(10)"), (r"'\r'", "chr(13)"), ("chr(1)", r"'\'")):
        text = f"replace({text}, {escape}, {character})"
    return rf"CASE WHEN contains({field}, '\') THEN {text} ELSE {field} END"


def create_table(
    database: duckdb.DuckDBPyConnection, path: str, name: str, records: Sequence[object], columns: dict[str, str]
) -> None:
    """Through a file at `path`, which is far quicker than parameters."""
    with open(path, "wb") as file:
        file.write(msgspec.json.Encoder().encode_lines(records))
    database.execute(
        f"CREATE OR REPLACE TABLE {name} AS "
        f"FROM read_json({literal(path)}, format = 'newline_delimited', columns = {columns})"
    )
