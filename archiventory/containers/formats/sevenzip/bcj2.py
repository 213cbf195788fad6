"""Undoes the filter BCJ2, which splits x86 code into four streams, with libarchive.

libarchive has it only inside its 7z reader, which knows no passwords and few ways to combine coders. So the four
streams are decoded here, and shown to it as a 7z in which they are stored.
"""

import struct
from collections.abc import Iterator, Sequence

from isal.isal_zlib import crc32

from archiventory.containers.formats.libarchive.library import Archive
from archiventory.containers.formats.sevenzip import SIGNATURE
from archiventory.containers.limits import TooBig
from identifiers import Content
from identifiers.binary.readable import Readable

BCJ2 = b"\3\3\1\x1b"
_MOST_SIDE_BYTES = 512 << 20
"""libarchive holds all but the main stream in memory."""


def join_bcj2(streams: Sequence[Readable], size: int) -> Iterator[bytes]:
    if sum(stream.size for stream in streams[1:]) > _MOST_SIDE_BYTES:
        raise TooBig(f"the jumps that the filter BCJ2 set aside are over {_MOST_SIDE_BYTES} bytes")
    with Archive("7zip", _Stored(streams, size)) as archive:
        archive.next_entry()
        yield from archive.chunks(size, has_checksum=False)


class _Stored:
    def __init__(self, streams: Sequence[Readable], size: int) -> None:
        sizes = [stream.size for stream in streams]
        header = _header(sizes, size)
        start = struct.pack("<QQI", sum(sizes), len(header), crc32(header))
        self._main = streams[0]
        self._parts = [Content(SIGNATURE + struct.pack("<2BI", 0, 4, crc32(start)) + start), *streams, Content(header)]
        self.size = sum(part.size for part in self._parts)

    def read(self, offset: int, length: int) -> bytes:
        for part in self._parts:
            if offset < part.size:
                data = part.read(offset, length)
                # Zeros stand in for what a side stream has lost, so that the entries before the loss still come out.
                return data if data or part is self._main else bytes(min(length, part.size - offset))
            offset -= part.size
        return b""


def _header(sizes: Sequence[int], size: int) -> bytes:
    """One file in one block, whose main stream passes through the coder Copy."""

    def numbers(*values: int) -> bytes:
        return b"".join(b"\xff" + value.to_bytes(8, "little") for value in values)

    packed = b"\6\0\4\x09" + numbers(*sizes) + b"\0"
    coders, bond, inputs = b"\2\1\0\x14" + BCJ2 + b"\4\1", b"\1\0", b"\0\2\3\4"
    block = b"\7\x0b\1\0" + coders + bond + inputs + b"\x0c" + numbers(sizes[0], size) + b"\0"
    return b"\1\4" + packed + block + b"\x08\0\0" + b"\5\1\x11\5\0a\0\0\0\0\0"
