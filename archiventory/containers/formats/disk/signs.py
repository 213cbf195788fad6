"""Tells what a medium holds from a few of its bytes. Most marks are two bytes, so the fields round them must agree."""

import struct
from itertools import pairwise

from identifiers.binary.readable import Readable

SECTOR = 512
BOOT_MARK = b"\x55\xaa"
DISC_SECTOR = 2048
RAW_DISC_SECTOR = 2352
DESCRIPTORS = 16 * DISC_SECTOR
"""Where a disc's volume descriptors start."""
SYNC = b"\0" + 10 * b"\xff" + b"\0"
EWF, EWF2 = b"EVF\t\r\n\xff\0", b"EVF2\r\n\x81\0"
UDIF = b"koly\0\0\0\4\0\0\2\0"
ENCRYPTED_DMG = b"encrcdsa"

_SECTOR_SIZES = (512, 1024, 2048, 4096)
_HEAD_BYTES = 2048
_UDIF_BLOCKS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda", b"BZh", b"bvx", b"\xfd7zXZ")
_UNREAD = (
    ("BitLocker encryption", 3, b"-FVE-FS-"),
    ("LUKS encryption", 0, b"LUKS\xba\xbe\0"),
    ("APFS", 32, b"NXSB\0\x10\0\0"),
    ("XFS", 0, b"XFSB\0"),
    ("ReFS", 3, b"ReFS\0\0\0\0"),
    ("LVM", 536, b"LVM2 001"),
)


def is_descriptor(medium: Readable, at: int) -> bool:
    start = medium.read(at, 7)
    return start == b"\0BEA01\1" or (start[1:] in (b"CD001\1", b"CD001\2") and start[0] in (0, 1, 2, 3, 255))


def is_disc(medium: Readable) -> bool:
    """Formatting a disk as FAT or NTFS leaves the descriptors of a disc image that was once written to it."""
    return is_descriptor(medium, DESCRIPTORS) and file_system(medium) not in ("FAT", "exFAT", "NTFS")


def raw_sector_header(medium: Readable) -> int:
    """For a CD that was copied in whole sectors, as a BIN is, how many bytes come before the data of each."""
    if medium.read(0, len(SYNC)) != SYNC:
        return 0
    return next((size for size in (16, 24) if is_descriptor(medium, 16 * RAW_DISC_SECTOR + size)), 0)


def is_encrypted_dmg(source: Readable) -> bool:
    return source.read(0, 11) == ENCRYPTED_DMG + bytes(3) or source.read(max(0, source.size - 8), 8) == b"cdsaencr"


def is_udif_block(head: bytes) -> bool:
    """ADC has no mark, but starts with the count of some plain bytes, and then those that start a disk."""
    return head.startswith(_UDIF_BLOCKS) or (head >= b"\x80" and head.startswith((b"\0", b"ER", b"\xeb"), 1))


def udif_trailer(source: Readable) -> bytes:
    trailer = source.read(source.size - SECTOR, SECTOR) if source.size >= SECTOR else b""
    return trailer if trailer.startswith(UDIF) else b""


def has_own_udif_trailer(source: Readable) -> bool:
    """An archive whose last entry is a DMG ends in a trailer too, but its offsets lead nowhere."""
    if not (trailer := udif_trailer(source)):
        return False
    data_at, data_size, fork_at, fork_size = struct.unpack_from(">4Q", trailer, 24)
    list_at, list_size = struct.unpack_from(">2Q", trailer, 216)
    if list_size:
        return list_at < source.size and source.read(list_at, 5) == b"<?xml"
    return bool(max(data_at + data_size, fork_at + fork_size) == source.size - SECTOR)


def file_system(medium: Readable, start: int = 0) -> str:
    """Its name, or nothing."""
    head = medium.read(start, _HEAD_BYTES).ljust(_HEAD_BYTES, b"\0")
    for name, at, magic in _UNREAD:
        if head.startswith(magic, at):
            return name
    if head[3:11] == b"NTFS    " and int.from_bytes(head[11:13], "little") in _SECTOR_SIZES:
        return "NTFS"
    if head[3:64] == b"EXFAT   " + bytes(53) and 9 <= head[108] <= 12:
        return "exFAT"
    if _is_fat(medium, start, head):
        return "FAT"
    return "ext" if _is_ext(head) else _apple_file_system(head)


def _is_fat(medium: Readable, start: int, head: bytes) -> bool:
    sector, cluster, reserved, tables, _, few, kind, table, many, long_table = struct.unpack_from(
        "<HBHBHHBH8xII", head, 11
    )
    if sector not in _SECTOR_SIZES or cluster.bit_count() != 1 or tables not in (1, 2) or kind < 0xF0:
        return False
    if not (reserved and (table or long_table) and (few or many) > reserved):
        return False
    is_marked = head[0] in b"\xeb\xe9" and head.startswith(BOOT_MARK, 510)
    return is_marked or medium.read(start + reserved * sector + 1, 2) == b"\xff\xff"


def _is_ext(head: bytes) -> bool:
    inodes, blocks, first, shift, group_blocks, group_inodes, magic, revision = struct.unpack_from(
        "<II12xII4xI4xI12xH18xI", head, 1024
    )
    if magic != 0xEF53 or revision > 1 or first > 1 or shift > 6:
        return False
    return bool(blocks and group_blocks and inodes) and 0 < group_inodes <= 8192 << shift and not inodes % group_inodes


def _apple_file_system(head: bytes) -> str:
    if head.startswith((b"H+\0\4", b"HX\0\5"), 1024):
        block, blocks = struct.unpack_from(">II", head, 1064)
        return "HFS+" if block >= SECTOR and block.bit_count() == 1 and blocks else ""
    magic, bitmap, blocks, block, first, name_length = struct.unpack_from(">2s12xH2xHI4xH6xB", head, 1024)
    if magic != b"BD" or not 3 == bitmap < first or not blocks or not block or block % SECTOR or name_length > 27:
        return ""
    return "HFS+" if head.startswith(b"H+", 1148) else "HFS"  # An HFS volume can be a mere wrapper.


def gpt_sector(medium: Readable) -> int:
    return next((size for size in (SECTOR, 4096) if medium.read(size, 12) == b"EFI PART\0\0\1\0"), 0)


def partition_table(medium: Readable) -> str:
    """GPT, MBR, APM or nothing."""
    head = medium.read(0, SECTOR)
    if head.startswith(BOOT_MARK, 510):
        entries = list(struct.iter_unpack("<B3xB3xII", head[446:510]))
        if any(kind == 0xEE and start == 1 for _, kind, start, _ in entries):
            return "GPT"
        if _is_mbr(medium, entries):
            return "MBR"
    # The first entry of the map says how many there are.
    is_apm = any(medium.read(size, 6) == b"PM\0\0\0\0" for size in (SECTOR, DISC_SECTOR))
    return "APM" if is_apm and head.startswith((b"ER", b"\0\0")) else ""


def _is_mbr(medium: Readable, entries: list[tuple[int, int, int, int]]) -> bool:
    used = sorted((start, start + count) for _, kind, start, count in entries if kind and start and count)
    if not used or any(status & 0x7F for status, *_ in entries):
        return False
    if any(file_system(medium, start * SECTOR) for start, _ in used):
        return True
    # Without a file system to vouch for it, the table must be as tidy as the programs that write one leave it.
    first = used[0][0]
    return (
        not file_system(medium)
        and sum(map(any, entries)) == len(used)
        and (first <= 2048 or not first % 63 or not first % 2048)
        and all(end - start >= 64 for start, end in used)
        and all(end <= start for (_, end), (start, _) in pairwise(used))
    )
