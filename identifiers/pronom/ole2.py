"""Reads an OLE2 compound file ([MS-CFB]), accepting and refusing the same damage as DROID's reader, Apache POI."""

import struct
import sys
from array import array
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from identifiers.content import CHUNK_BYTES, Content
from identifiers.zips import Damage, Readable

_MAGIC = bytes.fromhex("D0CF11E0A1B11AE1")
_HEADER = struct.Struct("<8s22xB13xii8xi4xii436s")
_ENTRY = struct.Struct("<64shBxiii36xii4x")
_END_OF_CHAIN, _FREE = -2, -1
_STORAGE, _STREAM, _ROOT = 1, 2, 5
_MINI_SECTOR_BYTES = 64
_SMALLEST_ORDINARY_STREAM = 4096
_DEEPEST = 1000
_BLANKS = "".join(map(chr, range(0x21)))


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
        magic, shift, table_count, directory, self._mini_table, more, more_count, listed = _HEADER.unpack(header)
        if magic != _MAGIC or shift not in (9, 12):
            raise Damage("the header is damaged")
        self._source, self._sector_bytes = source, 1 << shift
        self._sector_count = (source.size - 1) >> shift
        self._table = _numbers(b"".join(self._sectors(self._table_sectors(listed, table_count, more, more_count))))
        self._directory = b"".join(self._sectors(_chain(self._table, directory, self._sector_count)))

    def entries(self) -> Iterator[Entry]:
        """Every storage and stream, with the path by which DROID knows it."""
        count = len(self._directory) // _ENTRY.size
        if not count or self._entry(0)[2] not in (_STORAGE, _ROOT):
            raise Damage("there is no root")
        seen = set()
        waiting = [(self._entry(0)[5], "", 0, 0)]
        while waiting:
            number, folder, parent, depth = waiting.pop()
            if not 0 <= number < count:
                continue
            raw_name, name_bytes, kind, before, after, child, start, size = self._entry(number)
            if kind not in (_STORAGE, _STREAM, _ROOT):
                continue
            name = raw_name[: max(0, name_bytes // 2 - 1) * 2].decode("utf-16-le", "surrogatepass")
            if number in seen or (parent, name) in seen or depth > _DEEPEST:
                raise Damage("the directory loops")
            seen.update((number, (parent, name)))
            path = folder + name.strip(_BLANKS)
            yield Entry(path, kind == _STREAM, start, size)
            waiting += ((before, folder, parent, depth), (after, folder, parent, depth))
            if kind != _STREAM:
                waiting.append((child, f"{path}/", number, depth + 1))

    def read(self, entry: Entry) -> Content:
        if entry.size >= _SMALLEST_ORDINARY_STREAM:
            count = -(-entry.size // self._sector_bytes)
            chunks = self._sectors(_chain(self._table, entry.start, self._sector_count, count))
        else:
            chunks = self._mini_sectors(entry.start, -(-entry.size // _MINI_SECTOR_BYTES))
        return Content.collect(_exactly(chunks, entry.size))

    def _entry(self, number: int) -> tuple[bytes, int, int, int, int, int, int, int]:
        return _ENTRY.unpack_from(self._directory, number * _ENTRY.size)

    def _table_sectors(self, listed: bytes, count: int, more: int, more_count: int) -> "array[int]":
        if not 0 < count <= self._sector_count or more_count > self._sector_count:
            raise Damage("the allocation table is damaged")
        sectors = _numbers(listed)[:count]
        for _ in range(more_count):
            *further, more = _numbers(b"".join(self._sectors([more])))
            sectors.extend(sector for sector in further[: count - len(sectors)] if sector not in (_END_OF_CHAIN, _FREE))
        if len(set(sectors)) < len(sectors):
            raise Damage("the allocation table loops")
        return sectors

    def _sectors(self, sectors: "list[int] | array[int]") -> Iterator[bytes]:
        """Neighbours are read together. A last sector that is cut short is padded."""
        size, first = self._sector_bytes, 0
        if sectors and not 0 <= min(sectors) <= max(sectors) < self._sector_count:
            raise Damage("a sector lies outside the file")
        for index, sector in enumerate(sectors, 1):
            length = (index - first) * size
            if index == len(sectors) or sectors[index] != sector + 1 or length >= CHUNK_BYTES:
                yield self._source.read((sectors[first] + 1) * size, length).ljust(length, b"\0")
                first = index

    def _mini_sectors(self, start: int, count: int) -> Iterator[bytes]:
        table, homes = self._mini_store
        per_home = self._sector_bytes // _MINI_SECTOR_BYTES
        for sector in _chain(table, start, len(homes) * per_home, count):
            home, place = divmod(sector, per_home)
            offset = (homes[home] + 1) * self._sector_bytes + place * _MINI_SECTOR_BYTES
            yield self._source.read(offset, _MINI_SECTOR_BYTES).ljust(_MINI_SECTOR_BYTES, b"\0")

    @cached_property
    def _mini_store(self) -> tuple["array[int]", "array[int]"]:
        """The table of the small sectors, and the ordinary sectors that hold them."""
        table = b"".join(self._sectors(_chain(self._table, self._mini_table, self._sector_count)))
        return _numbers(table), _chain(self._table, self._entry(0)[6], self._sector_count)


def _chain(table: "array[int]", sector: int, existing: int, most: int = sys.maxsize) -> "array[int]":
    """The sectors of one chain, up to `most` of them."""
    chain, existing = array("i"), min(existing, len(table))
    seen = bytearray(existing)
    while sector != _END_OF_CHAIN and len(chain) < most:
        if not 0 <= sector < existing or seen[sector]:
            raise Damage("a chain of sectors loops or leaves the file")
        seen[sector] = True
        chain.append(sector)
        sector = table[sector]
    return chain


def _exactly(chunks: Iterator[bytes], size: int) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[:size]
        size -= len(chunk)
    if size > 0:
        raise Damage("a stream is cut short")


def _numbers(data: bytes) -> "array[int]":
    return array("i", struct.unpack(f"<{len(data) // 4}i", data))
