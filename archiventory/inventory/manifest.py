"""What an inventory says of itself: its identity, and all that decided its rows."""

import hashlib
import os
import re
import time
import uuid
from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from archiventory import __version__
from archiventory.errors import ArchiventoryError
from archiventory.inventory.folder import FORMATS, MANIFEST, read_json, write
from archiventory.inventory.ledger import read_ledger
from archiventory.rows import clean
from archiventory.scanning.plan import Plan, Versions
from archiventory.settings import Settings, flattened
from archiventory.storage import public_uri
from identifiers import Property

FORMAT_VERSION = 2
HIDDEN = "(hidden)"

_SECRET = re.compile(r"password|secret|token$|credential|api_?key", re.IGNORECASE)
FORMAT_1_CONTAINERS = ("7z", "arc", "tar", "warc", "zip")


class Manifest(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    id: str = ""
    """No other inventory has it. It is also the salt of the digests of URLs."""
    collection: str
    created: str
    """ISO 8601, UTC."""
    archiventory: str
    settings: dict[str, Any]
    withheld: list[str] = []
    """The settings that are not stored whole, since they may hold secrets: `tool.tika.server`."""
    tools: dict[str, dict[str, str]]
    """The stack in order, each with its engine and signature versions."""
    containers: dict[str, dict[str, str]] = {}
    """The formats that are opened, each with its reader's versions."""
    documents: dict[str, str] = {}
    """The PRONOM release that keeps documents shut."""
    properties: dict[str, dict[str, Property]] = {}
    """What each tool declares."""

    @property
    def versions(self) -> Versions:
        return Versions(self.tools, self.containers, self.documents)

    def own_settings(self) -> Settings:
        """Those that it was made with, less the withheld ones."""
        kept = _without(self.settings, set(self.withheld)) | {"tools": list(self.tools), "output": {}}
        try:
            return msgspec.convert(kept, Settings)
        except msgspec.ValidationError as error:
            raise ArchiventoryError(f"{MANIFEST} is damaged: {error}") from error


def new_manifest(folder: str, plan: Plan, versions: Versions) -> Manifest:
    settings = msgspec.to_builtins(plan.settings)
    return Manifest(
        id=str(uuid.uuid4()),
        collection=plan.settings.collection or clean(os.path.basename(os.path.abspath(public_uri(folder)))),
        created=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        archiventory=__version__,
        settings=public(settings),
        withheld=[name for name, value in leaves(settings) if _is_secret(name, value)],
        tools=public(versions.tools),
        containers=public(versions.containers),
        documents=versions.documents,
        properties={name: dict(plan.create_tool(name).schema()) for name in plan.tools},
    )


def public(value: Any) -> Any:
    """The value as JSON will give it back, without the secrets that URLs and plug-ins' options may hold."""
    if isinstance(value, dict):
        return {key: HIDDEN if _SECRET.search(key) else public(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [public(item) for item in value]
    return clean(public_uri(value)) if isinstance(value, str) else value


def leaves(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each setting's dotted name and value."""
    return flattened(table, _SECRET.search)


def _is_secret(name: str, value: Any) -> bool:
    is_option = name.startswith(("tool.", "container."))
    plain = {name.rpartition(".")[2]: list(value) if isinstance(value, tuple) else value}
    return is_option and bool(public(plain) != plain)


def _without(table: dict[str, Any], names: set[str], prefix: str = "") -> dict[str, Any]:
    return {
        key: _without(value, names, f"{prefix}{key}.") if isinstance(value, dict) else value
        for key, value in table.items()
        if prefix + key not in names
    }


class Format(msgspec.Struct):
    """What views need to know of one PUID."""

    name: str
    version: str
    mime: str
    """PRONOM's first, or empty."""
    method: Literal["Signature", "Container", "Extension"]
    extensions: list[str] = []


class _Versioned(msgspec.Struct):
    format_version: int


def read_manifest(folder: str) -> Manifest:
    """Raises NotFound for a folder that is no inventory."""
    version = read_json(folder, MANIFEST, _Versioned).format_version
    if version > FORMAT_VERSION:
        raise ArchiventoryError(f"{public_uri(folder)} has format version {version}; upgrade archiventory to open it")
    manifest: Manifest = read_json(folder, MANIFEST, Manifest)
    if version == 1:
        _complete_format_1(manifest, folder)
    return manifest


def _complete_format_1(manifest: Manifest, folder: str) -> None:
    """With what format 1 implies. Its identity must come out the same each time, until a migration stores it."""
    first_path = next((entry.path for entry in read_ledger(folder)), "")
    marks = "\0".join((manifest.created, manifest.collection, first_path))
    manifest.id = str(uuid.UUID(bytes=hashlib.sha256(marks.encode()).digest()[:16]))
    manifest.containers = {name: {} for name in FORMAT_1_CONTAINERS}
    manifest.withheld = [
        name for name, value in leaves(manifest.settings) if _is_secret(name, value) or value == HIDDEN
    ]
    manifest.settings = public(manifest.settings)
    if "digest" in (droid := manifest.tools.get("droid", {})):
        manifest.documents = {"name": droid["signatures"], "digest": droid["digest"]}


def read_formats(folder: str) -> dict[str, Format]:
    formats: dict[str, Format] = read_json(folder, FORMATS, dict[str, Format])
    return formats


def write_manifest(folder: str, manifest: Manifest) -> None:
    write(folder, MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
