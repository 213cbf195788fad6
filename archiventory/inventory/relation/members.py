"""Turns rows into one record a member.

Grouping a hundred million rows at once would spill gigabytes. But a member's rows are adjacent, so the rows are cut
into pieces between members, and each piece is grouped in memory into a temporary Parquet file.
"""

import contextlib
import itertools
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from typing import BinaryIO

import duckdb

from archiventory.inventory.relation.row_files import RowFiles
from archiventory.inventory.relation.sql import literal, quoted, read_rows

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

_GUESSED_CONTAINER = r"""coalesce(
    nullif(regexp_extract(identifier, '(?i)^(.*?\.(?:w?arc|zip|wacz|tar|tgz|7z)(?:\.\w{2,4}){0,2})/', 1), ''),
    nullif(regexp_extract(identifier, '^(.*?)/\d{14}/', 1), ''),
    identifier)"""


def create(database: duckdb.DuckDBPyConnection, rows: RowFiles, scratch: str, *, is_saved: bool) -> None:
    """Make the views `entries` and `members`."""
    container = _ledger_container(database) if is_saved else _GUESSED_CONTAINER
    ((threads,),) = database.execute("SELECT current_setting('threads')").fetchall()
    # Each piece gets one thread to itself, which keeps the order of a property's values.
    database.execute("SET threads = 1")
    try:
        paths = _Grouper(database, rows, scratch, container).run(threads)
    except duckdb.InvalidInputException:
        database.execute("SELECT max(COLUMNS(*)) FROM rows")  # Fails as well, and knows the file and the line.
        raise
    finally:
        database.execute(f"SET threads = {threads}")
    if not is_saved and len(paths) > 1 and _has_split_members(database, paths):
        paths = [os.path.join(scratch, "members.parquet")]
        database.execute(_grouping("FROM rows", container, paths[0], 0))
    database.execute(f"CREATE VIEW entries AS FROM {_read(paths)}")
    database.execute((files(__package__) / "members.sql").read_text())


class _Grouper:
    def __init__(self, database: duckdb.DuckDBPyConnection, rows: RowFiles, scratch: str, container: str) -> None:
        self._database, self._scratch, self._container = database, scratch, container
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
                    query = _grouping(rows, self._container, self._paths[number], number)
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


def _grouping(rows: str, container: str, path: str, piece: int) -> str:
    keys = [key.split(".") for key in (*LISTS, *SINGLES)]
    slot = " ".join(f"WHEN property = '{name}' AND tool = '{tool}' THEN {n}" for n, (tool, name) in enumerate(keys, 1))
    slots = itertools.count(1)
    columns = [
        *(f"list(value) FILTER (slot = {next(slots)}) AS {quoted(key)}" for key in LISTS),
        *(f"first(value) FILTER (slot = {next(slots)}) AS {quoted(key)}" for key in SINGLES),
    ]
    return f"""
        COPY (
            SELECT identifier, {container} AS container, {piece << 32}::BIGINT + min(line) AS position,
                (SELECT to_timestamp(floor(any_value(modified)))::TIMESTAMP FROM inputs WHERE name = identifier)
                    AS modified,
                {", ".join(columns)},
                list({{tool: tool, property: property, value: value}}) FILTER (slot = 0) AS other
            FROM (SELECT *, (CASE {slot} ELSE 0 END)::TINYINT AS slot, row_number() OVER () AS line FROM ({rows}))
            GROUP BY identifier ORDER BY position
        ) TO {literal(path)} (FORMAT parquet)"""


def _ledger_container(database: duckdb.DuckDBPyConnection) -> str:
    """An expression for the input that an identifier belongs to. Names of inputs may hold slashes themselves."""
    depths = database.execute("SELECT DISTINCT len(string_split(name, '/')) FROM inputs ORDER BY ALL").fetchall()
    starts = [
        f"regexp_extract(identifier, '^(?:[^/]*/){{{depth - 1}}}[^/]*')"
        if depth > 1
        else "split_part(identifier, '/', 1)"
        for (depth,) in depths
    ]
    if len(starts) < 2:
        return starts[0] if starts else "identifier"
    choices = " ".join(f"WHEN {start} IN (SELECT name FROM inputs) THEN {start}" for start in starts[:-1])
    return f"CASE {choices} ELSE {starts[-1]} END"


def _has_split_members(database: duckdb.DuckDBPyConnection, paths: list[str]) -> bool:
    """True of a file whose lines were reordered, such as one sorted by tool."""
    return (
        database.execute(f"SELECT count(DISTINCT hash(identifier)) < count(*) FROM {_read(paths)}").fetchall()[0][0]
        is True
    )


def _read(paths: list[str]) -> str:
    return f"read_parquet([{', '.join(map(literal, paths))}], hive_partitioning = false)"
