"""Brings the files of an inventory to where DuckDB can read them, and cuts them into pieces."""

import contextlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from io import BufferedIOBase
from typing import cast

from isal import igzip, isal_zlib

from archiventory.errors import ArchiventoryError, UsageError
from archiventory.inventory.tables import notation, resaved
from archiventory.inventory.tables.sql import LONGEST_LINE
from archiventory.storage import NotFound, is_remote, public_uri, store_for
from archiventory.storage.local import local_path

_GZIP = b"\x1f\x8b"
_BLOCK = 1 << 20
_GZIP_ERRORS = (EOFError, igzip.BadGzipFile, cast(type[Exception], isal_zlib.error))


def is_folder(uri: str) -> bool:
    try:
        return uri != "-" and store_for(uri).stat(uri).is_folder
    except NotFound as error:
        raise UsageError(f"there is no inventory at {public_uri(uri)}") from error


def exists(uri: str) -> bool:
    try:
        store_for(uri).stat(uri)
    except NotFound:
        return False
    return True


class RowFiles:
    """`paths` are links or copies with plain names: DuckDB takes `*` or `[` in a path for a wildcard."""

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._shown: dict[str, str] = {}
        self.paths: list[str] = []

    def fetch(self, uris: Sequence[str], *, is_saved: bool) -> None:
        self.paths.clear()
        for uri in uris:
            shown = "standard input" if uri == "-" else public_uri(uri)
            path = os.path.join(tempfile.mkdtemp(dir=self._scratch), "rows")
            try:
                _fetch(uri, path)
            except NotFound as error:
                fix = "Restore it from a copy, or scan again with --resume"
                raise ArchiventoryError(f"the inventory is incomplete: {shown} is gone. {fix}") from error
            with open(path, "rb") as file:
                if file.read(2) == _GZIP:
                    os.rename(path, path := path + ".gz")
            self._shown[path] = shown
            self.paths.append(path if is_saved else self._in_standard_form(path))

    def _in_standard_form(self, path: str) -> str:
        with self._opened(path) as file:
            if resaved.is_standard(file):
                return path
        copy = os.path.join(os.path.dirname(path), "standard")
        self._shown[copy] = self._shown[path]
        with self._opened(path) as file:
            resaved.write_standard(file, copy, self._shown[path])
        notation.restore_values(copy, self._shown[path])
        return copy

    @contextlib.contextmanager
    def _opened(self, path: str) -> Iterator[BufferedIOBase]:
        try:
            with cast(BufferedIOBase, (igzip.open if path.endswith(".gz") else open)(path, "rb")) as file:
                yield file
        except _GZIP_ERRORS as error:
            raise ArchiventoryError(f"{self._shown[path]} is damaged: {error}") from error

    def blocks(self, piece_bytes: Callable[[], int]) -> Generator[bytes | bytearray, None, None]:
        """All bytes, in a buffer that is reused. An empty block ends a piece, where the identifier changes."""
        buffer, size = bytearray(_BLOCK), 0
        for path in self.paths:
            with self._opened(path) as file:
                while count := file.readinto(buffer):
                    yield buffer if count == _BLOCK else buffer[:count]
                    size += count
                    if size >= piece_bytes():
                        size = 0
                        yield from _cut_after_member(file)

    def explain(self, message: str) -> str:
        """One of DuckDB's messages, with the file's real name and without advice on options that a user cannot set."""
        if line := re.search(r"CSV Error on Line: (\d+)", message):
            path = next((path for path in self._shown if re.search(rf"{re.escape(path)}\s", message)), None)
            if path:
                return resaved.bad_line(self._shown[path], int(line[1]))
        for path, shown in self._shown.items():
            message = re.sub(rf"{re.escape(path)}\b", shown.replace("\\", r"\\"), message)
        return message


def _fetch(uri: str, path: str) -> None:
    if uri == "-" and sys.stdin.isatty():
        raise UsageError("`-` reads rows from standard input, but nothing is piped in")
    if uri != "-" and not is_remote(uri) and os.path.isfile(local_path(uri)):
        os.symlink(local_path(uri), path)
        return
    with open(path, "wb") as copy:
        if uri == "-":
            shutil.copyfileobj(sys.stdin.buffer, copy, _BLOCK)
        else:
            with store_for(uri).open(uri) as stream:
                shutil.copyfileobj(stream, copy, _BLOCK)


def _cut_after_member(file: BufferedIOBase) -> Iterator[bytes]:
    if rest_of_line := file.readline(LONGEST_LINE):
        yield rest_of_line
    line = file.readline(LONGEST_LINE)
    start = line.partition(b"\t")[0] + b"\t"
    while line.startswith(start):
        yield line
        line = file.readline(LONGEST_LINE)
    yield b""
    if line:
        yield line
