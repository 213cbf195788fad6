"""An index of the hashes of members to skip: a sorted file that all workers map, so that it is in memory once."""

import json
import mmap
from bisect import bisect_left
from collections.abc import Iterable
from typing import IO

from identifiers import Content
from identifiers.tools.hash import digest

# Checksums are left out: they collide too easily to show that two members are the same.
ALGORITHMS = {16: "md5", 20: "sha1", 28: "sha224", 32: "sha256", 48: "sha384", 64: "sha512"}


def write_index(digests: Iterable[bytes], file: IO[bytes]) -> None:
    """A line of JSON with the count of digests of each length, then those digests."""
    by_length: dict[int, set[bytes]] = {}
    for known in digests:
        by_length.setdefault(len(known), set()).add(known)
    sections = sorted(by_length.items())
    file.write(json.dumps([(length, len(section)) for length, section in sections]).encode() + b"\n")
    for _, section in sections:
        file.writelines(sorted(section))
    file.flush()


class KnownHashes:
    def __init__(self, path: str) -> None:
        with open(path, "rb") as file:
            self._index = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._sections = []
        counts = json.loads(self._index.readline())
        start = self._index.tell()
        for length, count in counts:
            self._sections.append(range(start, start + length * count, length))
            start += length * count

    def find(self, content: Content) -> str | None:
        """`algorithm:hex` if the content's hash is in the index."""
        for offsets in self._sections:
            algorithm = ALGORITHMS[offsets.step]
            if self._holds(offsets, bytes.fromhex(found := digest(content.chunks(), algorithm))):
                return f"{algorithm}:{found}"
        return None

    def _holds(self, offsets: range, digest: bytes) -> bool:
        def digest_at(offset: int) -> bytes:
            return self._index[offset : offset + len(digest)]

        position = bisect_left(offsets, digest, key=digest_at)
        return position < len(offsets) and digest_at(offsets[position]) == digest
