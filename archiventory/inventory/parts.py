"""The `part-*` files of an inventory: how they are written, read and checked."""

import contextlib
import hashlib
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from gzip import BadGzipFile
from itertools import groupby
from typing import IO, cast

from isal import isal_zlib

from archiventory.cores import usable_cores
from archiventory.errors import ArchiventoryError
from archiventory.inputs import container_of
from archiventory.inventory.folder import inside
from archiventory.inventory.ledger import LedgerEntry, Part, damaged_ledger
from archiventory.inventory.manifest import Manifest
from archiventory.rows import escape
from archiventory.storage import NotFound, is_remote, public_uri, store_for
from archiventory.storage.local import local_path

_BLOCK = 1 << 20
_GZIP_ERRORS = (EOFError, BadGzipFile, cast(type[Exception], isal_zlib.error))
# What these tools say of every payload; all but droid say it once.
_ALWAYS_GIVEN = {"droid": "puid", "tika": "mime", "unixfile": "mime", "record": "size", "hash": "sha1"}


def scratch_folder(folder: str) -> str | None:
    """Where rows wait in unlinked files: on the inventory's own disk if it is local, since /tmp is often small."""
    return None if is_remote(folder) else local_path(folder)


class PartDraft:
    """A part being written, which nobody sees until it is published. `verbatim` rows are compressed already."""

    def __init__(self, folder: str, name: str, *, verbatim: bool = False) -> None:
        self.name, self._folder = name, folder
        self._file = tempfile.TemporaryFile(dir=scratch_folder(folder))  # noqa: SIM115
        self.rows: IO[bytes] = _gzip(self._file, "wb") if name.endswith(".gz") and not verbatim else self._file

    def publish(self) -> Part:
        with self._file:
            if self.rows is not self._file:
                self.rows.close()
            self._file.seek(0)
            part = measured(self.name, self._file)
            self._file.seek(0)
            store_for(self._folder).put(inside(self._folder, self.name), self._file)
        return part

    def discard(self) -> None:
        for stream in (self.rows, self._file):
            with contextlib.suppress(OSError):  # Closing writes the buffer, which fails again on a full disk.
                stream.close()


def read_part(folder: str, name: str) -> Iterator[bytes]:
    with store_for(folder).open(inside(folder, name)) as stream:
        try:
            yield from _gzip(stream, "rb") if name.endswith(".gz") else stream
        except _GZIP_ERRORS as error:
            raise ArchiventoryError(f"{inside(public_uri(folder), name)} is damaged: {error}") from error


def without(lines: Iterable[bytes], names: Collection[str]) -> Iterator[bytes]:
    """The lines that belong to none of the named inputs."""
    escaped = set(map(escape, names))
    for identifier, of_member in groupby(lines, key=lambda line: line.partition(b"\t")[0]):
        if container_of(identifier.decode(), escaped) not in escaped:
            yield from of_member


def measured(name: str, stream: IO[bytes]) -> Part:
    size, sha256 = 0, hashlib.sha256()
    while block := stream.read(_BLOCK):
        size += len(block)
        sha256.update(block)
    return Part(name, size, sha256.hexdigest())


def check_parts(
    folder: str, ledger: Sequence[LedgerEntry], manifest: Manifest, uris: Mapping[str, str]
) -> tuple[dict[str, Part], dict[str, str]]:
    """Read these parts, given by name. Gives those that are sound, and what is wrong with each of the rest."""
    from concurrent.futures import ThreadPoolExecutor

    members: dict[Part, int] = defaultdict(int)
    for entry in ledger:
        for part in entry.parts:
            if part.name in uris:
                members[part] += entry.members

    def check(part: Part) -> Part | str:
        try:
            with store_for(uri := uris[part.name]).open(uri) as stream:
                found = measured(part.name, stream)
                if not part.sha256:
                    stream.seek(0)
                    return _format_1_fault(folder, stream, part.name, members[part], ledger, manifest) or found
        except NotFound:
            return "it is gone"
        if found.size != part.size:
            return f"it has {found.size:,} bytes, not the {part.size:,} that were written"
        return found if found == part else "its checksum is not the one in the ledger"

    with ThreadPoolExecutor(usable_cores()) as threads:
        checked = dict(zip((part.name for part in members), threads.map(check, members), strict=True))
    sound = {name: found for name, found in checked.items() if isinstance(found, Part)}
    return sound, {name: found for name, found in checked.items() if isinstance(found, str)}


def _format_1_fault(
    folder: str, stream: IO[bytes], name: str, members: int, ledger: Sequence[LedgerEntry], manifest: Manifest
) -> str:
    """Format 1 has no checksums, but if a tool answers for every payload, the ledger's count of members must hold."""
    tool = next((tool for tool in reversed(manifest.tools) if tool in _ALWAYS_GIVEN), "")
    algorithms = manifest.settings.get("tool", {}).get(tool, {}).get("algorithms")
    last = algorithms[-1] if algorithms else _ALWAYS_GIVEN.get(tool)
    marks = [mark.encode() for mark in (f"\t{tool}\t{last}\t", f"\t{tool}\terror\t", "\tcontainer\tknown\t")]

    def rows() -> IO[bytes]:
        stream.seek(0)
        return _gzip(stream, "rb") if name.endswith(".gz") else stream

    count, blocks = 0, rows()
    try:
        while block := blocks.read(_BLOCK) + blocks.readline():
            if not block.endswith(b"\n"):
                return "it ends in the middle of a row"
            count += sum(map(block.count, marks))
    except _GZIP_ERRORS as error:
        return str(error)
    if not tool or (count == members and tool != "droid"):
        return ""

    # The slow way. A record that only another tool asked for is a member too, and has no row of a sure tool.
    count, has_unlisted, names = 0, False, {escape(entry.name) for entry in ledger}
    sure = {name.encode() for name in _ALWAYS_GIVEN}
    for identifier, lines in groupby(rows(), key=lambda line: line.partition(b"\t")[0]):
        findings = b"".join(of_member := list(lines))
        tools = {tool for line in of_member for tool in line.split(b"\t", 2)[1:2]} - {b"container"}
        if any(mark in findings for mark in marks):
            has_unlisted |= container_of(identifier.decode(errors="replace"), names) not in names
            count += 1
        else:
            count += bool(tools) and tools.isdisjoint(sure)
    if has_unlisted and count > members:
        raise damaged_ledger(folder, f"it does not list all the inputs that have rows in {name}")
    return f"it has rows for only {count:,} of its {members:,} members" if count < members else ""


def _gzip(stream: IO[bytes], mode: str) -> IO[bytes]:
    from isal.igzip import IGzipFile

    return cast(IO[bytes], IGzipFile(filename="", fileobj=stream, mode=mode))
