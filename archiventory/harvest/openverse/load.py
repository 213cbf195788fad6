"""Loads Openverse's image TSV into PostgreSQL, by Openverse's rules for cleaning and merging."""

import contextlib
import io
import sys
from typing import BinaryIO, cast

from archiventory.errors import UsageError
from archiventory.harvest.openverse.tsv import COLUMNS, REQUIRED, TsvReader, looks_like_tsv
from archiventory.storage import StorageError, public_uri, store_for

_SNIFFED_BYTES = 1 << 16
_NAMES = ", ".join(COLUMNS)
_MERGES = {
    "meta_data": """coalesce(
        jsonb_strip_nulls(kept.meta_data) || jsonb_strip_nulls(excluded.meta_data),
        excluded.meta_data, kept.meta_data)""",
    "tags": """coalesce(
        (SELECT jsonb_agg(DISTINCT tag) FROM jsonb_array_elements(kept.tags || excluded.tags) AS tag),
        excluded.tags, kept.tags)""",
}
_KEEP_LAST = """DELETE FROM incoming WHERE line IN (
    SELECT line
    FROM (SELECT line, row_number() OVER (PARTITION BY {key} ORDER BY line DESC) AS age FROM incoming) AS aged
    WHERE age > 1)"""
# Without a provider a row has no key, and would be added again by every load.
_CLEANING = {
    "lacking a required column": f"DELETE FROM incoming WHERE num_nulls(provider, {', '.join(REQUIRED)}) > 0",
    "with a repeated foreign identifier": _KEEP_LAST.format(key="provider, foreign_identifier"),
    "whose URL belongs to another image": """DELETE FROM incoming USING {table} AS kept WHERE kept.url = incoming.url
        AND (kept.provider, kept.foreign_identifier)
            IS DISTINCT FROM (incoming.provider, incoming.foreign_identifier)""",
    "with a repeated URL": _KEEP_LAST.format(key="url"),
}


def is_image_tsv(uri: str) -> bool:
    if uri == "-":
        return not sys.stdin.isatty() and looks_like_tsv(cast(io.BufferedReader, sys.stdin.buffer).peek())
    try:
        with store_for(uri).open(uri) as stream:
            return looks_like_tsv(stream.read(_SNIFFED_BYTES))
    except StorageError:
        return False


def load(uri: str, url: str, table_name: str | None) -> tuple[list[str], str]:
    """Gives a message for each malformed row, and a closing line."""
    from archiventory.database import open_database, shown

    if not url.lower().startswith("postgres"):
        raise UsageError("an Openverse TSV is loaded into PostgreSQL; give a postgresql:// URL")
    name = table_name or "image"
    with open_database(url) as engine, engine.begin() as connection, _opened(uri) as stream:
        from psycopg.sql import Identifier

        cursor = connection.connection.cursor()
        table = Identifier(*name.split(".", 1)).as_string()
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [f"archiventory {name}"])
        if cursor.execute("SELECT to_regclass(%s)", [table]).fetchone() == (None,):
            cursor.execute(_creation(table))
        columns = ", ".join(f"{column} {kind}" for column, kind in COLUMNS.items())
        cursor.execute(f"CREATE TEMP TABLE incoming (line bigint, {columns}) ON COMMIT DROP")
        reader = TsvReader(public_uri(uri))
        with cursor.copy(f"COPY incoming (line, {_NAMES}) FROM STDIN") as copy:
            for record in reader.records(stream):
                copy.write_row(record)
        cursor.execute("ANALYZE incoming")
        dropped = {cause: cursor.execute(query.format(table=table)).rowcount for cause, query in _CLEANING.items()}
        loaded = cursor.execute(_upsert(table)).rowcount
    dropped["malformed"] = len(reader.malformed)
    causes = ", ".join(f"{count:,} {cause}" for cause, count in dropped.items() if count)
    closing = f"Loaded {loaded:,} images into {name} in {shown(engine.url)}." + (
        f" Left out: {causes}." if causes else ""
    )
    return reader.malformed, closing


def _opened(uri: str) -> contextlib.AbstractContextManager[BinaryIO]:
    try:
        return contextlib.nullcontext(sys.stdin.buffer) if uri == "-" else store_for(uri).open(uri)
    except StorageError as error:
        raise UsageError(f"cannot read {public_uri(uri)}: {error}") from error


def _creation(table: str) -> str:
    columns = ", ".join(f"{name} {kind}{' NOT NULL' * (name in ('url', 'license'))}" for name, kind in COLUMNS.items())
    # A hash index, since a B-tree refuses the longest URLs that the column takes.
    return f"""
        CREATE TABLE {table} (
            identifier uuid PRIMARY KEY DEFAULT gen_random_uuid(),
            created_on timestamptz NOT NULL, updated_on timestamptz NOT NULL, {columns},
            last_synced_with_source timestamptz, removed_from_source boolean NOT NULL, EXCLUDE USING hash (url WITH =));
        CREATE UNIQUE INDEX ON {table} (provider, md5(foreign_identifier))"""


def _upsert(table: str) -> str:
    merged = ", ".join(f"{name} = {_MERGES.get(name, f'coalesce(excluded.{name}, kept.{name})')}" for name in COLUMNS)
    return f"""
        INSERT INTO {table} AS kept ({_NAMES}, created_on, updated_on, last_synced_with_source, removed_from_source)
        SELECT {_NAMES}, now(), now(), now(), false FROM incoming
        ON CONFLICT (provider, md5(foreign_identifier)) DO UPDATE SET {merged},
            updated_on = now(), last_synced_with_source = now(), removed_from_source = false"""
