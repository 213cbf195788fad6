"""The ledger: a line for each input, which says where it is and where its rows are."""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec

from archiventory.errors import ArchiventoryError
from archiventory.inputs import Source
from archiventory.inputs.source import STANDARD_INPUT
from archiventory.inventory.folder import LEDGER, PART, SUCCESS, decoded, inside, names_in, read, read_kept, write
from archiventory.rows import clean, exact_hex
from archiventory.storage import NotFound, is_remote, public_uri
from archiventory.storage.uris import without_login

State = Literal["complete", "damaged", "retry"]
Key = tuple[str, str]
"""What an input is known by: its exact path without a query, and two digests of its URL if that had one."""

_WAS_PIPED = "it came from standard input, so there is nowhere to read it again"
_ASK_FOR_URL = "its URL had a query or parameters, which an inventory never stores; name the whole URL again"
_CLEANED_BYTE = re.compile(rb"%([01][0-9A-F]|7F|[89A-F][0-9A-F])")
_SIGNING = re.compile(
    r"x-(amz|goog|oss)-.*|(aws|oss)accesskeyid|googleaccessid|signature|expires|key-pair-id|policy"
    r"|hdnts|hdntl|hdnea|__token__|temp_url_(sig|expires)|jsessionid|phpsessid"
)
_AZURE_SIGNING = re.compile(r"s(ig|v|e|t|p|r|s|i|rt|ip|pr|dd|es|k(oid|tid|t|e|s|v))")


class Part(msgspec.Struct, frozen=True, gc=False):
    name: str
    size: int | None
    sha256: str
    """Empty in format 1."""


class LedgerEntry(msgspec.Struct, gc=False):
    """One input. Its identifiers are `name`, or start with `name/`; no name is such a prefix of another."""

    name: str
    path: str
    """As it is shown."""
    size: int | None
    modified: float | None
    format: str
    """A container format; `file` for a file that is itself the member; empty if it could not be told."""
    members: int
    state: State
    part: str = ""
    """Empty until the input has been scanned."""
    missing: bool = False
    errors: int = 0
    """Its error rows, the tools' included."""
    part_size: int | None = None
    part_sha256: str = ""
    path_bytes: str = ""
    """In hexadecimal, where `path` is not exact."""
    url_digest: str = ""
    rows_version: int = 1
    """The format that its rows were written in. Those of format 1 do not say where members lie."""
    own_part: Part | None = None
    """For a container whose rows are of format 1: where its own rows were added."""
    own_rows_failed: bool = False
    locked: bool = False
    """Something in it needs a password that was not given."""
    volumes: list[str] = []
    """The names of the files beside it that were read with it."""

    @property
    def exact_path(self) -> str:
        return bytes.fromhex(self.path_bytes).decode(errors="surrogateescape") if self.path_bytes else self.path

    @property
    def key(self) -> Key:
        return self.exact_path, self.url_digest

    @property
    def parts(self) -> list[Part]:
        main = [Part(self.part, self.part_size, self.part_sha256)] if self.part else []
        return [*main, self.own_part] if self.own_part else main

    @property
    def is_gone(self) -> bool:
        """It was there once, unlike a path that was mistyped."""
        return self.missing and (self.size is not None or self.members > 0)

    def place_at(self, key: Key) -> None:
        self.path, self.path_bytes, self.url_digest = clean(key[0]), exact_hex(key[0]), key[1]

    def keep_in(self, part: Part | None) -> None:
        self.part, self.part_size, self.part_sha256 = (part.name, part.size, part.sha256) if part else ("", None, "")

    def source(self) -> Source:
        """For reading it again where it was."""
        problem = _WAS_PIPED if self.path == STANDARD_INPUT else _ASK_FOR_URL
        return Source(self.name, self.exact_path, self.size, self.modified, problem if self.url_digest else "")


def key_of(source: Source, salt: str) -> Key:
    return (STANDARD_INPUT, source.piped_digest) if source.piped_digest else key_of_uri(source.uri, salt)


