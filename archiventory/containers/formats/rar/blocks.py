"""What UnRAR does not tell about a file: where its archive starts, and whether that ends as it should.

A RAR is a chain of blocks. Only their kinds and lengths are read here.
"""

import re
import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from identifiers.binary.readable import Readable, occurrences

OLDEST, RAR4, RAR5 = b"RE~^", b"Rar!\x1a\7\0", b"Rar!\x1a\7\1\0"
END_MARKERS = (bytes.fromhex("c43d7b00400700"), bytes.fromhex("1d77565103050400"))

_SIGNATURE = re.compile(b"Rar!\x1a\7")
_LONGEST_PROGRAM = 4 << 20
_BLOCK4 = struct.Struct("<HBHHI21xI")
_MAIN4, _FILE4, _SERVICE4, _END4 = 0x73, 0x74, 0x7A, 0x7B
_FILE5, _ENCRYPTION5, _END5 = 2, 4, 5
_SHORTEST_BLOCK = 7
_PEEK = 48


class Layout(NamedTuple):
    """What the first block says. None stands for what it leaves open."""

    version: int
    has_hidden_headers: bool = False
    is_volume: bool | None = False
    is_later_volume: bool | None = False
    has_numbered_names: bool = True
    """Whether volumes are named as in a.part2.rar, and not as in a.r00."""


def layout_of(source: Readable, start: int) -> Layout:
    head = source.read(start, 2 * _PEEK).ljust(2 * _PEEK, b"\0")
    if head.startswith(RAR5):
        _, kind, flags, *rest = _numbers(head, len(RAR5) + 4, 6)[0]
        if kind == _ENCRYPTION5:
            return Layout(5, True, None, None)
        flags = rest[(flags & 3).bit_count()]
        return Layout(5, False, bool(flags & 1), flags & 3 == 3)
    if head.startswith(RAR4):
        flags = int.from_bytes(head[10:12], "little")
        is_volume, is_numbered = bool(flags & 1), bool(flags & 0x10)
        # Before version 3, no flag marked the first volume.
        is_later = is_volume and not flags & 0x100 and (is_numbered or None)
        return Layout(4, bool(flags & 0x80), is_volume, is_later, is_numbered)
    return Layout(1, False, None, None, False) if head.startswith(OLDEST) else Layout(0)


def find_start(source: Readable) -> int | None:
    """The first signature that a sound header follows. Programs that know of RAR hold the signature alone."""
    return next((at for at in occurrences(source, _SIGNATURE, 0, _LONGEST_PROGRAM) if _is_start(source, at)), None)


def _is_start(source: Readable, at: int) -> bool:
    head = source.read(at, 2 * _PEEK).ljust(2 * _PEEK, b"\0")
    if head.startswith(RAR5):
        (size,), after = _numbers(head, 12, 1)
        return size > 2 and zlib.crc32(head[12 : after + size]) == int.from_bytes(head[8:12], "little")
    crc, kind, _, size, *_ = _BLOCK4.unpack_from(head, len(RAR4))
    checked = head[9:20], head[9 : 7 + size]  # Old versions leave a comment out of the checksum.
    return head.startswith(RAR4) and kind == _MAIN4 and any(zlib.crc32(each) & 0xFFFF == crc for each in checked)


def find_end(source: Readable, version: int) -> tuple[int, bool]:
    """Where the chain of plain headers ends, which may be beyond the file, and whether it ends in an end marker."""
    end = len(RAR5 if version == 5 else RAR4)
    for kind, end in _chain(source, version):
        if kind == (_END5 if version == 5 else _END4):
            return end, end <= source.size
    return (source.size + 1 if 0 < source.size - end < _SHORTEST_BLOCK else end), False


def ends_of_files(source: Readable, version: int) -> Iterator[int]:
    """Where each entry's data ends."""
    return (end for kind, end in _chain(source, version) if kind == (_FILE5 if version == 5 else _FILE4))


def _chain(source: Readable, version: int) -> Iterator[tuple[int, int]]:
    """Each block's kind and end."""
    block, at = (_block5, len(RAR5)) if version == 5 else (_block4, len(RAR4))
    while at < source.size:
        length, kind = block(source.read(at, _PEEK).ljust(_PEEK, b"\0"))
        if length < _SHORTEST_BLOCK:
            return
        at += length
        yield kind, at


def _block4(head: bytes) -> tuple[int, int]:
    _, kind, flags, size, low, high = _BLOCK4.unpack_from(head)
    if size and kind in (_FILE4, _SERVICE4):
        return size + low + (high << 32 if flags & 0x100 else 0), kind
    return size + (low if size and flags & 0x8000 else 0), kind


def _block5(head: bytes) -> tuple[int, int]:
    (size,), after = _numbers(head, 4, 1)
    (kind, flags, first, second), _ = _numbers(head, after, 4)
    return after + size + (0, 0, first, second)[flags & 3], kind


def _numbers(data: bytes, at: int, count: int) -> tuple[list[int], int]:
    """RAR 5's numbers, of seven bits to a byte, and the offset after them."""
    numbers, number, shift = [], 0, 0
    for byte in data[at:]:
        at += 1
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            numbers.append(number)
            if len(numbers) == count:
                return numbers, at
            number = shift = 0
    return [0] * count, at
