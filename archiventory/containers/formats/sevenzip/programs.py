"""Finds the 7z in a self-extracting program."""

import re
import struct

from isal.isal_zlib import crc32

from archiventory.containers.formats.sevenzip import DATA_OFFSET, SIGNATURE
from archiventory.containers.formats.zip.salvage import next_entry
from identifiers.binary.readable import Readable, occurrences

_SEARCHED_BYTES = 4 << 20
_START = re.compile(re.escape(SIGNATURE) + b"\0")
_OTHER_ARCHIVE = re.compile(rb"Rar!\x1a\x07[\0\1]|MSCF\0{4}|ustar(?:\x0000|  \0)")
_SECTION = struct.Struct("<16xII16x")
_MOST_SECTIONS = 96


def archive_start(source: Readable) -> int | None:
    """Only what follows the program's own bytes is searched, so that an ordinary one costs next to nothing."""
    after = _program_end(source)
    for at in occurrences(source, _START, after, after + _SEARCHED_BYTES):
        start = source.read(at, DATA_OFFSET)
        if len(start) == DATA_OFFSET and crc32(start[12:]) == int.from_bytes(start[8:12], "little"):
            is_in_another = next_entry(source, after, at) or any(occurrences(source, _OTHER_ARCHIVE, after, at))
            return None if is_in_another else at
    return None


def _program_end(source: Readable) -> int:
    """Zero where the headers do not tell."""
    head, end = source.read(0, 64).ljust(64, b"\0"), 0
    if head.startswith(b"\x7fELF"):  # Linkers put the table of sections last.
        layout = ("<" if head[5] == 1 else ">") + ("32xI10xHH" if head[4] == 1 else "40xQ10xHH")
        table, size, count = struct.unpack_from(layout, head)
        end = table + size * count
    elif head.startswith(b"MZ") and (at := int.from_bytes(head[60:], "little")) + 24 <= source.size:
        signature, count, options = struct.unpack("<4s2xH12xH2x", source.read(at, 24))
        size = min(count, _MOST_SECTIONS) * _SECTION.size
        if signature == b"PE\0\0" and at + 24 + options + size <= source.size:
            end = max(map(sum, _SECTION.iter_unpack(source.read(at + 24 + options, size))), default=0)
    return end if end <= source.size else 0
