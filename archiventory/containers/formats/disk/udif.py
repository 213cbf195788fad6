"""The medium in an Apple disk image, read by libmodi."""

import plistlib
import struct
import zlib
from collections.abc import Iterable, Iterator
from xml.parsers.expat import ExpatError

import pymodi

from archiventory.containers import Container, Cut, Damage, Member
from archiventory.containers.formats.disk import signs
from archiventory.containers.formats.disk.media import (
    BLOCK_BYTES,
    Blocks,
    FileObject,
    Library,
    Run,
    Window,
    cached,
    exactly,
    stored,
)
from archiventory.containers.formats.disk.signs import SECTOR
from archiventory.containers.formats.disk.volumes import read_medium
from identifiers.binary.readable import Readable

_CRC32 = 2
_TABLE_BYTES, _RUN = 204, struct.Struct(">I4xQQ16x")
_NOT_SUMMED = (2, 0x7FFFFFFE, 0xFFFFFFFF)
"""Free space, comments and the end of a table."""
_LONGEST_LIST = 128 << 20


def read_udif(container: Container) -> Iterator[Member]:
    source = container.source
    if signs.is_encrypted_dmg(source):
        raise Damage("the DMG is encrypted, which is not read")
    if not (trailer := signs.udif_trailer(source)):
        raise Cut("the DMG's trailer is missing, and with it the list of its blocks")
    start, size, parts, kind, crc = struct.unpack_from(">QQ20xI16xI4xI", trailer, 24)
    list_at, list_size = struct.unpack_from(">QQ", trailer, 216)
    if parts > 1:
        raise Damage("the DMG is in several parts, which is not read")
    if list_size:
        medium = _medium(container)
    elif size == struct.unpack_from(">Q", trailer, 492)[0] * SECTOR:
        medium = cached(Window(source, start, size))
    else:
        raise Damage("the DMG lists its blocks only in a resource fork, which is not read")
    for member in read_medium(container, medium):
        member.is_checked_later = True
        yield member
    # The library checks neither sum. That of the packed bytes is the cheaper one.
    if kind == _CRC32 and crc:
        _check(container, source, [(start, size)], crc)
    elif list_size:
        for runs, crc in _tables(exactly(source, list_at, min(list_size, _LONGEST_LIST))):
            _check(container, medium, runs, crc)


def _medium(container: Container) -> Readable:
    library, handle = Library(), pymodi.handle()
    library.call(handle.open_file_object, FileObject(library, container.source))
    size = library.call(handle.get_media_size)

    def load(at: int) -> bytes:
        wanted = min(BLOCK_BYTES, size - at)
        container.allowance.count_unpacked(wanted)
        data: bytes = library.call(handle.read_buffer_at_offset, wanted, at)
        if len(data) < wanted:
            raise Damage("a block of the image is missing")
        return data

    return Blocks(size, BLOCK_BYTES, load)


def _tables(text: bytes) -> list[tuple[list[Run], int]]:
    """For each partition that has a CRC, the runs that it covers."""
    found = []
    try:
        for table in (item["Data"] for item in plistlib.loads(text)["resource-fork"]["blkx"]):
            first, kind, crc = struct.unpack_from(">Q48xI4xI", table, 8)
            entries = _RUN.iter_unpack(table[_TABLE_BYTES:])
            runs = [((first + at) * SECTOR, count * SECTOR) for how, at, count in entries if how not in _NOT_SUMMED]
            found += [(runs, crc)] if kind == _CRC32 else []
    except (ExpatError, ValueError, LookupError, TypeError, struct.error):
        raise Damage("the DMG's list of blocks is damaged") from None
    return found


def _check(container: Container, medium: Readable, runs: Iterable[Run], expected: int) -> None:
    crc = 0
    for run in runs:
        for chunk in stored(medium, [run], run[1]):
            container.allowance.watch.pulse()
            crc = zlib.crc32(chunk, crc)
    if crc != expected:
        container.note(("error", "the DMG fails its CRC check, so any of its files may be damaged"))
