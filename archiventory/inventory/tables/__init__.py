"""An inventory as DuckDB tables. docs/views.md describes them."""

import contextlib
import os
import re
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from types import TracebackType

import duckdb
import msgspec
from msgspec.structs import asdict

from archiventory.cores import usable_cores
from archiventory.errors import ArchiventoryError, UsageError
from archiventory.inventory import manifest as saved
from archiventory.inventory.folder import MANIFEST, SUCCESS, inside
from archiventory.inventory.ledger import read_ledger
from archiventory.inventory.parts import check_parts
from archiventory.inventory.tables import members, row_files
from archiventory.inventory.tables.sql import create_table, read_rows
from archiventory.rows import clean
from archiventory.storage import is_remote, public_uri
from archiventory.storage.local import local_path
from identifiers import MissingRequirement, Property, downloads, registry
from identifiers.registry import PluginChoiceError

_MOST_THREADS = 8
_MEGABYTES_A_THREAD = 300
_LEAST_MEGABYTES = 1100
_INPUT_COLUMNS = {
    **dict.fromkeys(("name", "path", "format", "state", "part", "part_sha256"), "VARCHAR"),
    **dict.fromkeys(("size", "members", "errors", "part_size", "rows_version"), "BIGINT"),
    "modified": "DOUBLE",
    "missing": "BOOLEAN",
}
_FORMAT_COLUMNS = {**dict.fromkeys(("puid", "name", "version", "mime", "method"), "VARCHAR"), "extensions": "VARCHAR[]"}
_NEEDS_MEMBERS = re.compile(r"\b(members|files|(typed_)?entries|tables|information_schema|duckdb_\w+)\b", re.IGNORECASE)


def open_inventory(uri: str) -> "Inventory":
    """`uri` is a saved inventory, a file of rows, or `-` for standard input."""
    return Inventory(uri)


