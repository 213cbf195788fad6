"""The tree of UDF (ECMA-167), up to 2.60.

pycdlib's own walk needs an ISO 9660 tree beside it, one plain partition and no damage. Only its records are used.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from pycdlib import udf
from pycdlib.pycdlibexception import PyCdlibException

from archiventory.containers import Container, Damage
from archiventory.containers.formats.disk.files import (
    FORK,
    File,
    Folder,
    date_of,
    from_utf16,
    special,
    unreadable,
    walk,
)
from archiventory.containers.formats.disk.media import HOLE, Run, exactly, stored
from identifiers.binary.readable import Readable

_ANCHOR, _PARTITION, _VOLUME, _TERMINATOR = 2, 5, 6, 8
_FILE_SET, _IDENTIFIER, _MORE_EXTENTS, _ENTRY, _EXTENDED_ENTRY = 256, 257, 258, 261, 266
_NAMING = struct.Struct(udf.UDFFileIdentifierDescriptor.FMT)
_IS_FOLDER, _IS_DELETED, _IS_PARENT, _IS_METADATA = 2, 4, 8, 16
_REGULAR, _ALLOCATION_TABLE = (0, 5, 249), 248
_SHORT, _LONG, _EMBEDDED = 0, 1, 3
_OWN_FILES = ("Non-Allocatable Space", "Non-Allocatable List")
_LONGEST_SEQUENCE = 256
_LONGEST_TABLE = 256 << 20

Address = tuple[int, int]
"""A partition's place among the maps, and a block in it."""


class _Entry(NamedTuple):
    kind: int
    size: int
    date: str
    runs: list[Run]
    streams: Address | None


