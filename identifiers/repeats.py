"""Remembers answers for payloads that keep coming back, as logos, scripts and error pages do in a crawl."""

from collections.abc import Callable, Hashable

from isal.isal_zlib import crc32

from identifiers.binary.content import Content

_LARGEST_PAYLOAD_BYTES = 256 << 10
_MOST_HELD_BYTES = 16 << 20
_MOST_SEEN = 50_000


class Repeats:
    """A payload is kept only when its checksum turns up a second time, so one that is unique costs next to nothing."""

    def __init__(self) -> None:
        self._seen: dict[Hashable, tuple[bytes, str] | None] = {}
        self._held_bytes = 0

    def answer(self, content: Content, hint: Hashable, find: Callable[[], str]) -> str:
        """What `find` gives, which must depend on nothing but the bytes and the hint."""
        data = content.data
        if data is None or len(data) > _LARGEST_PAYLOAD_BYTES:
            return find()
        key = (len(data), crc32(data), hint)
        if (held := self._seen.get(key)) and held[0] == data:
            return held[1]
        if len(self._seen) >= _MOST_SEEN or self._held_bytes >= _MOST_HELD_BYTES:
            self._seen, self._held_bytes = {}, 0
        found = find()
        if key in self._seen:
            self._seen[key] = data, found
            self._held_bytes += len(data)
        else:
            self._seen[key] = None
        return found