class Inventory:
    """Holds the tables `rows`, `members`, `files`, `inputs` and `formats`. Close it, or use it in a `with` statement.

    With `only`, the names of some inputs, just their parts are read.
    """

    def __init__(self, uri: str, only: Collection[str] | None = None) -> None:
        self.uri = "standard input" if uri == "-" else public_uri(uri)
        self.scratch = tempfile.mkdtemp(prefix="archiventory-")
        """A private folder that lasts until the inventory is closed."""
        self._database = _connect(self.scratch)
        # A notebook may keep only the connection, or a query's result.
        self._remove_scratch = weakref.finalize(self._database, shutil.rmtree, self.scratch, ignore_errors=True)
        try:
            self._open(uri, only)
        except BaseException:
            self.close()
            raise

    def _open(self, uri: str, only: Collection[str] | None) -> None:
        self.folder = uri if row_files.is_folder(uri) else None
        """None for a file of rows, which also has no manifest or ledger."""
        if self.folder and not row_files.exists(inside(uri, MANIFEST)):
            raise UsageError(f"{self.uri} is not a saved inventory; make one with `archiventory scan INPUT -o FOLDER`")
        self.manifest = saved.read_manifest(uri) if self.folder else None
        self.finished = not self.folder or row_files.exists(inside(uri, SUCCESS))
        self._whole_ledger = read_ledger(uri) if self.folder else []
        self.ledger = [entry for entry in self._whole_ledger if only is None or entry.name in only]
        self._source = uri
        self._files = row_files.RowFiles(self.scratch)

    @cached_property
    def formats(self) -> dict[str, saved.Format]:
        """A file of rows has no table of its own, so it borrows that of the cached signatures, if there are any."""
        if self.folder:
            return saved.read_formats(self.folder)
        from identifiers.pronom.formats import format_table

        try:
            with downloads.cached_only():
                return msgspec.convert(format_table(), dict[str, saved.Format])
        except MissingRequirement:
            return {}

    @cached_property
    def _without_members(self) -> duckdb.DuckDBPyConnection:
        """Not before it is needed, since it downloads a remote inventory."""
        parts = list(dict.fromkeys(part.name for entry in self.ledger for part in entry.parts))
        uris = [inside(self._source, name) for name in parts] if self.folder else [self._source]
        self._files.fetch(uris, is_saved=bool(self.folder))
        if self.manifest:
            copies = dict(zip(parts, self._files.paths, strict=True))
            for name, cause in check_parts(self._source, self._whole_ledger, self.manifest, copies)[1].items():
                raise self.damaged(name, cause)
        self._database.execute(f"CREATE VIEW rows AS {read_rows(self._files.paths)}")
        self.create_table("inputs", self._whole_ledger, _INPUT_COLUMNS)
        formats = [{"puid": puid, **asdict(known)} for puid, known in self.formats.items()]
        self.create_table("formats", formats, _FORMAT_COLUMNS)
        return self._database

    def damaged(self, part: str, cause: str) -> ArchiventoryError:
        return ArchiventoryError(
            f"{inside(self.uri, part)} is damaged: {cause}. Restore it from a copy, or scan again with --resume"
        )

    def declared(self, tools: Collection[str]) -> Mapping[str, Mapping[str, Property]]:
        """The schemas of the stack and of these tools. Format 1 and a file of rows take the installed tools' own."""
        schemas = dict(self.manifest.properties) if self.manifest else {}
        options = self.manifest.own_settings().tool if self.manifest else {}
        for name in dict.fromkeys([*(self.manifest.tools if self.manifest else ()), *tools]):
            if name not in schemas:
                schemas[name] = {}
                with contextlib.suppress(MissingRequirement, PluginChoiceError):
                    schemas[name] |= registry.create(name, registry.locate(name, {}), options.get(name, {})).schema()
        return schemas

    @property
    def identity(self) -> str:
        """Tells it from other inventories of the same name. A file of rows has only its place."""
        if self.manifest:
            return self.manifest.id
        place = self.uri if is_remote(self.uri) else os.path.realpath(local_path(self.uri))
        return str(uuid.uuid5(uuid.NAMESPACE_URL, clean(place)))

    @property
    def collection(self) -> str:
        """The manifest's name, or that of the file without its suffixes. Empty for standard input."""
        if self.manifest:
            return self.manifest.collection
        name = "" if self.uri == "standard input" else os.path.basename(self.uri)
        return re.sub(r"(\.(tsv|txt|tab))?(\.gz)?$", "", name)

    @property
    def notices(self) -> list[str]:
        """What a reader must know about how complete the rows are."""
        gone = sum(entry.is_gone for entry in self.ledger)
        waiting = sum(entry.state == "retry" for entry in self.ledger if not entry.is_gone)
        damaged = sum(entry.state == "damaged" for entry in self.ledger if not entry.is_gone)
        total = f"of {len(self.ledger):,} inputs"
        notices = {
            "the scan is unfinished, so only part of the collection is covered; continue it with scan --resume": (
                not self.finished
            ),
            f"{waiting:,} {total} could not be read to the end, or have not been scanned yet": waiting,
            f"{damaged:,} {total} had reading errors, so members may be missing": damaged,
            f"{gone:,} {total} are missing; their rows are kept, and figures for the collection leave them out": gone,
        }
        return [text for text, applies in notices.items() if applies]

    @cached_property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """The first use reads all rows once, to make `members`."""
        members.create(self._without_members, self._files, self.scratch, self._whole_ledger if self.folder else None)
        return self._database

    def connection_for(self, query: str) -> duckdb.DuckDBPyConnection:
        """The same connection, without the wait for `members` if the query has no use for it."""
        return self.connection if _NEEDS_MEMBERS.search(query) else self._without_members

    def sql(self, query: str, parameters: object = None) -> duckdb.DuckDBPyRelation:
        return self.connection_for(query).sql(query, params=parameters)

    def create_table(self, name: str, records: Sequence[object], columns: dict[str, str]) -> None:
        """A table from dicts or structs. `columns` gives each one's SQL type."""
        create_table(self._database, os.path.join(self.scratch, f"{name}.jsonl"), name, records, columns)

    def close(self) -> None:
        self._database.close()
        self._remove_scratch()

    def __enter__(self) -> "Inventory":
        return self

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        """Turns DuckDB's errors into ours."""
        self.close()
        if isinstance(error, RuntimeError | duckdb.InterruptException) and "interrupt" in str(error).lower():
            raise KeyboardInterrupt from error  # DuckDB swallows the one that the signal raised.
        if isinstance(error, duckdb.Error):
            raise ArchiventoryError(self._files.explain(str(error))) from error


def _connect(scratch: str) -> duckdb.DuckDBPyConnection:
    threads = min(usable_cores(), _MOST_THREADS)
    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "custom_extension_repository": scratch,
            "temp_directory": os.path.join(scratch, "spill"),
            "enable_external_file_cache": False,
            "threads": threads,
            "memory_limit": f"{max(_LEAST_MEGABYTES, threads * _MEGABYTES_A_THREAD)}MB",
        }
    )
    database.execute("SET enable_progress_bar = false; SET GLOBAL TimeZone = 'UTC'")
    return database
