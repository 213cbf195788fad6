"""This machine's files."""

import contextlib
import errno
import glob
import io
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from typing import IO, TYPE_CHECKING, BinaryIO, TypeVar
from urllib.parse import unquote, urlsplit

from archiventory.storage.store import CHANGED, FileInfo, NotFound, StorageError, Store
from archiventory.storage.uris import scheme_of
from identifiers.binary.content import file_version

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

UNFINISHED_PREFIX = "_unfinished-"
"""Starts the name of a file that `put` is still writing. Hadoop and Hive ignore such names."""
STILL_BEING_WRITTEN = ".open"
"""Ends the name of a file that a crawler is adding to."""
_SHORT_PATH = 240
"""So many characters are within every system's limit on a path, whatever their encoding."""

_Result = TypeVar("_Result")


def local_path(uri: str) -> str:
    if uri[:7].lower() == "file://":
        uri = unquote(urlsplit(uri).path, errors="surrogateescape")
    return os.path.abspath(uri)


def _storage_error(error: OSError | ValueError, doing: str = "") -> StorageError:
    """A ValueError is a NUL in the path."""
    kind = NotFound if isinstance(error, FileNotFoundError | NotADirectoryError) else StorageError
    return kind(f"{doing}{getattr(error, 'strerror', None) or error}")


@contextlib.contextmanager
def _as_storage_error(doing: str = "") -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise _storage_error(error, doing) from error


def _at_any_depth(call: Callable[..., _Result], path: str, *arguments: int) -> _Result:
    """A system call on a path that may be longer than the system takes, and is then reached folder by folder."""
    try:
        return call(path, *arguments)
    except OSError as error:
        if error.errno != errno.ENAMETOOLONG:
            raise
    with contextlib.ExitStack() as opened:
        folder = None
        while (cut := path.find("/", _SHORT_PATH)) > 0:
            folder = os.open(path[:cut], os.O_RDONLY | os.O_DIRECTORY, dir_fd=folder)
            opened.callback(os.close, folder)
            path = path[cut + 1 :]
        return call(path, *arguments, dir_fd=folder)


def _opener(path: str, flags: int) -> int:
    return _at_any_depth(os.open, path, flags)


class _File(io.FileIO):
    def readinto(self, buffer: "WriteableBuffer") -> int | None:
        try:
            return super().readinto(buffer)
        except OSError as error:
            raise _storage_error(error) from error

    def readall(self) -> bytes:
        with _as_storage_error():
            return super().readall()


class _UnchangingFile(_File):
    def __init__(self, path: str) -> None:
        super().__init__(path, opener=_opener)
        self._first, self._may_grow = os.fstat(self.fileno()), path.endswith(STILL_BEING_WRITTEN)

    def readinto(self, buffer: "WriteableBuffer") -> int | None:
        count = super().readinto(buffer)
        first, now = self._first, os.fstat(self.fileno())
        if now.st_size < first.st_size if self._may_grow else file_version(now) != file_version(first):
            raise StorageError(CHANGED)
        return count


def _info(path: str, status: os.stat_result) -> FileInfo:
    if stat.S_ISDIR(status.st_mode):
        return FileInfo(path, is_folder=True)
    if not stat.S_ISREG(status.st_mode):
        return FileInfo(path, problem="it is a pipe, socket or device, not a regular file")
    return FileInfo(path, status.st_size, status.st_mtime)


def _listing(folder: str) -> list[tuple[FileInfo, bool]]:
    """What is in the folder, and whether each is a link."""
    descriptor, found = _opener(folder, os.O_RDONLY | os.O_DIRECTORY), []
    try:
        for entry in sorted(os.scandir(descriptor), key=lambda entry: entry.name):
            path = f"{folder.rstrip('/')}/{entry.name}"
            try:
                found.append((_info(path, entry.stat()), entry.is_symlink()))
            except OSError as error:
                found.append((FileInfo(path, problem=str(error.strerror)), False))
    finally:
        os.close(descriptor)
    return found


class LocalStore(Store):
    def stat(self, uri: str) -> FileInfo:
        path = local_path(uri)
        with _as_storage_error():
            return _info(path, _at_any_depth(os.stat, path))

    def walk(self, folder: str) -> Iterator[FileInfo]:
        # A linked folder waits until the real ones are done, so that its files keep their real names.
        top = local_path(folder)
        pending, linked, seen = [(top, os.path.realpath(top))], list[tuple[str, str]](), set[str]()
        while pending or linked:
            current, real = (pending or linked).pop()
            if real in seen:
                continue
            seen.add(real)
            try:
                listing = _listing(current)
            except OSError as error:
                yield FileInfo(current, problem=f"cannot list this folder: {error.strerror}")
                continue
            for info, is_link in listing:
                if not info.is_folder:
                    yield info
                elif is_link:
                    linked.append((info.uri, os.path.realpath(info.uri)))
                else:
                    pending.append((info.uri, os.path.join(real, os.path.basename(info.uri))))

    def glob(self, pattern: str) -> Iterator[FileInfo]:
        return map(self._look_at, sorted(glob.glob(pattern.removeprefix("file://"), recursive=True)))

    def _look_at(self, path: str) -> FileInfo:
        try:
            return self.stat(path)
        except StorageError as error:
            return FileInfo(local_path(path), problem=str(error))

    def open(self, uri: str) -> BinaryIO:
        with _as_storage_error():
            return io.BufferedReader(_File(local_path(uri), opener=_opener), 1 << 16)

    def open_unchanging(self, uri: str) -> BinaryIO:
        try:
            return io.BufferedReader(_UnchangingFile(local_path(uri)), 1 << 13)
        except (OSError, ValueError) as error:
            raise _storage_error(error) from error

    def read_unchanging(self, uri: str, size: int) -> bytes | None:
        try:
            descriptor = os.open(uri, os.O_RDONLY)
            try:
                before, data = os.fstat(descriptor), os.read(descriptor, size + 1)
                is_steady = len(data) == size == before.st_size and file_version(os.fstat(descriptor)) == file_version(
                    before
                )
            finally:
                os.close(descriptor)
        except (OSError, ValueError):
            return None
        return data if is_steady else None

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
