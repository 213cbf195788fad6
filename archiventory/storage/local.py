"""This machine's files."""

import contextlib
import errno
import glob
import io
import os
import shutil
import stat
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, BinaryIO
from urllib.parse import unquote, urlsplit

from archiventory.storage.store import FileInfo, NotFound, StorageError, Store
from archiventory.storage.uris import scheme_of

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

UNFINISHED_PREFIX = "_unfinished-"
"""Starts the name of a file that `put` is still writing. Hadoop and Hive ignore such names."""


def local_path(uri: str) -> str:
    if uri[:7].lower() == "file://":
        uri = unquote(urlsplit(uri).path, errors="surrogateescape")
    return os.path.abspath(uri)


@contextlib.contextmanager
def _as_storage_error(doing: str = "") -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, NotADirectoryError) as error:
        raise NotFound(f"{doing}{error.strerror}") from error
    except (OSError, ValueError) as error:  # ValueError: a NUL in the path
        raise StorageError(f"{doing}{getattr(error, 'strerror', None) or error}") from error


class _File(io.FileIO):
    def readinto(self, buffer: "WriteableBuffer") -> int | None:
        with _as_storage_error():
            return super().readinto(buffer)

    def readall(self) -> bytes:
        with _as_storage_error():
            return super().readall()


class LocalStore(Store):
    def stat(self, uri: str) -> FileInfo:
        path = local_path(uri)
        with _as_storage_error():
            status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            return FileInfo(path, is_folder=True)
        if not stat.S_ISREG(status.st_mode):
            return FileInfo(path, problem="it is a pipe, socket or device, not a regular file")
        return FileInfo(path, status.st_size, status.st_mtime)

    def walk(self, folder: str) -> Iterator[FileInfo]:
        # A linked folder waits until the real ones are done, so that its files keep their real names.
        pending, linked, seen = [local_path(folder)], list[str](), set[str]()
        while pending or linked:
            current = (pending or linked).pop()
            real = os.path.realpath(current)
            if real in seen:
                continue
            seen.add(real)
            try:
                names = sorted(os.listdir(current))
            except OSError as error:
                yield FileInfo(current, problem=f"cannot list this folder: {error.strerror}")
                continue
            for info in (self._look_at(os.path.join(current, name)) for name in names):
                if info.is_folder:
                    (linked if os.path.islink(info.uri) else pending).append(info.uri)
                else:
                    yield info

    def glob(self, pattern: str) -> Iterator[FileInfo]:
        return map(self._look_at, sorted(glob.glob(pattern.removeprefix("file://"), recursive=True)))

    def _look_at(self, path: str) -> FileInfo:
        try:
            return self.stat(path)
        except StorageError as error:
            return FileInfo(local_path(path), problem=str(error))

    def open(self, uri: str) -> BinaryIO:
        with _as_storage_error():
            return io.BufferedReader(_File(local_path(uri)), 1 << 16)

    def put(self, uri: str, stream: IO[bytes]) -> None:
        path = local_path(uri)
        folder, name = os.path.split(path)
        unfinished = os.path.join(folder, UNFINISHED_PREFIX + name)
        with _as_storage_error(f"cannot write {path}: "):
            os.makedirs(folder, exist_ok=True)
            try:
                with open(unfinished, "wb") as file:
                    shutil.copyfileobj(stream, file, 1 << 20)
                    file.flush()
                    os.fsync(file.fileno())
                os.replace(unfinished, path)
            except BaseException:
                self.delete(unfinished)
                raise

    def delete(self, uri: str) -> None:
        with _as_storage_error(f"cannot remove {uri}: "), contextlib.suppress(FileNotFoundError):
            os.unlink(local_path(uri))

    def delete_tree(self, uri: str) -> None:
        with _as_storage_error(f"cannot remove {uri}: "), contextlib.suppress(FileNotFoundError):
            shutil.rmtree(local_path(uri))

    def move(self, source: str, target: str) -> bool:
        if scheme_of(target) != "file":
            return False
        with _as_storage_error(f"cannot move {source} to {target}: "):
            os.makedirs(os.path.dirname(local_path(target)), exist_ok=True)
            with open(local_path(source), "rb") as file:
                os.fsync(file.fileno())
            try:
                os.replace(local_path(source), local_path(target))
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
                return False
        return True
