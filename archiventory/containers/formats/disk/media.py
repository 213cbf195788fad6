"""A medium is a Readable whose reads stop short before a damaged block, and raise Damage if they start in one."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

from archiventory.containers import Container
from identifiers.binary.content import CHUNK_BYTES
from identifiers.binary.readable import Cut, Damage, Readable

BLOCK_BYTES = 1 << 16
HOLE = -1
"""The start of a run that is not stored, and reads as zeros."""
Run = tuple[int, int]
"""A start and a length, in bytes."""

_CACHE_BYTES = 16 << 20
_FUNCTION_NAME = re.compile(r"\(\w+\.c(pp)?:\d+\) |\b(py|lib|FS_|File_|Volume_|Directory_|tsk_)\w+: ")
_Result = TypeVar("_Result")


class Blocks:
    """Keeps the blocks last used, since a walk goes back and forth between a few tables."""

    def __init__(self, size: int, block_bytes: int, load: Callable[[int], bytes]) -> None:
        self.size, self._block_bytes = size, block_bytes
        self._block = lru_cache(max(2, _CACHE_BYTES // block_bytes))(load)

    def read(self, offset: int, length: int) -> bytes:
        end, step = min(offset + length, self.size), self._block_bytes
        if not 0 <= offset < end:
            return b""
        start = offset - offset % step
        first = self._block(start)[offset - start : end - start]
        if end <= start + step:
            return first
        parts = [first]
        for at in range(start + step, end, step):
            try:
                parts.append(self._block(at)[: end - at])
            except Damage:
                break
        return b"".join(parts)


def cached(source: Readable) -> Readable:
    return Blocks(source.size, BLOCK_BYTES, lambda at: source.read(at, BLOCK_BYTES))


class Window:
    """As much of a partition as its medium has."""

    def __init__(self, medium: Readable, start: int, size: int) -> None:
        self._medium, self.start = medium, start
        self.size = max(0, min(size, medium.size - start))

    def read(self, offset: int, length: int) -> bytes:
        return self._medium.read(self.start + offset, min(length, self.size - offset)) if offset < self.size else b""


def stored(medium: Readable, runs: Iterable[Run], size: int) -> Iterator[bytes]:
    """The first `size` bytes of the runs."""
    for at, length in runs:
        length = min(length, size)
        size -= length
        while length > 0:
            step = min(length, CHUNK_BYTES)
            if at == HOLE:
                chunk = bytes(step)
            elif chunk := medium.read(at, step):
                at += len(chunk)
            else:
                raise Cut("the image ends before the data does")
            length -= len(chunk)
            yield chunk
    if size:
        raise Damage("the file's blocks end before it does")


def exactly(medium: Readable, start: int, size: int) -> bytes:
    return b"".join(stored(medium, [(start, size)], size))


def check_length(container: Container, medium: Readable, claimed: int, what: str) -> None:
    """No library notices a cut unless it needs the bytes."""
    if claimed > medium.size:
        container.note(("error", f"{what} is cut short: it has {medium.size} of {claimed} bytes"))


class Library:
    """Stands between a C library and its medium. An exception cannot cross C, so it is kept and raised afterwards."""

    def __init__(self) -> None:
        self._fatal: BaseException | None = None
        self._damage: Damage | None = None
        self.overlooked: Damage | None = None
        """Damage to the medium that the library met, and said nothing about."""

    def read(self, medium: Readable, offset: int, length: int) -> bytes:
        """For the library to call."""
        try:
            if self._fatal or not length:
                return b""
            if offset < medium.size:
                return medium.read(offset, length)
            self._damage = Cut("the image ends before the data does")
        except Damage as damage:
            self._damage = damage
        except BaseException as failure:
            self._fatal = failure
        return b""

    def call(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        try:
            result = function(*arguments)
        except (OSError, RuntimeError, ValueError, OverflowError, SystemError, MemoryError) as failure:
            damage, self._damage = self._damage, None
            raise self._fatal or damage or Damage(f"its structures are damaged ({_cause(failure)})") from None
        if self._fatal:
            raise self._fatal
        if self._damage:
            self.overlooked, self._damage = self._damage, None
        return result

    def chunks(self, read: Callable[[int, int], bytes], size: int) -> Iterator[bytes]:
        """A file's bytes, given its `read(offset, length)`. A failing call keeps back its good bytes too."""
        at, step = 0, CHUNK_BYTES
        while at < size:
            try:
                chunk = self.call(self._without_gaps, read, at, min(step, size - at))
            except Damage:
                if step <= 512:
                    raise
                step //= 8
                continue
            if not chunk:
                raise Damage("the file's blocks end before it does")
            at += len(chunk)
            yield chunk

    def _without_gaps(self, read: Callable[[int, int], bytes], at: int, length: int) -> bytes:
        """The Sleuth Kit gives zeros where the medium gave nothing."""
        chunk = read(at, length)
        if self._damage:
            raise OSError
        return chunk


def _cause(failure: Exception) -> str:
    """The libraries tell the whole chain of their calls. The second sentence is the first cause."""
    sentences = _FUNCTION_NAME.sub("", str(failure).rpartition("with error: ")[2]).split(". ")
    return " ".join(sentences[:2][-1].split()).rstrip(".")[:200]


class FileObject:
    """What the libyal libraries read."""

    def __init__(self, library: Library, medium: Readable) -> None:
        self._library, self._medium, self._position = library, medium, 0

    def read(self, size: int) -> bytes:
        data = self._library.read(self._medium, self._position, size)
        if 0 < len(data) < size:  # to learn why
            self._library.read(self._medium, self._position + len(data), 1)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> None:
        self._position = offset + (0, self._position, self._medium.size)[whence]

    def tell(self) -> int:
        return self._position

    def get_size(self) -> int:
        return self._medium.size
