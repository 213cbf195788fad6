"""HFS, on the B-tree reader of machfs. Its own reader holds every file in memory, and drops some by their names."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice

from archiventory.containers import Container, Damage
from archiventory.containers.formats.disk.files import FORK, File, Folder, walk
from archiventory.containers.formats.disk.media import Run, exactly, stored
from archiventory.containers.member import utc_date
from identifiers.binary.readable import Readable

_ROOT, _EXTENTS, _CATALOG = 2, 3, 4
_DATA, _RESOURCES = 0, 0xFF
_FOLDER, _FILE, _THREADS = 1, 2, (3, 4)
_SECONDS_BEFORE_1970 = 2_082_844_800
_LONGEST_TREE = 128 << 20
_FILE_RECORD = struct.Struct(">20xI2xI6xI8xI22x12s12s")


def mac_date(seconds: int) -> str:
    return utc_date(seconds - _SECONDS_BEFORE_1970) if seconds else ""


class Hfs:
    def __init__(self, medium: Readable) -> None:
        self._medium, self._header = medium, exactly(medium, 1024, 162)
        blocks, self._block, first = struct.unpack_from(">HI4xH", self._header, 18)
        self._start = first * 512
        self.volume_bytes: int = self._start + blocks * self._block
        self._more_extents: dict[tuple[int, ...], bytes] = {}

    def files(self, container: Container, prefix: str) -> Iterator[File]:
        extents_size, extents, catalog_size, catalog = struct.unpack_from(">I12sI12s", self._header, 130)
        folders: dict[object, list[File | Folder]] = defaultdict(list)
        trouble = None
        try:
            for record in self._records(_EXTENTS, extents, extents_size):
                self._more_extents[struct.unpack(">xBIH", record[:8].ljust(8))] = record[8:20].ljust(12, b"\0")
        except Damage as damage:
            trouble = damage
        try:
            for record in self._records(_CATALOG, catalog, catalog_size):
                if record[:1].strip(b"\0"):
                    folders[int.from_bytes(record[2:6])] += self._entry(record)
        except Damage as damage:
            trouble = damage
        yield from walk(container, prefix, Folder("", _ROOT), lambda folder: folders.pop(folder.identity, ()))
        folders.pop(1, None)  # the root's own record
        if trouble or any(folders.values()):
            raise trouble or Damage("some of its files are in no folder")

    def _records(self, number: int, extents: bytes, size: int) -> Iterator[bytes]:
        from machfs.btree import dump_btree

        size, tree = min(size, _LONGEST_TREE), bytearray()
        try:
            for chunk in stored(self._medium, self._runs(number, _DATA, extents, size), size):
                tree += chunk
        except Damage:
            if not tree:
                raise
        expected, count = int.from_bytes(tree[20:24]), 0
        try:
            # The library follows a loop for ever.
            for record in islice(dump_btree(tree), min(expected, len(tree) // 8)):
                count += 1
                yield record
        except (struct.error, ValueError):
            count = -1
        if count != expected:
            raise Damage("its catalogue is damaged or cut short")

    def _runs(self, number: int, fork: int, extents: bytes | None, size: int) -> Iterator[Run]:
        blocks = 0
        while extents and any(extents[2:4]) and blocks * self._block < size:
            for first, count in struct.iter_unpack(">HH", extents):
                yield self._start + first * self._block, count * self._block
                blocks += count
            extents = self._more_extents.get((fork, number, blocks))

    def _entry(self, record: bytes) -> list[File | Folder]:
        value = record[record[0] + 2 & ~1 :]
        kind = value[0] if value and len(record) > 6 else 0
        if kind in _THREADS:
            return []
        if not ((kind == _FOLDER and len(value) >= 10) or (kind == _FILE and len(value) >= _FILE_RECORD.size)):
            raise Damage("a record of its catalogue is damaged")
        name = record[7 : 7 + record[6]].decode("mac_roman").replace("/", ":")
        if kind == _FOLDER:
            return [Folder(name, int.from_bytes(value[6:10]))]
        number, size, fork_size, modified, extents, fork_extents = _FILE_RECORD.unpack_from(value)
        date = mac_date(modified).removesuffix("Z")  # HFS keeps local time.
        found: list[File | Folder] = [self._file(name, date, number, _DATA, extents, size)]
        if fork_size:
            found.append(self._file(name + FORK, date, number, _RESOURCES, fork_extents, fork_size))
        return found

    def _file(self, key: str, date: str, number: int, fork: int, extents: bytes, size: int) -> File:
        place = self._start + int.from_bytes(extents[:2]) * self._block
        return File(
            key, size, date, place, partial(stored, self._medium, self._runs(number, fork, extents, size), size)
        )
