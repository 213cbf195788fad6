"""What every place that holds files can do."""

from collections.abc import Iterator
from typing import IO, BinaryIO, NamedTuple

CHANGED = "the file changed while it was being read"


class StorageError(Exception):
    """A file cannot be reached, read or written. Not an OSError, so that no reader mistakes it for damage."""


class NotFound(StorageError):
    """There is no such file."""


class Interruption(StorageError):
    """A failure that may pass, such as a dropped connection. A store tries again a few times before it raises this."""


class Outage(Interruption):
    """The service is down, not just this file. A cluster task fails on it, so that it is tried again."""


class FileInfo(NamedTuple):
    uri: str
    """An absolute local path or a full URI, with no credentials."""
    size: int | None = None
    modified: float | None = None
    """Seconds since 1970."""
    is_folder: bool = False
    problem: str = ""
    """Why something that a walk came across cannot be read."""


class Store:
    """Takes paths and URIs literally: no wildcard is expanded, except by `glob`. Failures are StorageErrors."""

    def stat(self, uri: str) -> FileInfo:
        raise NotImplementedError

    def walk(self, folder: str) -> Iterator[FileInfo]:
        """Every file at any depth, in a fixed order. Each URI starts with that of `stat(folder)`."""
        raise NotImplementedError

    def glob(self, pattern: str) -> Iterator[FileInfo]:
        """The files and folders that match, in a fixed order."""
        raise NotImplementedError

    def open(self, uri: str) -> BinaryIO:
        """A seekable stream, which raises StorageError when reading fails. Reading on is cheap; a seek may not be."""
        raise NotImplementedError

    def open_unchanging(self, uri: str) -> BinaryIO:
        """As `open`, but reading fails rather than mix the bytes of two versions. A remote stream is always so."""
        return self.open(uri)

    def read_unchanging(self, uri: str, size: int) -> bytes | None:
        """A quicker way to all of a small file, which should have this size. None leaves it to `open_unchanging`."""
        return None

    def put(self, uri: str, stream: IO[bytes]) -> None:
        """Store the rest of `stream` durably, making folders. A reader sees the old file or the whole new one."""
        raise NotImplementedError

    def delete(self, uri: str) -> None:
        """Remove a file, if it is there."""
        raise NotImplementedError

    def delete_tree(self, uri: str) -> None:
        """Remove a folder with all that is in it, if it is there."""
        raise NotImplementedError

    def move(self, source: str, target: str) -> bool:
        """Rename a file, making folders and replacing the target. False, with nothing moved, if it must be copied."""
        return False

    def make_private_folder(self, uri: str) -> None:
        """Where a store lets all its users read a new folder, make one that only its owner can."""

    def environment(self) -> dict[str, str]:
        """The variables that another machine needs to reach this store as we do. They may hold credentials."""
        return {}
