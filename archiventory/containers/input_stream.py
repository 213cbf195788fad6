"""An input's stream, which hashes the bytes as readers ask for them, so that none need be fetched twice."""

import contextlib
import os
from collections.abc import Collection
from tempfile import SpooledTemporaryFile
from typing import BinaryIO

from archiventory.containers.limits import Watch
from identifiers.binary.content import CHUNK_BYTES
from identifiers.tools.hash import new_hasher

_HELD_IN_MEMORY = 8 << 20
_MOST_HELD = 1 << 30


class InputStream:
    """A hash must go in order, but a ZIP is read from its end. What is read early from afar is held for its turn."""

    def __init__(self, stream: BinaryIO, watch: Watch, algorithms: Collection[str]) -> None:
        self._stream, self._watch = stream, watch
        self._position = self._hashed = 0
        self._hashers = {name: new_hasher(name) for name in algorithms}
        self.is_hashing = bool(algorithms)
        self._held: SpooledTemporaryFile[bytes] | None = None
        self._places: dict[int, tuple[int, int]] = {}
        """For each offset in the input, where those bytes are held, and how many."""
        if algorithms:
            try:
                stream.fileno()  # A local file is cheap to read again.
            except OSError:
                self._held = SpooledTemporaryFile(_HELD_IN_MEMORY)  # noqa: SIM115

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._watch.wait(True)
        self._position = self._stream.seek(offset, whence)
        self._watch.wait(False)
        return self._position

    def read(self, size: int, /) -> bytes:
        self._watch.wait(True)
        data = self._stream.read(size)
        self._watch.wait(False)
        at, self._position = self._position, self._position + len(data)
        if self.is_hashing:
            self._take(at, data)
        return data

    def fileno(self) -> int:
        return self._stream.fileno()

    def digests(self, size: int) -> dict[str, str]:
        """Of the first `size` bytes. Reads those that no reader has asked for."""
        if self._hashers:
            self.is_hashing, position = True, self._position
            self._catch_up(size)
            self.seek(position)
        return {name: hasher.hexdigest() for name, hasher in self._hashers.items()}

    def close(self) -> None:
        if self._held:
            with contextlib.suppress(OSError):
                self._held.close()
        self._held, self._places = None, {}

    def _take(self, at: int, data: bytes) -> None:
        if at <= self._hashed:
            self._hash(at, data)
        elif self._held and len(data) > self._places.get(at, (0, 0))[1] and not self._hold(at, data):
            # So much lies beyond the gap that the readers must have skipped it, and will not ask for it.
            position = self._position
            self._catch_up(at)
            self._hash(at, data)
            self.seek(position)

    def _hold(self, at: int, data: bytes) -> bool:
        assert self._held
        try:
            if (place := self._held.seek(0, os.SEEK_END)) < _MOST_HELD:
                self._held.write(data)
                self._held.flush()
                self._places[at] = place, len(data)
                return True
        except OSError:
            self.close()
        return False

    def _hash(self, at: int, data: bytes) -> None:
        if fresh := data[self._hashed - at :]:
            for hasher in self._hashers.values():
                hasher.update(fresh)
            self._hashed += len(fresh)

    def _catch_up(self, end: int) -> None:
        places, self._places = self._places, {}
        for at, (place, length) in sorted(places.items()):
            if at < end and self._held:
                self._fetch_up_to(at)
                self._held.seek(place)
                self._hash(at, self._held.read(length))
        self._fetch_up_to(end)
        if self._held:
            self._held.truncate(0)

    def _fetch_up_to(self, end: int) -> None:
        if self._hashed < end:
            self.seek(self._hashed)
        while self._hashed < end and self.read(min(CHUNK_BYTES, end - self._hashed)):
            self._watch.pulse()
