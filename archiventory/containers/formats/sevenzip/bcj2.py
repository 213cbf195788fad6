"""Undoes the filter BCJ2, which splits x86 code into four streams, with libarchive.

libarchive has it only inside its 7z reader, which knows no passwords and few ways to combine coders. So the four
streams are decoded here, and shown to it as a 7z in which they are stored.
"""

import ctypes
import os
import struct
from collections.abc import Iterator, Sequence
from typing import Any

from isal.isal_zlib import crc32

from archiventory.containers.formats.sevenzip import SIGNATURE
from archiventory.containers.limits import TooBig
from identifiers import Content, MissingRequirement
from identifiers.binary.readable import Damage, Readable
from identifiers.binary.views import STEP_BYTES

BCJ2 = b"\3\3\1\x1b"
_MOST_SIDE_BYTES = 512 << 20
"""libarchive holds all but the main stream in memory."""


def join_bcj2(streams: Sequence[Readable], size: int) -> Iterator[bytes]:
    try:
        import libarchive
    except (
        ImportError,
        OSError,
        AttributeError,
        TypeError,
    ):  # each is how it fails, on some system, to find the library
        raise MissingRequirement(
            "the filter BCJ2 needs libarchive; install it (`apt install libarchive13`, `brew install libarchive`)"
        ) from None
    if sum(stream.size for stream in streams[1:]) > _MOST_SIDE_BYTES:
        raise TooBig(f"the jumps that the filter BCJ2 set aside are over {_MOST_SIDE_BYTES} bytes")
    file = _File(streams, size)
    try:
        with libarchive.stream_reader(file, "7zip", "none", STEP_BYTES) as archive:
            for entry in archive:
                yield from entry.get_blocks(STEP_BYTES)
    except libarchive.ArchiveError as failure:
        raise file.failure or Damage(f"the compressed data is damaged ({failure.msg})") from None
    if file.failure:
        raise file.failure


class _File:
    def __init__(self, streams: Sequence[Readable], size: int) -> None:
        sizes = [stream.size for stream in streams]
        header = _header(sizes, size)
        start = struct.pack("<QQI", sum(sizes), len(header), crc32(header))
        self._main = streams[0]
        self._parts = [Content(SIGNATURE + struct.pack("<2BI", 0, 4, crc32(start)) + start), *streams, Content(header)]
        self._at = 0
        self.failure: BaseException | None = None
        """What was raised while libarchive was reading. It cannot pass through C."""

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._at

    def seek(self, offset: int, whence: int) -> None:
        self._at = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._at}.get(whence, sum(part.size for part in self._parts))

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._read(len(buffer))
        except BaseException as failure:
            self.failure = failure
            return -1
        ctypes.memmove(buffer, data, len(data))
        self._at += len(data)
        return len(data)

    def _read(self, size: int) -> bytes:
        at = self._at
        for part in self._parts:
            if at < part.size:
                data = part.read(at, size)
                # Zeros stand in for what a side stream has lost, so that the entries before the loss still come out.
                return data if data or part is self._main else bytes(min(size, part.size - at))
            at -= part.size
        return b""


def _header(sizes: Sequence[int], size: int) -> bytes:
    """One file in one block, whose main stream passes through the coder Copy."""

    def numbers(*values: int) -> bytes:
        return b"".join(b"\xff" + value.to_bytes(8, "little") for value in values)

    packed = b"\6\0\4\x09" + numbers(*sizes) + b"\0"
    coders, bond, inputs = b"\2\1\0\x14" + BCJ2 + b"\4\1", b"\1\0", b"\0\2\3\4"
    block = b"\7\x0b\1\0" + coders + bond + inputs + b"\x0c" + numbers(sizes[0], size) + b"\0"
    return b"\1\4" + packed + block + b"\x08\0\0" + b"\5\1\x11\5\0a\0\0\0\0\0"
