"""Turns rows into one record a member.

Grouping a hundred million rows at once would spill gigabytes. But a member's rows are adjacent, so the rows are cut
into pieces between members, and each piece is grouped in memory into a temporary Parquet file.
"""

import contextlib
import itertools
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from typing import BinaryIO

import duckdb

from archiventory.containers.registry import UNREAD_TYPES
from archiventory.inventory.ledger import LedgerEntry
from archiventory.inventory.tables import guesses
from archiventory.inventory.tables.row_files import RowFiles
from archiventory.inventory.tables.sql import literal, quoted, read_parquet, read_rows

PIECE_BYTES = 48 << 20
# DuckDB works on up to 2,048 records of one file at a time. With EXIF or thumbnails that many would not fit in memory.
SMALL_PIECE_BYTES = 6 << 20
_HEAVY_MEMBER_BYTES = 3000

LISTS = ("droid.mime", "droid.puid")
SINGLES = (
    *("tika.mime", "unixfile.mime", "hash.sha1"),
    *(f"record.{name}" for name in ("size", "offset", "length", "date", "url", "status", "declared_mime")),
)
"""With LISTS, what nearly every member has. In `entries` these are columns, and all else is in the list `other`."""

PLACE = ("parent", "key", "key_bytes", "depth", "input", "opened", "url", "harvested")
"""The properties of the tool `container` that say where a member lies. They become columns, not part of `other`."""
_STORED_PLACE = """
    SELECT *, true AS is_placed, stored_parent AS parent,
        coalesce(placed(place, 'input'), stored_parent, identifier) AS container,
        coalesce(placed(place, 'key'), after_parent(identifier, stored_parent)) AS key,
        placed(place, 'key_bytes') AS key_bytes, coalesce(TRY_CAST(placed(place, 'depth') AS INTEGER), 1) AS depth,
        placed(place, 'opened') = 'true' AS opened,
        placed(place, 'url') AS placed_url, TRY_CAST(placed(place, 'harvested') AS TIMESTAMP) AS harvested
    FROM grouped"""


def create(
    database: duckdb.DuckDBPyConnection, rows: RowFiles, scratch: str, ledger: Sequence[LedgerEntry] | None
) -> None:
    """Make the views `entries`, `members` and `files`. A file of rows has no ledger."""
    database.execute((files(__package__) / "macros.sql").read_text())
    database.execute(f"CREATE MACRO is_unread_type(mime) AS mime IN {tuple(sorted(UNREAD_TYPES))}")
    placing = guesses.placing(_STORED_PLACE, ledger) if guesses.are_needed(ledger) else _STORED_PLACE
    ((threads,),) = database.execute("SELECT current_setting('threads')").fetchall()
    # Each piece gets one thread to itself, which keeps the order of a property's values.
    database.execute("SET threads = 1")
    try:
        paths = _Grouper(database, rows, scratch, placing).run(threads)
    except duckdb.InvalidInputException:
        database.execute("SELECT max(COLUMNS(*)) FROM rows")  # Fails as well, and knows the file and the line.
        raise
    finally:
        database.execute(f"SET threads = {threads}")
    if ledger is None and len(paths) > 1 and _has_split_members(database, paths):
        paths = [os.path.join(scratch, "members.parquet")]
        database.execute(_grouping("FROM rows", placing, paths[0], 0))
    if guesses.are_needed(ledger):
        paths = guesses.refine(database, paths)
    database.execute(f"CREATE VIEW entries AS FROM {read_parquet(paths)}")
    names = "SELECT DISTINCT container AS name FROM entries" if ledger is None else "SELECT name FROM inputs"
    database.execute(f"CREATE VIEW input_names AS {names}")
    database.execute((files(__package__) / "members.sql").read_text())


class _Grouper:
    def __init__(self, database: duckdb.DuckDBPyConnection, rows: RowFiles, scratch: str, placing: str) -> None:
        self._database, self._scratch, self._placing = database, scratch, placing
        self._piece_bytes = SMALL_PIECE_BYTES
        self._blocks = rows.blocks(lambda: self._piece_bytes)
        self._paths: list[str] = []
        self._reading, self._stop = threading.Lock(), threading.Event()

    def run(self, threads: int) -> list[str]:
        with contextlib.closing(self._blocks), ThreadPoolExecutor(threads) as pool:
            try:
                list(pool.map(self._work, range(threads)))
            finally:
                self._stop.set()
        return self._paths

    def _work(self, worker: int) -> None:
        piece = os.path.join(self._scratch, f"piece-{worker}")
        try:
            with self._database.cursor() as cursor, open(piece, "wb") as file:
                while not self._stop.is_set():
                    with self._reading:
                        size, has_escapes = self._fill(file)
                        number = len(self._paths)
                        if number and not size:
                            return
                        self._paths.append(os.path.join(self._scratch, f"members-{number}.parquet"))
                    file.truncate()
                    rows = read_rows([piece] if size else [], has_escapes=has_escapes)
                    query = _grouping(rows, self._placing, self._paths[number], number)
                    ((members,),) = cursor.execute(query).fetchall()
                    self._piece_bytes = SMALL_PIECE_BYTES if size > members * _HEAVY_MEMBER_BYTES else PIECE_BYTES
        finally:
            self._stop.set()
            os.unlink(piece)

    def _fill(self, file: BinaryIO) -> tuple[int, bool]:
        """Write the next piece over the last. Gives its size, and whether it has a backslash."""
        file.seek(0)
        has_escapes = False
        for block in itertools.takewhile(len, self._blocks):
            file.write(block)
            has_escapes = has_escapes or b"\\" in block
        return file.tell(), has_escapes


def _grouping(rows: str, placing: str, path: str, piece: int) -> str:
    keys = [key.split(".") for key in (*LISTS, *SINGLES, "container.parent")]
    slot = " ".join(f"WHEN property = '{name}' AND tool = '{tool}' THEN {n}" for n, (tool, name) in enumerate(keys, 1))
    slot += f" WHEN tool = 'container' AND property IN {PLACE} THEN -1"
    slots = itertools.count(1)
    columns = [
        *(f"list(value) FILTER (slot = {next(slots)}) AS {quoted(key)}" for key in LISTS),
        *(f"first(value) FILTER (slot = {next(slots)}) AS {quoted(key)}" for key in (*SINGLES, "stored_parent")),
    ]
    return f"""
        COPY (
            WITH grouped AS NOT MATERIALIZED (
                SELECT identifier, {piece << 32}::BIGINT + min(line) AS position, {", ".join(columns)},
                    list({{property: property, value: value}}) FILTER (slot = -1) AS place,
                    list({{tool: tool, property: property, value: value}}) FILTER (slot = 0) AS other
                FROM (SELECT *, (CASE {slot} ELSE 0 END)::TINYINT AS slot, row_number() OVER () AS line FROM ({rows}))
                GROUP BY identifier)
            SELECT * EXCLUDE (place, stored_parent),
                container IN (SELECT name FROM inputs WHERE missing) AS missing,
                (SELECT to_timestamp(floor(any_value(modified)))::TIMESTAMP FROM inputs WHERE name = identifier)
                    AS modified
            FROM ({placing})
            ORDER BY position
        ) TO {literal(path)} (FORMAT parquet)"""


def _has_split_members(database: duckdb.DuckDBPyConnection, paths: list[str]) -> bool:
    """True of a file whose lines were reordered, such as one sorted by tool."""
    return (
        database.execute(f"SELECT count(DISTINCT hash(identifier)) < count(*) FROM {read_parquet(paths)}").fetchall()[
            0
        ][0]
        is True
    )
