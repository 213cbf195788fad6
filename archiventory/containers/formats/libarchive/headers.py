"""Tells a header from bytes that only begin like one. libarchive's own tests would let ordinary files pass."""

import re
import stat
import struct
from collections.abc import Iterator

from identifiers.binary.readable import Readable, occurrences

CAB_MAGIC = b"MSCF\0\0\0\0"
TEXT_CPIO = (b"070701", b"070702", b"070707", b"070727")
BINARY_CPIO = (b"\xc7\x71", b"\x71\xc7")
LHA_LEVEL = 20
"""The offset of the byte that gives a header's level."""
LHA_STUB_BYTES = 128 << 10
"""How far into a self-extracting program its archive may begin."""

_CAB_STUB_BYTES = 2 << 20
_LHA_METHOD = rb"-(?:lh[0-9dx]|lz[45s]|pm[012s])-"
_SHORTEST_TEXT_CPIO = 76
_BINARY_CPIO_BYTES = 26
_KINDS = (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK, stat.S_IFCHR, stat.S_IFBLK, stat.S_IFIFO, stat.S_IFSOCK)


def is_cpio(head: bytes) -> bool:
    if not head.startswith(BINARY_CPIO):
        # Numbers, of which a few may be damaged, and then a name that ends in a zero as no text does.
        others = head[:_SHORTEST_TEXT_CPIO].translate(None, b"0123456789abcdefABCDEF")
        return head.startswith(TEXT_CPIO) and len(others) <= 4 and b"\0" in head[_SHORTEST_TEXT_CPIO:]
    if len(head) <= _BINARY_CPIO_BYTES:
        return False
    mode, name_size = struct.unpack_from(f"{'<' if head.startswith(BINARY_CPIO[0]) else '>'}6xH12xH", head)
    name, end, _ = head[_BINARY_CPIO_BYTES:].partition(b"\0")
    is_name = bool(name and end) and len(name) + 1 == name_size and min(name) >= ord(" ")
    return is_name and (stat.S_IFMT(mode) in _KINDS or name == b"TRAILER!!!")


def is_lha(head: bytes) -> bool:
    return len(head) > LHA_LEVEL and head[LHA_LEVEL] <= 3 and bool(re.match(_LHA_METHOD, head[2:7]))


def next_lha_header(source: Readable, start: int, end: int) -> int | None:
    """Stricter than `is_lha`, since an unpacker's own code holds the names of the methods."""
    for method_at in occurrences(source, re.compile(_LHA_METHOD), start + 2, end):
        header = source.read(method_at - 2, 257)
        if is_lha(header) and header[0]:
            size = header[0]
            has_sum = size > LHA_LEVEL and sum(header[2 : 2 + size]) & 255 == header[1]
            if has_sum if header[LHA_LEVEL] < 2 else header[LHA_LEVEL - 1] == 0x20:
                return method_at - 2
    return None


def cabinets_in(source: Readable) -> Iterator[int]:
    """The offsets of the cabinets in a program."""
    start = 0
    while (at := next(occurrences(source, re.compile(CAB_MAGIC), start, start + _CAB_STUB_BYTES), None)) is not None:
        size, files_at, version, folders, files = struct.unpack("<8xI4xI4x2sHH", source.read(at, 30).ljust(30, b"\0"))
        is_cabinet = version == b"\3\1" and folders and files and 36 < files_at < size
        if is_cabinet:
            yield at
        start = at + (size if is_cabinet else 1)
