"""The `part-*` files of an inventory."""

import contextlib
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from gzip import BadGzipFile
from typing import IO, cast

from isal import isal_zlib

from archiventory.errors import ArchiventoryError
from archiventory.inputs import container_of
from archiventory.inventory.manifest import inside
from archiventory.rows import escape
from archiventory.storage import is_remote, public_uri, store_for
from archiventory.storage.local import local_path

PART = re.compile(r"part-(\d+)(\.gz)?")


def scratch_folder(folder: str) -> str | None:
    """Where rows wait in unlinked files: on the inventory's own disk if it is local, since /tmp is often small."""
    return None if is_remote(folder) else local_path(folder)


class PartDraft:
    """A part being written, which nobody sees until it is published. `verbatim` rows are compressed already."""

    def __init__(self, folder: str, name: str, *, verbatim: bool = False) -> None:
        self.name, self._folder = name, folder
        self._file = tempfile.TemporaryFile(dir=scratch_folder(folder))  # noqa: SIM115
        self.rows: IO[bytes] = _gzip(self._file, "wb") if name.endswith(".gz") and not verbatim else self._file

    def publish(self) -> None:
        with self._file:
            if self.rows is not self._file:
                self.rows.close()
            self._file.seek(0)
            store_for(self._folder).put(inside(self._folder, self.name), self._file)

    def discard(self) -> None:
        for stream in (self.rows, self._file):
            with contextlib.suppress(OSError):  # Closing writes the buffer, which fails again on a full disk.
                stream.close()


def read_part(folder: str, name: str) -> Iterator[bytes]:
    with store_for(folder).open(inside(folder, name)) as stream:
        try:
            yield from _gzip(stream, "rb") if name.endswith(".gz") else stream
        except (EOFError, BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
            raise ArchiventoryError(f"{inside(public_uri(folder), name)} is damaged: {error}") from error


def without(lines: Iterable[bytes], names: Collection[str]) -> Iterator[bytes]:
    """The lines that belong to none of the named inputs."""
    escaped = set(map(escape, names))
    for line in lines:
        if container_of(line.partition(b"\t")[0].decode(), escaped) not in escaped:
            yield line


def _gzip(stream: IO[bytes], mode: str) -> IO[bytes]:
    from isal.igzip import IGzipFile

    return cast(IO[bytes], IGzipFile(filename="", fileobj=stream, mode=mode))
