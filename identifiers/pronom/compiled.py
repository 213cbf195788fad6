"""A release in the form that the engine loads, made once and kept in the cache."""

import contextlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from identifiers.downloads import locked
from identifiers.pronom.model import Format, SignatureError
from identifiers.pronom.releases import Release
from identifiers.pronom.store import pronom_dir, write_atomically
from identifiers.tool import MissingRequirement

if TYPE_CHECKING:
    from identifiers.pronom.sieve import Sieve

_T = TypeVar("_T")
_SHAPING_MODULES = ("model", "syntax", "paths", "parse", "compiled", "patterns", "clues", "sieve")
"""A change in any of these makes a new cache file."""


class Tables(msgspec.Struct):
    """Most signatures are never needed in a run, so each stays encoded until it is."""

    formats: dict[str, Format]
    signatures: list[msgspec.Raw]
    puids: list[str]
    """Of each signature."""
    container_signatures: dict[str, msgspec.Raw]
    """By kind of container."""
    container_puids: frozenset[str]
    triggers: dict[str, str]


def prepare(release: Release) -> None:
    """Fill the cache for the engine. Raises SignatureError if the release cannot be used."""
    if not (_path(release, "tables").is_file() and _path(release, "sieve").is_file()):
        load_tables(release)
        load_sieve(release)


def load_tables(release: Release) -> Tables:
    return _cached(_path(release, "tables"), lambda: _encode_tables(release), _decode_tables)


def load_sieve(release: Release) -> "Sieve":
    from identifiers.pronom.sieve import Sieve, compile_sieve

    return _cached(_path(release, "sieve"), lambda: compile_sieve(load_tables(release).signatures), Sieve.load)


def _path(release: Release, kind: str) -> Path:
    sources = (Path(__file__).with_name(f"{module}.py").read_bytes() for module in _SHAPING_MODULES)
    return pronom_dir() / kind / f"{release.name}-{release.digest[:32]}-{zlib.crc32(b''.join(sources)):08x}"


def _cached(path: Path, build: Callable[[], bytes], load: Callable[[bytes], _T | None]) -> _T:
    """A file that is damaged, or of no use on this processor, is made again; only in memory if it cannot be saved."""

    def read() -> _T | None:
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        data = stored[4:]
        return load(data) if data and stored[:4] == _checksum(data) else None

    if (loaded := read()) is not None:
        return loaded
    with contextlib.ExitStack() as lock:
        with contextlib.suppress(MissingRequirement):
            lock.enter_context(locked(path.parent))
        if (loaded := read()) is not None:
            return loaded
        data = build()
        with contextlib.suppress(OSError):
            write_atomically(path, _checksum(data) + data)
    loaded = load(data)
    assert loaded is not None
    return loaded


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def _decode_tables(data: bytes) -> Tables:
    return msgspec.msgpack.decode(data, type=Tables)


def _encode_tables(release: Release) -> bytes:
    from identifiers.pronom.parse import CONTAINER_KINDS, parse_binary, parse_container

    binary, container = _parse(release.binary, parse_binary), _parse(release.container, parse_container)
    kept = [(puid, signature) for puid, signature in binary.signatures if puid not in container.puids]
    tables = Tables(
        formats=binary.formats,
        signatures=[_raw(signature) for _, signature in kept],
        puids=[puid for puid, _ in kept],
        container_signatures={
            kind: _raw([signature for signature in container.signatures if signature.kind == kind])
            for kind in CONTAINER_KINDS
        },
        container_puids=container.puids,
        triggers=container.triggers,
    )
    return msgspec.msgpack.encode(tables)


def _parse(path: Path, parse: Callable[[bytes], _T]) -> _T:
    try:
        return parse(path.read_bytes())
    except SignatureError as error:
        raise SignatureError(f"cannot use {path}: {error}") from error


def _raw(value: object) -> msgspec.Raw:
    return msgspec.Raw(msgspec.msgpack.encode(value))
