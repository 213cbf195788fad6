"""The trees of ISO 9660 (ECMA-119), with Joliet, Rock Ridge and zisofs.

pycdlib's own walk gives all or nothing, so a cut disc would lose every file. Only its records are used.
"""

import re
import struct
import zlib
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import pairwise

from pycdlib import dr, rockridge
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
from archiventory.containers.formats.disk.media import Run, exactly, stored
from archiventory.containers.formats.disk.signs import DISC_SECTOR
from identifiers.binary.readable import Readable

_RECORD = struct.Struct(dr.DirectoryRecord.FMT)
_DIRECTORY, _ASSOCIATED, _GOES_ON = 2, 4, 0x80
_JOLIET = (b"%/@", b"%/C", b"%/E")
_SHARING = re.compile(rb"SP\x07\x01\xbe\xef(.)", re.DOTALL)
_USED_ENTRIES = frozenset((b"NM", b"PX", b"TF", b"CE", b"CL", b"RE", b"SL", b"ZF"))
_XA_BYTES = 14
_MOST_CONTINUATIONS = 32
_ZISOFS = b"\x37\xe4\x53\x96\xc9\xdb\xd6\x07"


class Tree:
    """That of one primary or supplementary volume descriptor."""

    def __init__(self, medium: Readable, descriptor: bytes) -> None:
        self._medium = medium
        blocks, self._block = struct.unpack_from("<I44xH", descriptor, 80)
        if self._block not in (512, 1024, 2048):
            self._block = DISC_SECTOR
        self.volume_bytes = blocks * self._block
        self.is_joliet = descriptor[0] == 2 and descriptor.startswith(_JOLIET, 88)
        _, attributes, extent, _, size, *_ = _RECORD.unpack_from(descriptor, 156)
        self._root = Folder("", (extent + attributes) * self._block, size)
        self._room = medium.size
        """Folders do not overlap, so together they fit on the medium."""
        try:
            first = medium.read((extent + attributes) * self._block, 255)
        except Damage:  # which the walk will meet again
            first = b""
        sharing = _SHARING.search(first, 34, first[0]) if first and not self.is_joliet else None
        self.has_rock_ridge = sharing is not None
        self._skipped = sharing[1][0] if sharing else 0

    def files(self, container: Container, prefix: str) -> Iterator[File]:
        return walk(container, prefix, self._root, self._listing)

    def _records(self, start: int, size: int) -> Iterator[bytes]:
        is_damaged = False
        for sector in range(start - start % DISC_SECTOR, start + size, DISC_SECTOR):
            first = max(start, sector)
            data, at = exactly(self._medium, first, min(sector + DISC_SECTOR, start + size) - first), 0
            if (room := self._room - len(data)) < 0:
                raise Damage("the folders overlap")
            self._room = room
            if first == start and data[32:34] != b"\1\0":
                raise Damage("it does not start as a folder does")
            while len(record := data[at : at + data[at]] if at < len(data) else b"") > _RECORD.size:
                if len(record) < max(record[0], _RECORD.size + record[32]):
                    break
                yield record
                at += len(record)
            is_damaged |= bool(data[at:].strip(b"\0"))
        if is_damaged or not size:
            raise Damage("one of its records is damaged")

    def _listing(self, folder: Folder) -> Iterator[File | Folder]:
        assert isinstance(folder.identity, int)
        size = folder.handle
        if size is None:  # A folder that Rock Ridge moved has its size only in its first record.
            size = _RECORD.unpack(exactly(self._medium, folder.identity, _RECORD.size))[4]
        runs: list[Run] = []
        unfinished = b""
        for record in self._records(folder.identity, size):
            _, attributes, extent, _, length, _, date, flags, unit, gap, _, _, name_length = _RECORD.unpack_from(record)
            raw_name = record[_RECORD.size : _RECORD.size + name_length]
            if runs and raw_name != unfinished:
                yield unreadable(self._name(unfinished), Damage("the file's last extent is missing"))
                runs = []
            if raw_name in (b"\0", b"\1"):
                continue
            runs += _runs((extent + attributes) * self._block, length, unit * self._block, gap * self._block)
            if flags & _GOES_ON and not flags & _DIRECTORY:
                unfinished = raw_name
                continue
            try:
                area = record[_RECORD.size + (name_length | 1) :]
                area = area[_XA_BYTES if area.startswith(b"XA\0", 6) else self._skipped :]
                found = self._entry(raw_name, flags, date, runs, self._entries(area) if self.has_rock_ridge else {})
            except (Damage, PyCdlibException) as failure:
                found = unreadable(self._name(raw_name), Damage(f"its Rock Ridge entries are damaged ({failure})"))
            if found:
                yield found
            runs = []
        if runs:
            yield unreadable(self._name(unfinished), Damage("the file's last extent is missing"))

    def _name(self, raw: bytes) -> str:
        name = (from_utf16(raw) if self.is_joliet else raw.decode(errors="surrogateescape")).removesuffix(";1")
        return name.removesuffix(".") or name

    def _entries(self, area: bytes) -> dict[bytes, bytes]:
        """The system use entries that matter, by signature. Of NM, the name that its parts make."""
        entries: dict[bytes, bytes] = {}
        for _ in range(_MOST_CONTINUATIONS):
            at, last = 0, len(area) - 4
            while at <= last and (length := area[at + 2]) >= 4 and (kind := area[at : at + 2]) != b"ST":
                if kind == b"NM":
                    entries[kind] = entries.get(kind, b"") + area[at + 5 : at + length]
                elif kind in _USED_ENTRIES:
                    entries[kind] = area[at : at + length]
                at += length
            if b"CE" not in entries:
                return entries
            more = rockridge.RRCERecord()
            more.parse(entries.pop(b"CE"))
            start = more.bl_cont_area * self._block + more.offset_cont_area
            area = exactly(self._medium, start, min(more.len_cont_area, DISC_SECTOR))
        raise Damage("they never end")

    def _entry(
        self, raw_name: bytes, flags: int, date: bytes, runs: list[Run], entries: dict[bytes, bytes]
    ) -> File | Folder | None:
        name = entries.get(b"NM", b"").decode(errors="surrogateescape") or self._name(raw_name)
        start, size = runs[0][0], runs[0][1] if len(runs) == 1 else sum(length for _, length in runs)
        if b"CL" in entries:
            link = rockridge.RRCLRecord()
            link.parse(entries[b"CL"])
            return Folder(name, link.child_log_block_num * self._block)
        if flags & _DIRECTORY:
            return None if b"RE" in entries else Folder(name, start, size)
        if b"SL" in entries or (not size and _is_special(entries.get(b"PX"))):
            return special(name)
        if flags & _ASSOCIATED and not size:
            return None
        name += FORK if flags & _ASSOCIATED else ""
        when = _modified(entries.get(b"TF")) or _date(date)
        if packing := entries.get(b"ZF"):
            unpacked = int.from_bytes(packing[8:12], "little")
            return File(name, unpacked, when, start, partial(_unpacked, self._medium, start, size, unpacked), size)
        return File(name, size, when, start, partial(stored, self._medium, runs, size))