def key_of_uri(uri: str, salt: str) -> Key:
    if uri.startswith("/"):
        return uri, ""
    path, whole = public_uri(uri), without_login(uri)
    if path == whole:
        return path, ""
    naming = _without_signature(whole)
    return path, f"{_salted(naming, salt) if naming else ''}.{_salted(whole, salt)}"


def unsigned(key: Key) -> Key:
    """What stays the same when a URL is signed again."""
    return key[0], key[1].partition(".")[0]


def _salted(text: str, salt: str) -> str:
    return hashlib.sha256(f"{salt}{text}".encode(errors="surrogateescape")).hexdigest()


def _without_signature(url: str) -> str:
    """The parameters of a URL that may tell which file is meant. On an unknown server, even `token` may."""
    place, _, query = url.partition("?")
    fields = [field for field in (*re.findall(r";([^;/]*)", place), *query.split("&")) if field]
    names = [field.partition("=")[0].lower() for field in fields]
    signing = [_SIGNING, _AZURE_SIGNING] if "sig" in names and "sv" in names else [_SIGNING]
    pairs = zip(fields, names, strict=True)
    return "&".join(field for field, name in pairs if not any(pattern.fullmatch(name) for pattern in signing))


def read_ledger(folder: str) -> list[LedgerEntry]:
    """Only the parts named here belong to the inventory."""
    seal, data = _read_seal(folder), read_kept(folder, LEDGER)
    entries: list[LedgerEntry] = decoded(folder, LEDGER, data, LedgerEntry)
    if (cause := _fault(folder, seal, data, entries)) and seal == _read_seal(folder):  # Or else a scan has begun.
        raise damaged_ledger(folder, cause)
    for entry in entries:
        if entry.rows_version == 1 and "%" in entry.path and not entry.path_bytes and not is_remote(entry.path):
            _recover_exact_path(entry)
    return entries


def damaged_ledger(folder: str, cause: str) -> ArchiventoryError:
    return ArchiventoryError(
        f"{inside(public_uri(folder), LEDGER)} is damaged: {cause}. Restore it from a copy, or scan into a new folder"
    )


def _read_seal(folder: str) -> bytes | None:
    try:
        return read(folder, SUCCESS)
    except NotFound:
        return None


def _seal_of(data: bytes) -> bytes:
    return msgspec.json.encode({"ledger_size": len(data), "ledger_sha256": hashlib.sha256(data).hexdigest()}) + b"\n"


def _fault(folder: str, seal: bytes | None, data: bytes, entries: Sequence[LedgerEntry]) -> str:
    if seal:
        return "" if seal == _seal_of(data) else f"its size or checksum is not the one in {SUCCESS}"
    if seal is None and entries:  # A killed scan can leave a part that is not listed, but never with no input listed.
        return ""
    listed = {part.name for entry in entries for part in entry.parts}
    unlisted = sorted(name for name in names_in(folder) if PART.fullmatch(name) and name not in listed)
    return f"it does not list {unlisted[0]}" if unlisted else ""


def _recover_exact_path(entry: LedgerEntry) -> None:
    """Format 1 kept only the text that is shown, in which %E9 may be a byte or three characters."""
    exact = _CLEANED_BYTE.sub(lambda match: bytes.fromhex(match[1].decode()), entry.path.encode())
    if b"\0" not in exact and not os.path.lexists(entry.path) and os.path.lexists(exact):
        entry.path_bytes = exact.hex()


def write_ledger(folder: str, entries: Iterable[LedgerEntry]) -> None:
    write(folder, LEDGER, msgspec.json.Encoder().encode_lines(entries))


def seal_ledger(folder: str, entries: Iterable[LedgerEntry]) -> None:
    """Mark the inventory as finished, with the ledger that was last written."""
    write(folder, SUCCESS, _seal_of(msgspec.json.Encoder().encode_lines(entries)))
