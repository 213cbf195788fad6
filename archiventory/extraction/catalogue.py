"""The record of what was extracted. docs/harvesting.md describes the format."""

import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy
from sqlalchemy import BigInteger, Column, DateTime, Integer, String, Table, Text, select
from sqlalchemy.dialects.mysql import LONGTEXT
from sqlalchemy.exc import DBAPIError

from archiventory.database import shown
from archiventory.errors import ArchiventoryError

FORMAT_VERSION = 1

Record = Mapping[str, Any]

_SETUP_ATTEMPTS = 5
_TEXT = Text().with_variant(LONGTEXT(), "mysql")
_SCHEMA = sqlalchemy.MetaData()


def _table(name: str, *columns: Column[Any]) -> Table:
    return Table(name, _SCHEMA, *columns, mysql_charset="utf8mb4", mysql_collate="utf8mb4_bin", mysql_engine="InnoDB")


_FORMAT = _table("extracted_format", Column("version", Integer, primary_key=True, autoincrement=False))
_FILES = _table(
    "extracted_files",
    Column("sha256", String(64), primary_key=True),
    Column("uuid", String(36), nullable=False, unique=True),
    Column("path", String(255), nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("mime", _TEXT, nullable=False),
    Column("puid", _TEXT, nullable=False),
    Column("identifier", _TEXT, nullable=False),
    Column("url", _TEXT),
    Column("stored_at", DateTime, nullable=False),
)
_SIGHTINGS = _table(
    "extracted_sightings",
    Column("id", String(64), primary_key=True),
    Column("sha256", String(64), nullable=False, index=True),
    Column("input", _TEXT, nullable=False),
    Column("identifier", _TEXT, nullable=False),
    Column("url", _TEXT),
    Column("date", _TEXT),
    Column("truncated", _TEXT),
    Column("seen_at", DateTime, nullable=False),
)


class Catalogue:
    def __init__(self, engine: sqlalchemy.Engine) -> None:
        self._engine = engine
        # Two first runs may both find a table missing. The one that loses the race looks again.
        for _ in range(_SETUP_ATTEMPTS):
            with contextlib.suppress(DBAPIError):
                self._set_up()
                return
        self._set_up()

    def _set_up(self) -> None:
        _FORMAT.create(self._engine, checkfirst=True)
        with self._engine.begin() as connection:
            version = connection.scalar(select(sqlalchemy.func.max(_FORMAT.c.version)))
            if version is None:
                connection.execute(_FORMAT.insert(), {"version": FORMAT_VERSION})
            elif version > FORMAT_VERSION:
                where = shown(self._engine.url)
                raise ArchiventoryError(f"the catalogue {where} has format version {version}; upgrade archiventory")
        _SCHEMA.create_all(self._engine)

    @contextlib.contextmanager
    def locked(self) -> Iterator["Entries"]:
        """A transaction, during which every other run waits."""
        with self._engine.begin() as connection:
            connection.execute(_FORMAT.update().values(version=_FORMAT.c.version))
            yield Entries(connection)


class Entries:
    def __init__(self, connection: sqlalchemy.Connection) -> None:
        self._connection = connection

    def paths(self, hashes: Collection[str]) -> dict[str, str]:
        """Of those that are catalogued."""
        query = select(_FILES.c.sha256, _FILES.c.path).where(_FILES.c.sha256.in_(hashes))
        return {row.sha256: row.path for row in self._connection.execute(query)}

    def add(self, files: Sequence[Record], sightings: Mapping[str, Record]) -> None:
        """The files must be new. Sightings, given by id, may be known already."""
        known = set(self._connection.scalars(select(_SIGHTINGS.c.id).where(_SIGHTINGS.c.id.in_(sightings.keys()))))
        new = [{"id": key, **sighting} for key, sighting in sightings.items() if key not in known]
        for table, records in ((_FILES, files), (_SIGHTINGS, new)):
            if records:
                self._connection.execute(table.insert(), records)
