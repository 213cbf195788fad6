"""Reads an OLE2 compound file ([MS-CFB]), accepting and refusing the same damage as DROID's reader, Apache POI."""

import struct
from array import array
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from identifiers.binary.content import Content
from identifiers.binary.readable import Damage, Readable

_MAGIC = bytes.fromhex("D0CF11E0A1B11AE1")
_HEADER = struct.Struct("<8s22xB13xii8xiiii436s")
_ENTRY = struct.Struct("<64shBxiii36xii4x")
_END_OF_CHAIN, _NONE = -2, -1
_STORAGE, _STREAM, _ROOT = 1, 2, 5
_MINI_SECTOR_BYTES = 64
_SMALLEST_ORDINARY_STREAM = 4096
_DEEPEST = 1000
_MOST_SECTORS_AT_ONCE = 256
_BLANKS = "".join(map(chr, range(0x21)))


class _Record(NamedTuple):
    raw_name: bytes
    name_bytes: int
    kind: int
    before: int
    after: int
    child: int
    start: int
    size: int


class Entry(NamedTuple):
    path: str
    is_stream: bool
    start: int
    size: int


class CompoundFile:
    """Everything here raises Damage for a file that cannot be read."""

    def __init__(self, source: Readable) -> None:
        header = source.read(0, _HEADER.size)
        if len(header) < _HEADER.size:
            raise Damage("the header is cut short")
        magic, shift, table_count, directory, mini, mini_count, more, more_count, listed = _HEADER.unpack(header)
        if magic != _MAGIC or shift not in (9, 12):
            raise Damage("the header is damaged")
        self._source, self._sector_bytes = source, 1 << shift
        self._sector_count = (source.size - 1) >> shift
        self._table = self._read_table(self._table_sectors(listed, table_count, more, more_count))
        self._mini_table = self._read_table(islice(self._chain(mini), max(mini_count, 0)))
        self._directory = b"".join(self._sectors(self._chain(directory)))
        if not self._directory or (root := self._record(0)).kind != _ROOT:
            raise Damage("there is no root")
        self._root = root
        self._homes = array("i")
        """The ordinary sectors that hold the mini sectors, as far as they have been needed."""
        self._more_homes = self._chain(self._root.start)

    def entries(self) -> Iterator[Entry]:
        """Every storage and stream, with the path by which DROID knows it."""
        count = len(self._directory) // _ENTRY.size
        seen: set[int | tuple[int, str]] = set()
        waiting = [(self._root.child, "", 0, 0)]
        while waiting:
            number, folder, parent, depth = waiting.pop()
            if number == _NONE:
                continue
            if not 0 <= number < count:
                raise Damage("a storage's first entry lies outside the directory")
            raw_name, name_bytes, kind, before, after, child, start, size = self._record(number)
            if kind not in (_STORAGE, _STREAM, _ROOT):
                continue
            if name_bytes > len(raw_name) + 3:
                raise Damage("a name is too long")
            name = raw_name[: max(0, name_bytes // 2 - 1) * 2].decode("utf-16-le", "surrogatepass")
            if number in seen or (parent, name) in seen or depth > _DEEPEST:
                raise Damage("the directory loops")
            seen.update((number, (parent, name)))
            path = folder + name.strip(_BLANKS)
            yield Entry(path, kind == _STREAM, start, size)
            waiting += ((sibling, folder, parent, depth) for sibling in (before, after) if 0 <= sibling < count)
            if kind != _STREAM:
                waiting.append((child, f"{path}/", number, depth + 1))

    def read(self, entry: Entry) -> Content:
        if entry.size < 0:
            raise Damage("a stream has a negative size")
        if entry.size >= _SMALLEST_ORDINARY_STREAM:
            count = -(-entry.size // self._sector_bytes)
            chunks = self._sectors(islice(self._chain(entry.start), count))
        else:
            chunks = self._mini_sectors(entry.start, -(-entry.size // _MINI_SECTOR_BYTES))
        return Content.collect(_exactly(chunks, entry.size))

    def _record(self, number: int) -> _Record:
        return _Record._make(_ENTRY.unpack_from(self._directory, number * _ENTRY.size))

    def _table_sectors(self, listed: bytes, count: int, more: int, more_count: int) -> "array[int]":
        if not 0 < count <= self._sector_count or more_count > self._sector_count:
            raise Damage("the allocation table is damaged")
        sectors = _numbers(listed)[:count]
        for _ in range(more_count):
            *further, more = _numbers(b"".join(self._sectors([more])))
            sectors.extend(sector for sector in further[: count - len(sectors)] if sector not in (_END_OF_CHAIN, _NONE))
        if len(set(sectors)) < len(sectors):
            raise Damage("the allocation table loops")
        return sectors

    def _read_table(self, sectors: Iterable[int]) -> "array[int]":
        table = array("i")
        for chunk in self._sectors(sectors):
            table += _numbers(chunk)
        return table

    def _chain(self, start: int) -> Iterator[int]:
        return _follow(self._table, start)

    def _sectors(self, sectors: Iterable[int]) -> Iterator[bytes]:
        """Neighbours are read together."""
        first = end = 0
        for sector in sectors:
            if sector != end or end - first >= _MOST_SECTORS_AT_ONCE:
                yield self._read_sectors(first, end)
                first = sector
            end = sector + 1
        yield self._read_sectors(first, end)

    def _read_sectors(self, first: int, end: int) -> bytes:
        """A last sector that is cut short is padded."""
        if first < 0 or end > self._sector_count:
            raise Damage("a sector lies outside the file")
        length = (end - first) * self._sector_bytes
        return self._source.read((first + 1) * self._sector_bytes, length).ljust(length, b"\0")

    def _mini_sectors(self, start: int, count: int) -> Iterator[bytes]:
        for sector in islice(_follow(self._mini_table, start), count):
            home, offset = divmod(sector * _MINI_SECTOR_BYTES, self._sector_bytes)
            self._homes.extend(islice(self._more_homes, max(0, home + 1 - len(self._homes))))
            if home >= len(self._homes) or self._root.size < 0:
                raise Damage("a mini sector lies outside the file")
            yield self._read_sectors(self._homes[home], self._homes[home] + 1)[offset : offset + _MINI_SECTOR_BYTES]


def _follow(table: "array[int]", sector: int) -> Iterator[int]:
    """The sectors of one chain."""
    count = len(table)
    seen = bytearray(count)
    while sector != _END_OF_CHAIN:
        if not 0 <= sector < count or seen[sector]:
            raise Damage("a chain of sectors loops or leaves the file")
        seen[sector] = True
        yield sector
        sector = table[sector]


def _exactly(chunks: Iterator[bytes], size: int) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[:size]
        size -= len(chunk)
    if size > 0:
        raise Damage("a stream is cut short")


def _numbers(data: bytes) -> "array[int]":
    return array("i", struct.unpack(f"<{len(data) // 4}i", data))
