"""The bytes being identified, read from one end or the other."""

import sys

from identifiers.binary.content import Content


class Subject:
    __slots__ = ("core_end", "ends", "size", "_content", "_data")  # noqa: RUF023

    def __init__(self, content: Content, scan_bytes: int = 0) -> None:
        self.size = content.size
        # DROID's limit is the offset of the last byte, not a count.
        self.core_end = scan_bytes + 1 if scan_bytes > 0 else sys.maxsize
        self.ends: dict[object, int] = {}
        """Searches already made: many signatures share parts."""
        self._content = content
        self._data = content.data

    def read(self, start: int, end: int, backwards: bool) -> bytes:
        if backwards:
            size = self.size
            start, end = size - end if end < size else 0, size - start if start < size else 0
        data = self._content.read(start, end - start) if self._data is None else self._data[start:end]
        return data[::-1] if backwards else data

    def view(self, start: int, end: int, backwards: bool) -> bytes | memoryview:
        """Like `read`, without a copy where none is needed."""
        if backwards or self._data is None:
            return self.read(start, end, backwards)
        return memoryview(self._data)[start:end]