class Tree:
    """Raises Damage if the volume cannot be found."""

    def __init__(self, medium: Readable) -> None:
        self._medium, self._room = medium, medium.size
        self._maps: list[list[Run]] = []
        """Where the blocks of each partition lie."""
        self._tables: dict[int, bytes] = {}
        """On a disc that was written in steps, the latest place of each block of its virtual partition."""
        self._block, anchor = self._anchor()
        main_size, main, reserve_size, reserve = struct.unpack_from("<4I", anchor, 16)
        try:
            volume, partitions = self._sequence(main, main_size)
        except Damage:
            volume, partitions = self._sequence(reserve, reserve_size)
        self._map_partitions(volume, partitions)
        # A disc that is written in steps declares all the room that it may ever fill.
        self.volume_bytes = 0 if self._tables else max(map(sum, partitions.values()))
        root = _address(self._descriptor(self._place(_address(volume, 248)), _FILE_SET), 400)
        self._root = Folder("", root, root)

    def files(self, container: Container, prefix: str) -> Iterator[File]:
        return walk(container, prefix, self._root, self._listing)

    def _anchor(self) -> tuple[int, bytes]:
        for block in (2048, 512, 4096, 1024):
            last = self._medium.size // block - 1
            for number in (256, last, last - 256, 512):
                with suppress(Damage):
                    data = exactly(self._medium, max(0, number) * block, 512)
                    if _kind(data) == _ANCHOR and data[12:16] == struct.pack("<I", number & 0xFFFFFFFF):
                        return block, data
        raise Damage("it has no anchor")

    def _descriptor(self, place: int, *kinds: int) -> bytes:
        data = exactly(self._medium, place, self._block)
        if _kind(data) not in kinds:
            raise Damage("a descriptor is of the wrong kind")
        return data

    def _sequence(self, first: int, size: int) -> tuple[bytes, dict[int, Run]]:
        volume, partitions = b"", {}
        for number in range(first, first + min(size // self._block, _LONGEST_SEQUENCE)):
            data = exactly(self._medium, number * self._block, self._block)
            if not any(data[:16]) or (kind := _kind(data)) == _TERMINATOR:
                break
            if kind == _VOLUME:
                volume = data
            elif kind == _PARTITION:
                fields = struct.unpack_from(udf.UDFPartitionVolumeDescriptor.FMT, data)
                partitions[fields[3]] = fields[7] * self._block, fields[8] * self._block
        if not (volume and partitions):
            raise Damage("it describes no volume")
        return volume, partitions

    def _map_partitions(self, volume: bytes, partitions: dict[int, Run]) -> None:
        maps, at = [], 440
        for _ in range(min(int.from_bytes(volume[268:272], "little"), 16)):
            maps.append(entry := volume[at : at + 64].ljust(64, b"\0"))
            at += entry[1]
        numbers = [struct.unpack_from("<H", entry, 4 if entry[0] == 1 else 38)[0] for entry in maps]
        if not set(numbers) <= set(partitions):
            raise Damage("a partition is not described")
        self._maps = [[partitions[number]] for number in numbers]
        for index, entry in enumerate(maps):
            if entry.startswith(b"*UDF Metadata Partition", 5):
                file, mirror = struct.unpack_from("<II", entry, 40)
                try:
                    self._maps[index] = self._entry((index, file)).runs
                except Damage:
                    self._maps[index] = self._entry((index, mirror)).runs
            elif entry.startswith(b"*UDF Virtual Partition", 5):
                self._tables[index] = self._virtual_table(index)
            elif entry.startswith(b"*UDF Sparable Partition", 5):
                self._maps[index] = self._spared(self._maps[index][0], entry)

    def _virtual_table(self, index: int) -> bytes:
        """Its entry is the last thing written, though an image may have some padding after it."""
        last = (self._medium.size - self._maps[index][0][0]) // self._block - 1
        for block in range(last, max(-1, last - 512), -1):
            with suppress(Damage):
                entry = self._entry((index, block))
                if entry.kind == _ALLOCATION_TABLE:
                    table = self._whole(entry)
                    return table[int.from_bytes(table[:2], "little") :]
                if entry.kind == 0 and b"*UDF Virtual Alloc Tbl" in (table := self._whole(entry))[-36:]:
                    return table[:-36]
        raise Damage("its virtual allocation table is missing")

    def _spared(self, partition: Run, entry: bytes) -> list[Run]:
        """A rewritable disc moves the packets that have worn out."""
        (start, size), (blocks, table_size, table_at) = partition, struct.unpack_from("<H2xII", entry, 40)
        table = exactly(self._medium, table_at * self._block, max(56, min(table_size, 1 << 20)))
        count = min(int.from_bytes(table[48:50], "little"), (len(table) - 56) // 8)
        runs, done = [], 0
        for original, moved in sorted(struct.iter_unpack("<II", table[56 : 56 + 8 * count])):
            if original < 0xFFFFFFF0 and done <= (at := original * self._block) < size:
                runs += [(start + done, at - done), (moved * self._block, blocks * self._block)]
                done = at + blocks * self._block
        return [*runs, (start + done, max(0, size - done))]

    def _runs(self, address: Address, size: int) -> list[Run]:
        index, block = address
        if index >= len(self._maps):
            raise Damage("a block lies in no partition")
        if index in self._tables:
            block = int.from_bytes(self._tables[index][4 * block : 4 * block + 4] or b"\xff" * 4, "little")
        runs, at = [], block * self._block
        for start, length in self._maps[index]:
            if at < length:
                runs.append((HOLE if start == HOLE else start + at, min(size, length - at)))
                if not (size := size - runs[-1][1]):
                    return runs
            at = max(0, at - length)
        raise Damage("a block lies outside its partition")

    def _place(self, address: Address) -> int:
        return self._runs(address, self._block)[0][0]

    def _entry(self, address: Address) -> _Entry:
        data = self._descriptor(place := self._place(address), _ENTRY, _EXTENDED_ENTRY)
        is_extended = int.from_bytes(data[:2], "little") == _EXTENDED_ENTRY
        layout = (udf.UDFExtendedFileEntry if is_extended else udf.UDFFileEntry).FMT
        fields = struct.unpack_from(layout, data)
        kind, storage = fields[1][11], fields[1][18] & 7
        size, date, attribute_bytes, length = fields[9], _date(fields[13 if is_extended else 12]), *fields[-2:]
        at = struct.calcsize(layout) + attribute_bytes
        if at + length > len(data) or storage not in (_SHORT, _LONG, _EMBEDDED):
            raise Damage("a file entry is damaged")
        area = data[at : at + length]
        runs = [(place + at, length)] if storage == _EMBEDDED else self._extents(area, storage, address[0])
        streams = _address(fields[19], 0) if is_extended and any(fields[19][:4]) else None
        return _Entry(kind, size, date, runs, streams)

    def _extents(self, area: bytes, storage: int, partition: int) -> list[Run]:
        runs: list[Run] = []
        step, at = 8 if storage == _SHORT else 16, 0
        while at + step <= len(area):
            extent = udf.UDFShortAD() if storage == _SHORT else udf.UDFLongAD()
            extent.parse(area[at : at + step])
            address, at = (getattr(extent, "part_ref_num", partition), extent.log_block_num), at + step
            if not extent.extent_length:
                break
            if extent.extent_type == 3:
                self._use(self._block)
                data = self._descriptor(self._place(address), _MORE_EXTENTS)
                area, at = data[24 : 24 + int.from_bytes(data[20:24], "little")], 0
            elif extent.extent_type:
                runs.append((HOLE, extent.extent_length))
            else:
                runs += self._runs(address, extent.extent_length)
        return runs

    def _use(self, size: int) -> None:
        """Folders and lists of extents do not overlap, so this ends any loop."""
        if size > min(self._room, _LONGEST_TABLE):
            raise Damage("its tables are too long for the disc")
        self._room -= size

    def _whole(self, entry: _Entry) -> bytes:
        self._use(entry.size)
        return b"".join(stored(self._medium, entry.runs, entry.size))

    def _names(self, address: Address) -> Iterator[tuple[str, int, Address]]:
        data, at = self._whole(self._entry(address)), 0
        while at < len(data):
            _, _, flags, name_bytes, target, other_bytes = _NAMING.unpack(
                data[at : at + _NAMING.size].ljust(_NAMING.size)
            )
            name_at = at + _NAMING.size + other_bytes
            end = name_at + name_bytes + 3 & ~3
            if _kind(data[at : end + 4].ljust(end - at, b"\0")) != _IDENTIFIER:
                raise Damage("a descriptor is of the wrong kind")
            if not flags & (_IS_DELETED | _IS_PARENT):
                raw = data[name_at + 1 : name_at + name_bytes]
                name = from_utf16(raw) if data.startswith(b"\x10", name_at) else raw.decode("latin-1")
                yield name, flags, _address(target, 0)
            at = end

    def _listing(self, folder: Folder) -> Iterator[File | Folder]:
        for name, flags, address in self._names(folder.handle):
            if folder is self._root and name in _OWN_FILES:
                continue
            if flags & _IS_FOLDER:
                yield Folder(name, address, address)
                continue
            try:
                if (entry := self._entry(address)).kind in _REGULAR:
                    yield self._file(name, entry)
                    yield from self._streams(name, entry.streams) if entry.streams else ()
                else:
                    yield special(name)
            except Damage as damage:
                yield unreadable(name, damage)

    def _streams(self, owner: str, address: Address) -> Iterator[File]:
        for name, flags, target in self._names(address):
            is_fork = name == "*UDF Macintosh Resource Fork"
            is_data = is_fork or not (flags & _IS_METADATA or name.startswith("*UDF"))
            if is_data and (entry := self._entry(target)).size:
                yield self._file(owner + (FORK if is_fork else f":{name}"), entry)

    def _file(self, name: str, entry: _Entry) -> File:
        place = max(0, entry.runs[0][0]) if entry.runs else 0
        return File(name, entry.size, entry.date, place, partial(stored, self._medium, entry.runs, entry.size))


def _kind(descriptor: bytes) -> int:
    """Checks both of its checksums."""
    tag = udf.UDFTag()
    try:
        tag.parse(descriptor, 0)
    except PyCdlibException:
        raise Damage("a descriptor fails its checksum") from None
    return int(tag.tag_ident)


def _address(data: bytes, at: int) -> Address:
    block, partition = struct.unpack_from("<4xIH", data, at)
    return partition, block


def _date(field: bytes) -> str:
    zone, *fields = struct.unpack_from("<Hh5B", field)
    minutes = (zone & 0x7FF) - (zone & 0x800)
    return date_of(fields, minutes if abs(minutes) <= 1440 else None)
