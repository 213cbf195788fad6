"""The medium in an Apple disk image.

libmodi has no LZMA, fails on real bzip2 and checks no CRC, so it unpacks only Apple's own two compressions.
"""

import plistlib
import struct
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple
from xml.parsers.expat import ExpatError

from archiventory.containers import Container, Cut, Damage, Member
from archiventory.containers.formats.disk import signs
from archiventory.containers.formats.disk.media import FileObject, Library, Run, Window, cached, exactly, stored
from archiventory.containers.formats.disk.signs import SECTOR
from archiventory.containers.formats.disk.volumes import read_medium
from identifiers.binary import decoders
from identifiers.binary.readable import Readable
from identifiers.binary.unpacking import Unpacking

_CRC32 = 2
_TABLE_BYTES, _ENTRY = 204, struct.Struct(">I4x4Q")
_ZEROS, _RAW, _FREE, _ADC, _LZFSE = 0, 1, 2, 0x80000004, 0x80000007
_COMMENT, _END = 0x7FFFFFFE, 0xFFFFFFFF
_DECODERS: dict[int, Callable[[], decoders.Decoder]] = {
    0x80000005: decoders.zlib,
    0x80000006: decoders.bzip2,
    0x80000008: decoders.xz,
}
_LONGEST_LIST = 128 << 20
_BIGGEST_BLOCK = 32 << 20
_BLOCKS_KEPT = 8


class _Block(NamedTuple):
    start: int
    size: int
    kind: int
    packed_start: int
    packed_size: int


class _Table(NamedTuple):
    """That of one partition."""

    blocks: list[_Block]
    crc: int | None


def read_udif(container: Container) -> Iterator[Member]:
    source = container.source
    if signs.is_encrypted_dmg(source):
        raise Damage("the DMG is encrypted, which is not read")
    if not (trailer := signs.udif_trailer(source)):
        raise Cut("the DMG's trailer is missing, and with it the list of its blocks")
    start, size, parts, kind, crc = struct.unpack_from(">QQ20xI16xI4xI", trailer, 24)
    if parts > 1:
        raise Damage("the DMG is in several parts, which is not read")
    tables = _tables(source, trailer, start)
    medium = _Medium(container, tables, any(trailer[224:232])) if tables else cached(Window(source, start, size))
    for member in read_medium(container, medium):
        member.is_checked_later = True
        yield member
    if kind == _CRC32 and crc:  # The sum of the packed bytes is the cheaper one.
        is_sound = _crc(container, source, [(start, size)]) == crc
    else:
        is_sound = all(
            _crc(container, medium, (block[:2] for block in table.blocks if block.kind != _FREE)) == table.crc
            for table in tables
            if table.crc is not None
        )
    if not is_sound:
        container.note(("error", "the DMG fails its CRC check, so any of its files may be damaged"))


def _tables(source: Readable, trailer: bytes, data_start: int) -> list[_Table]:
    fork_at, fork_size, list_at, list_size = struct.unpack_from(">QQ160xQQ", trailer, 40)
    try:
        if list_size:
            listing = plistlib.loads(exactly(source, list_at, min(list_size, _LONGEST_LIST)))
            return [_table(item["Data"], data_start) for item in listing["resource-fork"]["blkx"]]
        from macresources import parse_file

        resources = parse_file(exactly(source, fork_at, min(fork_size, _LONGEST_LIST)))
        return [_table(bytes(resource.data), data_start) for resource in resources if resource.type == b"blkx"]
    except (ExpatError, ValueError, LookupError, TypeError, AttributeError, struct.error):
        raise Damage("the DMG's list of blocks is damaged") from None


def _table(data: bytes, data_start: int) -> _Table:
    first, offset, kind, crc, count = struct.unpack_from(">Q8xQ32xI4xI124xI", data, 8)
    entries = _ENTRY.iter_unpack(data[_TABLE_BYTES : _TABLE_BYTES + count * _ENTRY.size])
    blocks = [
        _Block((first + sector) * SECTOR, sectors * SECTOR, how, data_start + offset + at, size)
        for how, sector, sectors, at, size in entries
        if sectors and how not in (_COMMENT, _END)
    ]
    return _Table(blocks, crc if kind == _CRC32 else None)


def _crc(container: Container, medium: Readable, runs: Iterable[Run]) -> int:
    crc = 0
    for run in runs:
        for chunk in stored(medium, [run], run[1]):
            container.allowance.count_unpacked(len(chunk))
            crc = zlib.crc32(chunk, crc)
    return crc


class _Medium:
    def __init__(self, container: Container, tables: list[_Table], has_property_list: bool) -> None:
        self._source, self._count = cached(container.source), container.allowance.count_unpacked
        self._has_property_list, self._library = has_property_list, Library()
        self._blocks = sorted(block for table in tables for block in table.blocks)
        self._starts = [block.start for block in self._blocks]
        self._unpacked = lru_cache(_BLOCKS_KEPT)(self._unpack)
        self.size = max((block.start + block.size for block in self._blocks), default=0)

    def read(self, offset: int, length: int) -> bytes:
        parts: list[bytes] = []
        end = min(offset + length, self.size)
        while 0 <= offset < end:
            try:
                parts.append(self._part(offset, end - offset))
            except Damage:
                if parts:
                    break
                raise
            offset += len(parts[-1])
        return b"".join(parts)

    def _part(self, offset: int, length: int) -> bytes:
        block = self._blocks[bisect_right(self._starts, offset) - 1]
        if not 0 <= (at := offset - block.start) < block.size:
            raise Damage("a block of the image is missing")
        length = min(length, block.size - at)
        if block.kind in (_ZEROS, _FREE):
            return bytes(length)
        if block.kind == _RAW:
            return exactly(self._source, block.packed_start + at, length)
        if isinstance(data := self._unpacked(block), str):
            raise Damage(f"a block of the image cannot be unpacked: {data}")
        return data[at : at + length]

    def _unpack(self, block: _Block) -> bytes | str:
        """Its bytes, or the cause of failure, which is then kept like them."""
        if block.size > _BIGGEST_BLOCK:
            return "it is too big"
        self._count(block.size)
        try:
            if block.kind in _DECODERS:
                end = block.packed_start + block.packed_size
                stream = Unpacking(_DECODERS[block.kind], self._source, block.packed_start, end)
                data = stream.read(block.size + 1)
                if stream.damage:
                    return str(stream.damage)
            elif block.kind in (_ADC, _LZFSE) and self._has_property_list:
                data = self._library.call(self._handle.read_buffer_at_offset, block.size, block.start)
            else:
                return f"compression {block.kind:#x} is not read"
        except Damage as damage:
            return str(damage)
        return data if len(data) == block.size else "it has the wrong size"

    @cached_property
    def _handle(self) -> Any:
        import pymodi

        handle = pymodi.handle()
        self._library.call(handle.open_file_object, FileObject(self._library, self._source))
        return handle
