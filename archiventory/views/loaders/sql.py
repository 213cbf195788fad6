"""Loads members into a table of PostgreSQL, MySQL or SQLite."""

import argparse
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql, postgresql, sqlite

from archiventory.cli.view_options import opened, selection_from
from archiventory.console.summary import plural
from archiventory.database import open_database, shown
from archiventory.errors import ArchiventoryError
from archiventory.views.column import Column, plain_columns
from archiventory.views.loaders.members import FORMAT_NAME, batches, key_columns
from archiventory.views.wide import json_object, wide_table

DEFAULT_TABLE = "members"
FORMAT_VERSION = 1

_MARK = "\0"
"""Stands for %s while SQLAlchemy doubles each percent sign."""
_TEXT = sa.Text().with_variant(mysql.LONGTEXT(), "mysql")
_TYPES: dict[str, sa.types.TypeEngine[Any]] = {
    "VARCHAR": _TEXT,
    "BIGINT": sa.BigInteger(),
    "TIMESTAMP": sa.DateTime(),
    "JSON": _TEXT.with_variant(postgresql.JSONB(), "postgresql"),
}
_COLUMNS = [
    *plain_columns("identifier", "container", "kind", "name", "extension", "mime"),
    Column("puid", "puids[1]"),
    Column("puids", "array_to_string(puids, ' ')"),
    FORMAT_NAME,
    Column("droid_mime", '"droid.mime"[1]'),
    Column("tika_mime", '"tika.mime"'),
    Column("unixfile_mime", '"unixfile.mime"'),
    Column("declared_mime", '"record.declared_mime"'),
    Column("url", "url"),
    Column("sha1", '"hash.sha1"'),
    *(Column(name, name, "BIGINT") for name in ("size", "depth", "status", "year")),
    Column("date", "CASE WHEN year(date) BETWEEN 1 AND 9999 THEN date::VARCHAR END", "TIMESTAMP"),
]
_IN_COLUMNS = {"tika.mime", "unixfile.mime", "droid.puid", "hash.sha1"} | {
    f"record.{name}" for name in ("declared_mime", "url", "size", "depth", "status", "date")
}


def load(args: argparse.Namespace) -> str:
    loaded = 0
    with opened(args.inventory) as inventory:
        keys = key_columns(inventory, args.collection)
        with open_database(args.url) as engine:
            table = _prepare(engine, args.table or DEFAULT_TABLE)
            wide = wide_table(inventory, selection_from(args), [], without=_IN_COLUMNS)
            # In the key's order, the database's index grows at one place at a time.
            query = wide.select([*(column.sql for column in (*keys, *_COLUMNS)), json_object(wide.columns)])
            upsert = _upsert(engine, table)
            for batch in batches(inventory, f"{query} ORDER BY 1"):
                with engine.begin() as connection:
                    connection.exec_driver_sql(upsert, batch)
                loaded += len(batch)
            return f"Loaded {plural(loaded, 'member')} into the table {table.name} of {shown(engine.url)}."


def _prepare(engine: sa.Engine, name: str) -> sa.Table:
    """Make the table, or check that the one that is there is ours."""
    schema = sa.MetaData()
    options: dict[str, Any] = {"mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}
    table = sa.Table(
        name,
        schema,
        sa.Column("id", sa.String(64), primary_key=True),
        sa.Column("collection", _TEXT, nullable=False),
        *(sa.Column(column.name, _TYPES[column.type]) for column in _COLUMNS),
        sa.Column("properties", _TYPES["JSON"]),
        **options,
    )
    versions = sa.Table(
        "archiventory_tables",
        schema,
        sa.Column("name", sa.String(128), primary_key=True),
        sa.Column("format_version", sa.Integer, nullable=False),
        **options,
    )
    with engine.begin() as connection:
        exists = sa.inspect(connection).has_table
        version = None
        if exists(versions.name):
            version = connection.scalar(sa.select(versions.c.format_version).where(versions.c.name == name))
        if version is None and exists(name):
            raise ArchiventoryError(f"the table {name} was not made by archiventory; name another with --table")
        if version is not None and version > FORMAT_VERSION:
            raise ArchiventoryError(f"the table {name} has format version {version}; upgrade archiventory to load it")
        if version is None:
            versions.create(connection, checkfirst=True)
            connection.execute(versions.insert().values(name=name, format_version=FORMAT_VERSION))
        table.create(connection, checkfirst=True)
    return table


def _upsert(engine: sa.Engine, table: sa.Table) -> str:
    """In the driver's own words, so that DuckDB's tuples go to it untouched."""
    mark = sa.literal_column("?" if engine.dialect.name == "sqlite" else _MARK, _TEXT)
    values, updated = dict.fromkeys(table.c.keys(), mark), table.c.keys()[2:]
    statement: sa.Insert
    if engine.dialect.name == "mysql":
        row = mysql.insert(table).values(values)
        statement = row.on_duplicate_key_update({name: row.inserted[name] for name in updated})
    else:
        insert = (sqlite if engine.dialect.name == "sqlite" else postgresql).insert(table).values(values)
        statement = insert.on_conflict_do_update(
            index_elements=["id"],
            set_={name: insert.excluded[name] for name in updated},
            where=sa.or_(*(table.c[name].is_distinct_from(insert.excluded[name]) for name in updated)),
        )
    return str(statement.inline().compile(engine)).replace(_MARK, "%s")
