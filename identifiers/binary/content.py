"""A member's bytes: read once, and shared by every tool."""

import contextlib
import io
import os
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MEMORY_BYTES = 32 << 20
CHUNK_BYTES = 1 << 20
_HOLE = bytes(1 << 12)


class SpillError(Exception):
    """The temporary folder cannot take a big member. Not an OSError, so that no reader mistakes it for damage."""


class Content:
    """Bytes held in `data` or, when too big for memory, in the open `file`. The other of the two is None."""

    __slots__ = ("_version", "data", "file", "size")

    def __init__(self, source: bytes | IO[bytes]) -> None:
        self.data: bytes | None
        self.file: IO[bytes] | None
        if isinstance(source, bytes):
            self.data, self.file, self.size = source, None, len(source)
        else:
            status = os.fstat(source.fileno())
            self.data, self.file, self.size = None, source, status.st_size
            self._version = file_version(status)

    @classmethod
    def collect(cls, chunks: Iterable[bytes]) -> "Content":
        """Gather chunks in memory, or in a private, unlinked file once they pass MEMORY_BYTES."""
        held, size = [], 0
        chunks = iter(chunks)
        for chunk in chunks:
            held.append(chunk)
            size += len(chunk)
            if size > MEMORY_BYTES:
                return cls(spill(chain(held, chunks)))
        return cls(b"".join(held))

    def has_changed(self) -> bool:
        """A big file is examined where it lies, so somebody may write to it meanwhile."""
        return self.file is not None and file_version(os.fstat(self.file.fileno())) != self._version

    def read(self, offset: int = 0, length: int | None = None) -> bytes:
        """The bytes from `offset` on; fewer than `length` at the end."""
        end = self.size if length is None else min(offset + length, self.size)
        if self.data is not None:
            return self.data[offset:end]
        assert self.file is not None
        descriptor = self.file.fileno()
        return b"".join(os.pread(descriptor, min(1 << 30, end - at), at) for at in range(offset, end, 1 << 30))

    def chunks(self) -> Iterator[bytes]:
        """All the bytes, in bounded memory."""
        if self.data is not None:
            return iter((self.data,))
        return (self.read(offset, CHUNK_BYTES) for offset in range(0, self.size, CHUNK_BYTES))

    def open(self) -> BinaryIO:
        """A seekable stream with a position of its own."""
        return io.BytesIO(self.data) if self.data is not None else io.BufferedReader(_Cursor(self))


def file_version(status: os.stat_result) -> tuple[int, ...]:
    """Differs after any write, even if the date was then set back."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def spill(chunks: Iterable[bytes]) -> IO[bytes]:
    """Write chunks to an unlinked file, which vanishes with its last reference. Runs of zeros become holes."""
    with contextlib.ExitStack() as on_failure:
        with spilling():
            file = on_failure.enter_context(tempfile.TemporaryFile(buffering=0, prefix="archiventory-"))
        for chunk in chunks:
            with spilling():
                _write_sparsely(file, chunk)
        with spilling():
            file.truncate()
        on_failure.pop_all()
    return file


def _write_sparsely(file: IO[bytes], chunk: bytes) -> None:
    if chunk.startswith(_HOLE) and chunk == bytes(len(chunk)):
        file.seek(len(chunk), os.SEEK_CUR)
        return
    rest = memoryview(chunk)
    while rest:
        rest = rest[file.write(rest) :]


@contextlib.contextmanager
def spilling() -> Iterator[None]:
    """For writing to the temporary folder."""
    try:
        yield
    except OSError as error:
        raise SpillError(f"the member does not fit in the temporary folder (set TMPDIR): {error.strerror}") from error


class _Cursor(io.RawIOBase):
    def __init__(self, content: Content) -> None:
        self._content = content
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._content.size)[whence])
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self._content.read(self._position, len(view))
        view[: len(data)] = data
        self._position += len(data)
        return len(data)
