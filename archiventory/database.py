"""Connects to the SQL database that a user names by URL. No message holds its password."""

import contextlib
from collections.abc import Iterator
from urllib.parse import quote

import sqlalchemy
from sqlalchemy.exc import ArgumentError, DBAPIError, NoSuchModuleError, SQLAlchemyError

from archiventory.errors import ArchiventoryError, UsageError

_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
}
_FORMS = "postgresql://USER:PASSWORD@HOST/DATABASE, mysql://USER:PASSWORD@HOST/DATABASE or sqlite:///FILE"
_CONNECT_SECONDS = 20
_SQLITE_BUSY_SECONDS = 120


@contextlib.contextmanager
def open_database(text: str | sqlalchemy.URL) -> Iterator[sqlalchemy.Engine]:
    """An engine that has connected once. A database's failure inside the `with` becomes an ArchiventoryError.

    Its `dialect.name` is postgresql, mysql (for MariaDB too) or sqlite.
    """
    url = _parse(text)
    backend = url.get_backend_name()
    waits = {"timeout": _SQLITE_BUSY_SECONDS} if backend == "sqlite" else {"connect_timeout": _CONNECT_SECONDS}
    try:
        engine = sqlalchemy.create_engine(
            url, hide_parameters=True, connect_args={key: wait for key, wait in waits.items() if key not in url.query}
        )
    except ImportError as error:
        raise ArchiventoryError(f"{error.name} is not installed; install archiventory's extra [{backend}]") from error
    except (NoSuchModuleError, ArgumentError) as error:
        raise UsageError(f"cannot use {shown(url)}; give {_FORMS}") from error
    try:
        try:
            engine.connect().close()
        except TypeError as error:  # A driver's answer to an option that it does not know.
            raise UsageError(f"cannot use {shown(url)}: {error}") from None
        yield engine
    except (SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
        cause = " ".join(str(error.orig if isinstance(error, DBAPIError) else error).split())
        raise ArchiventoryError(f"{shown(url)}: {_without_passwords(cause, url)}") from None
    finally:
        engine.dispose()


def shown(url: sqlalchemy.URL) -> str:
    """The URL without user, password or options."""
    return sqlalchemy.URL.create(
        url.get_backend_name(), None, None, url.host, url.port, url.database
    ).render_as_string()


def _parse(text: str | sqlalchemy.URL) -> sqlalchemy.URL:
    try:
        url = sqlalchemy.make_url(text)
    except (ArgumentError, ValueError):
        raise UsageError(f"that is no database URL; give {_FORMS}") from None
    url = url.set(drivername=_DRIVERS.get(url.drivername, url.drivername.replace("mariadb+", "mysql+")))
    if url.get_backend_name() not in ("postgresql", "mysql", "sqlite"):
        raise UsageError(f"{url.get_backend_name()}:// is not supported; give {_FORMS}")
    if url.get_backend_name() == "sqlite":
        if url.database in (None, "", ":memory:"):
            raise UsageError("name the SQLite file: sqlite:///relative.db or sqlite:////absolute/path.db")
    elif "@" in f"{url.host}{url.database}":
        # The rest of the password has been taken for the host, which messages show.
        raise UsageError(f"write @ in a database password as {quote('@')}")
    return url


def _without_passwords(message: str, url: sqlalchemy.URL) -> str:
    for password in filter(None, (url.password, *url.normalized_query.get("password", ()))):
        message = message.replace(password, "***")
    return message