def _runs(start: int, length: int, unit: int, gap: int) -> list[Run]:
    if not (unit and gap and length) or length > unit << 16:
        return [(start, length)]
    return [(start + at // unit * (unit + gap), min(unit, length - at)) for at in range(0, length, unit)]


def _is_special(entry: bytes | None) -> bool:
    """A device, pipe, socket or link."""
    return entry is not None and int.from_bytes(entry[4:8], "little") >> 12 in (1, 2, 6, 10, 12)


@lru_cache(256)
def _date(field: bytes) -> str:
    year, *others, quarters = struct.unpack("6Bb", field)
    return date_of((1900 + year, *others), 15 * quarters)


def _modified(entry: bytes | None) -> str:
    """From a TF entry in the short form, in which it follows any time of creation."""
    if not entry or len(entry) < 12 or entry[4] & 0x82 != 2:
        return ""
    field = entry[5 + 7 * (entry[4] & 1) :][:7]
    return _date(field) if len(field) == 7 else ""


def _unpacked(medium: Readable, start: int, packed_size: int, size: int) -> Iterator[bytes]:
    """zisofs: a header, where each block starts, and the blocks as zlib streams."""
    magic, claimed, header_words, shift = struct.unpack("<8sIBB", exactly(medium, start, 14))
    if magic != _ZISOFS or claimed != size or not 15 <= shift <= 17:
        raise Damage("the file is compressed, but not as zisofs 1 does it")
    count = 1 + (size + (1 << shift) - 1 >> shift)
    for at, end in pairwise(struct.unpack(f"<{count}I", exactly(medium, start + 4 * header_words, 4 * count))):
        wanted, decoder = min(size, 1 << shift), zlib.decompressobj()
        if not at <= end <= min(packed_size, at + (2 << shift)):
            raise Damage("the compressed data is damaged")
        try:
            block = decoder.decompress(exactly(medium, start + at, end - at), wanted + 1) if end > at else bytes(wanted)
        except zlib.error as failure:
            raise Damage(f"the compressed data is damaged ({failure})") from None
        if len(block) != wanted or not (decoder.eof or at == end):
            raise Damage("the compressed data is damaged")
        size -= wanted
        yield block
