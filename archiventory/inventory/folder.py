"""The names of an inventory's files, and how the small ones are read and written."""

import contextlib
import io
import re
from typing import Any

import msgspec

from archiventory.errors import ArchiventoryError
from archiventory.storage import NotFound, public_uri, store_for

MANIFEST = "_manifest.json"
FORMATS = "_formats.json"
LEDGER = "_ledger.jsonl"
SIGNATURES = "_signatures.zip"
SUCCESS = "_SUCCESS"
LOCK_PREFIX = "_lock-"
DAMAGED_PREFIX = "_damaged-"
PART = re.compile(r"part-(\d+)(\.gz)?")


def inside(folder: str, name: str) -> str:
    return f"{folder.rstrip('/')}/{name}"


def write(folder: str, name: str, data: bytes) -> None:
    store_for(folder).put(inside(folder, name), io.BytesIO(data))


def read(folder: str, name: str) -> bytes:
    with store_for(folder).open(inside(folder, name)) as stream:
        return stream.read()


def read_json(folder: str, name: str, shape: Any) -> Any:
    """For JSON Lines, `shape` is that of one line."""
    return decoded(folder, name, read_kept(folder, name), shape)


def decoded(folder: str, name: str, data: bytes, shape: Any) -> Any:
    decoder = msgspec.json.Decoder(shape)
    try:
        return (decoder.decode_lines if name.endswith(".jsonl") else decoder.decode)(data)
    except msgspec.DecodeError as error:
        raise ArchiventoryError(f"{inside(public_uri(folder), name)} is damaged: {error}") from error


def read_kept(folder: str, name: str) -> bytes:
    """`hadoop fs -put` removes the old file before it renames the new one, and may be killed in between."""
    for kept in (name, f"{name}._COPYING_"):
        with contextlib.suppress(NotFound):
            return read(folder, kept)
    raise NotFound(f"{public_uri(folder)} is not a saved inventory: it has no {name}")


def names_in(folder: str) -> dict[str, int | None]:
    """Each file's size. Nothing, if there is no such folder."""
    try:
        top = store_for(folder).stat(folder).uri.rstrip("/")
        return {file.uri[len(top) + 1 :]: file.size for file in store_for(folder).walk(folder)}
    except NotFound:
        return {}
