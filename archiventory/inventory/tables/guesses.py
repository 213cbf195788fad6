"""Where members lie, for rows that do not say: those of format 1, and those from standard output.

This is the one place where a view takes an identifier apart.
"""

import re
from collections.abc import Sequence

import duckdb

from archiventory.containers.registry import UNREAD_TYPES, installed_formats
from archiventory.inventory.ledger import LedgerEntry
from archiventory.inventory.tables.sql import literal, read_parquet

_CAPTURE = r"(?s)/(\d{14})/([A-Za-z][A-Za-z0-9+.-]+:.*?)(?:#\d+)?$"
_REPEAT = r"#([2-9]|[1-9]\d+)$"


def are_needed(ledger: Sequence[LedgerEntry] | None) -> bool:
    return ledger is None or any(entry.part and entry.rows_version == 1 for entry in ledger)


def placing(stored: str, ledger: Sequence[LedgerEntry] | None) -> str:
    """The query `stored`, with a first guess for each entry that has no place: that it lies directly in its input."""
    return f"""
        SELECT * EXCLUDE (input, is_stored, level, capture) REPLACE (
            is_stored AS is_placed, input AS container,
            CASE WHEN is_stored THEN parent ELSE nullif(input, identifier) END AS parent,
            CASE WHEN is_stored THEN key ELSE after_parent(identifier, nullif(input, identifier)) END AS key,
            CASE WHEN is_stored THEN depth ELSE level END AS depth,
            coalesce(placed_url, CASE WHEN "record.size" IS NULL THEN nullif(capture.url, '') END) AS placed_url,
            coalesce(harvested, try_strptime(capture.time, '%Y%m%d%H%M%S')) AS harvested)
        FROM (
            SELECT *, CASE WHEN NOT is_stored AND "record.url" IS NULL AND coalesce(level > 1, true)
                THEN regexp_extract(identifier[length(input) + 1:], '{_CAPTURE}', ['time', 'url']) END AS capture
            FROM (
                SELECT *, stored_parent IS NOT NULL OR place IS NOT NULL AS is_stored,
                    CASE WHEN is_stored THEN container ELSE {_input_of(ledger)} END AS input,
                    coalesce(
                        TRY_CAST(values_in(other, 'record', 'depth')[1] AS INTEGER),
                        CASE WHEN "record.size" IS NOT NULL THEN 1 END
                    ) AS level
                FROM ({stored})))"""


def _input_of(ledger: Sequence[LedgerEntry] | None) -> str:
    """An expression for the input that an identifier belongs to. Names of inputs may hold slashes themselves."""
    if ledger is None:
        return rf"""coalesce(
            nullif(regexp_extract(identifier, '(?i)^(.*?{_suffixes()}(?:\.\w{{2,4}}){{0,2}})/', 1), ''),
            nullif(regexp_extract(identifier, '^(.*?)/\d{{14}}/', 1), ''),
            identifier)"""
    steps = sorted({entry.name.count("/") for entry in ledger if entry.format != "file" or entry.members > 1})
    starts = [
        f"array_to_string(string_split(identifier, '/')[:{count + 1}], '/')"
        if count
        else "split_part(identifier, '/', 1)"
        for count in steps
    ]
    if len(starts) < 2 and all(entry.name.count("/") in steps for entry in ledger):
        return starts[0] if starts else "identifier"
    choices = " ".join(f"WHEN {start} IN (SELECT name FROM inputs) THEN {start}" for start in ["identifier", *starts])
    return f"CASE {choices} ELSE identifier END"


def _suffixes() -> str:
    return f"(?:{'|'.join(re.escape(suffix) for format in installed_formats() for suffix in format.suffixes)})"


def refine(database: duckdb.DuckDBPyConnection, paths: Sequence[str]) -> list[str]:
    """Find the nested members' parents and the repeats' keys. Gives the pieces, with copies for those that change."""
    types = [*UNREAD_TYPES, *(mime for format in installed_formats() for mime in format.types)]
    database.execute(rf"""
        CREATE VIEW unplaced AS FROM {read_parquet(paths)} WHERE NOT is_placed;

        CREATE MACRO joined_starts(steps, first) AS
            [array_to_string(steps[:last], '/') FOR last IN range(first, len(steps))];
        CREATE MACRO prefixes_of(identifier, input) AS
            joined_starts(string_split(identifier, '/'), len(string_split(input, '/')) + 1);

        CREATE TABLE guessed_parents AS
        SELECT child.position, arg_max(holder.identifier, length(holder.identifier)) AS parent
        FROM (
            SELECT position, depth, unnest(prefixes_of(identifier, container)) AS prefix FROM unplaced WHERE depth > 1
        ) AS child
        JOIN unplaced AS holder ON holder.identifier = prefix AND holder.depth = child.depth - 1
        GROUP BY ALL;

        -- Without the rows of `record`, a parent is known by its type or its name.
        CREATE TABLE likely_holders AS
        SELECT identifier, container FROM unplaced
        WHERE identifier <> container AND (
            identifier IN (SELECT parent FROM guessed_parents)
            OR list_has_any([{", ".join(map(literal, types))}], ["droid.mime"[1], "tika.mime", "unixfile.mime"])
            OR regexp_matches(identifier, '(?i){_suffixes()}(\.\w{{2,4}})?$'));

        INSERT INTO guessed_parents
        SELECT position, arg_max(prefix, length(prefix))
        FROM (
            SELECT position, unnest(prefixes_of(identifier, container)) AS prefix FROM unplaced
            WHERE depth IS NULL AND container IN (SELECT container FROM likely_holders))
        WHERE prefix IN (SELECT identifier FROM likely_holders) GROUP BY ALL;

        -- Format 1 gave the entries of a self-extracting program the depth of the program.
        CREATE TABLE programs AS SELECT name FROM inputs WHERE rows_version = 1 AND format = 'file' AND members > 1;

        CREATE TABLE guessed_repeats AS
        SELECT position FROM unplaced
        WHERE identifier <> container AND regexp_matches(identifier, '{_REPEAT}')
            AND regexp_replace(identifier, '{_REPEAT}', '') IN (SELECT identifier FROM unplaced)""")
    changed = database.execute("""
        SELECT DISTINCT position >> 32 FROM unplaced
        WHERE position IN (SELECT position FROM guessed_parents UNION ALL FROM guessed_repeats)
            OR identifier IN (SELECT parent FROM guessed_parents) OR container IN (FROM programs)""").fetchall()
    refined = list(paths)
    for (piece,) in changed:
        refined[piece] += ".refined"
        database.execute(f"""
            COPY (
                SELECT entry.* REPLACE (
                    coalesce(found.parent, entry.parent) AS parent,
                    regexp_replace(
                        coalesce(after_parent(identifier, found.parent), key), '{_REPEAT}',
                        CASE WHEN position IN (FROM guessed_repeats) THEN '' ELSE '\\0' END
                    ) AS key,
                    depth + (NOT is_placed AND identifier <> container AND container IN (FROM programs))::INTEGER
                        AS depth,
                    CASE WHEN identifier IN (SELECT parent FROM guessed_parents UNION ALL FROM programs) THEN true
                        ELSE opened END AS opened)
                FROM {read_parquet([paths[piece]])} AS entry LEFT JOIN guessed_parents AS found USING (position)
                ORDER BY position
            ) TO {literal(refined[piece])} (FORMAT parquet)""")
    database.execute("DROP VIEW unplaced")
    return refined
