"""The `_` files of a saved inventory. docs/inventory.md describes the format."""

import io
import os
import re
import time
from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from archiventory import __version__
from archiventory.errors import ArchiventoryError
from archiventory.rows import clean
from archiventory.settings import Settings
from archiventory.storage import NotFound, public_uri, store_for

FORMAT_VERSION = 1
MANIFEST = "_manifest.json"
FORMATS = "_formats.json"
LEDGER = "_ledger.jsonl"
SUCCESS = "_SUCCESS"

State = Literal["complete", "damaged", "retry"]

_SECRET = re.compile(r"password|secret|token$|credential|api_?key", re.IGNORECASE)


class Manifest(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    collection: str
    created: str
    """ISO 8601, UTC."""
    archiventory: str
    settings: dict[str, Any]
    tools: dict[str, dict[str, str]]
    """The stack in order, each with its engine and signature versions."""


def new_manifest(folder: str, settings: Settings, tools: dict[str, dict[str, str]]) -> Manifest:
    return Manifest(
        collection=settings.collection or clean(os.path.basename(os.path.abspath(public_uri(folder)))),
        created=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        archiventory=__version__,
        settings=_public(msgspec.to_builtins(settings)),
        tools=_public(tools),
    )


def _public(value: Any) -> Any:
    """The value as JSON will give it back, without the secrets that URLs and plug-ins' options may hold."""
    if isinstance(value, dict):
        return {key: "(hidden)" if _SECRET.search(key) else _public(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_public(item) for item in value]
    return clean(public_uri(value)) if isinstance(value, str) else value


class Format(msgspec.Struct):
    """What views need to know of one PUID."""

    name: str
    version: str
    mime: str
    """PRONOM's first, or empty."""
    method: Literal["Signature", "Container", "Extension"]
    extensions: list[str] = []


class LedgerEntry(msgspec.Struct, gc=False):
    """One input. Its identifiers are `name`, or start with `name/`; no name is such a prefix of another."""

    name: str
    path: str
    size: int | None
    modified: float | None
    format: str
    """zip, warc, arc, tar or 7z; `file` for a file that is itself the member; empty if it could not be told."""
    members: int
    state: State
    part: str = ""
    """Empty until the input has been scanned."""
    missing: bool = False
    errors: int = 0
    """Its error rows, the tools' included."""


class _Versioned(msgspec.Struct):
    format_version: int


def read_manifest(folder: str) -> Manifest:
    """Raises NotFound for a folder that is no inventory."""
    version = _read(folder, MANIFEST, _Versioned).format_version
    if version > FORMAT_VERSION:
        raise ArchiventoryError(f"{folder} has format version {version}; upgrade archiventory to open it")
    manifest: Manifest = _read(folder, MANIFEST, Manifest)
    return manifest


def read_formats(folder: str) -> dict[str, Format]:
    formats: dict[str, Format] = _read(folder, FORMATS, dict[str, Format])
    return formats


def read_ledger(folder: str) -> list[LedgerEntry]:
    """Only the parts named here belong to the inventory."""
    entries: list[LedgerEntry] = _read(folder, LEDGER, LedgerEntry)
    return entries


def write_manifest(folder: str, manifest: Manifest) -> None:
    write(folder, MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def write_ledger(folder: str, entries: Iterable[LedgerEntry]) -> None:
    write(folder, LEDGER, msgspec.json.Encoder().encode_lines(entries))


def write(folder: str, name: str, data: bytes) -> None:
    store_for(folder).put(inside(folder, name), io.BytesIO(data))


def inside(folder: str, name: str) -> str:
    return f"{folder.rstrip('/')}/{name}"


def _read(folder: str, name: str, shape: Any) -> Any:
    decoder = msgspec.json.Decoder(shape)
    try:
        with store_for(folder).open(inside(folder, name)) as stream:
            return (decoder.decode_lines if name == LEDGER else decoder.decode)(stream.read())
    except NotFound as error:
        raise NotFound(f"{folder} is not a saved inventory: it has no {name}") from error
    except msgspec.DecodeError as error:
        raise ArchiventoryError(f"{inside(folder, name)} is damaged: {error}") from error
