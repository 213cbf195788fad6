"""Loads members into a table of PostgreSQL, MySQL or SQLite."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql, postgresql, sqlite

from archiventory.console.summary import plural
from archiventory.database import open_database, shown
from archiventory.errors import ArchiventoryError
from archiventory.inventory.tables import Inventory
from archiventory.views.loaders.members import FORMAT_NAME, Loaded, batches, key_for, mark_former_members
from archiventory.views.selection import Selection
from archiventory.views.wide import Column, json_object, plain_columns, wide_table

DEFAULT_TABLE = "members"
FORMAT_VERSION = 2

_PAGE = 5000
_MARK = "\0"
"""Stands for %s while SQLAlchemy doubles each percent sign."""
_TEXT = sa.Text().with_variant(mysql.LONGTEXT(), "mysql")
_TYPES: dict[str, sa.types.TypeEngine[Any]] = {
    "VARCHAR": _TEXT,
    "BIGINT": sa.BigInteger(),
    "BOOLEAN": sa.Boolean(),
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
    Column("parent", "parent"),
    Column("missing", "missing", "BOOLEAN"),
]
_IN_COLUMNS = {"tika.mime", "unixfile.mime", "droid.puid", "hash.sha1"} | {
    f"record.{name}" for name in ("declared_mime", "url", "size", "depth", "status", "date")
}


def load(inventory: Inventory, selection: Selection, url: str, collection: str | None, table_name: str | None) -> str:
    """Gives a closing line."""
    loaded = 0
    with open_database(url) as engine:
        table = _prepare(engine, table_name or DEFAULT_TABLE)
        target = _Table(engine, table)
        key = key_for(inventory, collection, target)
        wide = wide_table(inventory, selection, [], without=_IN_COLUMNS)
        # In the key's order, the database's index grows at one place at a time.
        query = wide.select([*(column.sql for column in (*key.columns, *_COLUMNS)), json_object(wide.columns)])
        upsert = _upsert(engine, table)
        for batch in batches(inventory, f"{query} ORDER BY 1"):
            with engine.begin() as connection:
                connection.exec_driver_sql(upsert, batch)
            loaded += len(batch)
        remarks = key.remark + mark_former_members(inventory, key.collection, target, loaded)
        return f"Loaded {plural(loaded, 'member')} into the table {table.name} of {shown(engine.url)}.{remarks}"


def _prepare(engine: sa.Engine, name: str) -> sa.Table:
    """Make the table, or check that the one that is there is ours."""
    schema = sa.MetaData()
    options: dict[str, Any] = {"mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}
    table = sa.Table(
        name,
        schema,
        sa.Column("id", sa.String(64), primary_key=True),
        sa.Column("collection", _TEXT, nullable=False),
        sa.Column("inventory", sa.String(36)),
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
        if version is not None and version < FORMAT_VERSION:
            _add_columns(connection, table)
            connection.execute(versions.update().where(versions.c.name == name).values(format_version=FORMAT_VERSION))
    return table


def _add_columns(connection: sa.Connection, table: sa.Table) -> None:
    """Those that an earlier format lacked. MySQL commits each at once, so some may be there already."""
    present = {column["name"] for column in sa.inspect(connection).get_columns(table.name)}
    quoted_name = connection.dialect.identifier_preparer.format_table(table)
    for column in table.columns:
        if column.name not in present:
            definition = sa.schema.CreateColumn(column).compile(connection)
            connection.exec_driver_sql(f"ALTER TABLE {quoted_name} ADD COLUMN {definition}", ())


class _Table:
    def __init__(self, engine: sa.Engine, table: sa.Table) -> None:
        self.engine, self.table = engine, table

    def has(self, collection: str, identity: str) -> bool:
        columns = self.table.c
        query = sa.select(columns.id).where(columns.collection == collection, columns.inventory == identity)
        return bool(self._rows(query.limit(1)))

    def count(self, collection: str) -> tuple[int, int]:
        columns = self.table.c
        query = sa.select(sa.func.count(), sa.func.count(columns.inventory)).where(columns.collection == collection)
        ((members, owned),) = self._rows(query)
        return members, members - owned

    def members(self, collection: str) -> Iterator[Loaded]:
        columns = self.table.c
        query = sa.select(*(columns[name] for name in Loaded.__struct_fields__)).where(columns.collection == collection)
        with self.engine.connect() as connection:
            for key, container, identity, missing, *contents in connection.execute(
                query.execution_options(yield_per=_PAGE)
            ):
                yield Loaded(key, container, identity, bool(missing), *contents)

    def mark_missing(self, keys: Sequence[str]) -> None:
        with self.engine.begin() as connection:
            connection.execute(self.table.update().where(self.table.c.id.in_(keys)).values(missing=True))

    def _rows(self, query: Any) -> Sequence[Any]:
        with self.engine.connect() as connection:
            return connection.execute(query).all()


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
