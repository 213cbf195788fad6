"""MBR, GPT and APM, read by The Sleuth Kit."""

import struct
import zlib
from contextlib import suppress
from typing import Any, NamedTuple

import pytsk3

from archiventory.containers import Damage
from archiventory.containers.formats.disk import signs
from archiventory.containers.formats.disk.media import Library, exactly
from archiventory.containers.formats.disk.sleuthkit import Image
from identifiers.binary.readable import Readable

_TYPES = {"MBR": pytsk3.TSK_VS_TYPE_DOS, "GPT": pytsk3.TSK_VS_TYPE_GPT, "APM": pytsk3.TSK_VS_TYPE_MAC}
_WITHOUT_FILES = tuple(
    b"Apple_" + kind for kind in (b"partition_map", b"Driver", b"FWDriver", b"Patches", b"Free", b"Void", b"Scratch")
)
_LONGEST_GPT = 1 << 20


class Partition(NamedTuple):
    start: int
    size: int


def partitions(medium: Readable) -> list[Partition]:
    """Those that may hold files, in the order of the medium."""
    return _table(medium)[0]


def checked_partitions(medium: Readable) -> tuple[list[Partition], int, list[str]]:
    """With the size that the medium should have, and the damage that the library passes over."""
    found, extended = _table(medium)
    claimed, trouble = max(map(sum, (*found, *extended)), default=0), []
    if any(start < medium.size and medium.read(start + 510, 2) != signs.BOOT_MARK for start, _ in extended):
        trouble.append("the table of an extended partition is damaged, so partitions may be missing")
    if signs.partition_table(medium) == "GPT":
        sector = signs.gpt_sector(medium)
        header = exactly(medium, sector, 92)
        last, first, count, size, crc = struct.unpack_from("<Q32xQIII", header, 32)
        if not sector or zlib.crc32(medium.read(first * sector, min(count * size, _LONGEST_GPT))) != crc:
            trouble.append("the partition table fails its CRC check")
        else:
            claimed = max(claimed, (last + 1) * sector)
    return found, claimed, trouble


def _table(medium: Readable) -> tuple[list[Partition], list[Partition]]:
    """The partitions, and the extended ones that only hold others."""
    kind, library = signs.partition_table(medium), Library()
    is_backup_needed = kind == "GPT" and not signs.gpt_sector(medium)
    image = Image(library, medium, medium.size if is_backup_needed else None)
    table = library.call(pytsk3.Volume_Info, image, _TYPES[kind])
    found, extended, sector = [], [], table.info.block_size
    parts: list[Any] = library.call(list, table)
    if kind == "MBR":  # It does not say how big a sector is.
        starts = [part.start for part in parts if int(part.flags) & pytsk3.TSK_VS_PART_FLAG_ALLOC]
        sector = next((size for size in (sector, 4096) if _has_volume(medium, starts, size)), sector)
    for part in parts:
        partition, description = Partition(part.start * sector, part.len * sector), part.desc or b""
        if int(part.flags) & pytsk3.TSK_VS_PART_FLAG_ALLOC:
            found += [] if kind == "APM" and description.startswith(_WITHOUT_FILES) else [partition]
        elif b"Extended (" in description:
            extended.append(partition)
    if library.overlooked and not found:
        raise Damage(str(library.overlooked))
    return found, extended


def _has_volume(medium: Readable, starts: list[int], sector: int) -> bool:
    with suppress(Damage):
        return any(signs.file_system(medium, start * sector) for start in starts)
    return sector == signs.SECTOR
