"""FAT, exFAT, NTFS and ext, read by The Sleuth Kit, with guards where it is silent."""

import struct
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain
from typing import Any, ClassVar

import pytsk3

from archiventory.containers import Container, Damage
from archiventory.containers.formats.disk.files import File, Folder, date_of, unreadable, walk
from archiventory.containers.formats.disk.media import HOLE, Library, exactly, stored
from archiventory.containers.formats.disk.signs import BOOT_MARK, SECTOR
from archiventory.containers.member import utc_date
from identifiers.binary.readable import Readable

_ENDLESS = 1 << 52
_ENTRY_BYTES = 32
_FIRST_FAT_INODE = 3
_LIVE = int(pytsk3.TSK_FS_NAME_FLAG_ALLOC)
_FILE, _FOLDER = int(pytsk3.TSK_FS_META_TYPE_REG), int(pytsk3.TSK_FS_META_TYPE_DIR)
_INVENTED = (int(pytsk3.TSK_FS_NAME_TYPE_VIRT), int(pytsk3.TSK_FS_NAME_TYPE_VIRT_DIR))


class Image(pytsk3.Img_Info):  # type: ignore[misc]
    """It claims to have no end, as the library gives up on a table that points past the end."""

    def __init__(self, library: Library, medium: Readable, size: int | None = None) -> None:
        self._read, self._size = partial(library.read, medium), size or _ENDLESS
        super().__init__(url="", type=pytsk3.TSK_IMG_TYPE_EXTERNAL)

    def read(self, offset: int, size: int) -> bytes:
        return self._read(offset, size)

    def get_size(self) -> int:
        return self._size

    def close(self) -> None:
        pass


class FileSystem:
    kind: ClassVar[int]

    def __init__(self, medium: Readable) -> None:
        self._medium, self._library = medium, Library()
        self._image = Image(self._library, medium)
        self._system = self._library.call(pytsk3.FS_Info, self._image, 0, self.kind)
        info = self._system.info
        self._block, self._root = info.block_size, info.root_inum
        self.volume_bytes: int = info.block_count * info.block_size

    def files(self, container: Container, prefix: str) -> Iterator[File]:
        self._code_page = container.options.zip_code_page
        yield from walk(container, prefix, Folder("", self._root), self._listing)
        if self._library.overlooked:
            raise self._library.overlooked

    def _listing(self, folder: Folder) -> Iterator[File | Folder]:
        call = self._library.call
        directory = call(partial(self._system.open_dir, inode=folder.identity))
        entries, inodes, has_dots, lost = iter(directory), [], False, None
        for _ in range(directory.size):
            try:
                entry = call(next, entries, None)
            except Damage as damage:
                lost = damage
                continue
            if entry is None:
                break
            info = entry.info
            label = info.name
            if not int(label.flags) & _LIVE or int(label.type) in _INVENTED:
                continue
            if (name := label.name.decode(errors="surrogateescape")) in (".", ".."):
                has_dots = True
                continue
            inodes.append(inode := label.meta_addr)
            try:
                yield from call(self._entry, name, inode, entry, info.meta)
            except Damage as damage:
                yield unreadable(name, damage)
        if lost:
            raise lost
        call(self._check, folder, inodes, has_dots)

    def _entry(self, name: str, inode: int, entry: Any, meta: Any) -> list[File | Folder]:
        raise NotImplementedError

    def _check(self, folder: Folder, inodes: list[int], has_dots: bool) -> None:
        """Raise Damage if the library has left out entries that it took for rubbish."""

    def _plain(self, name: str, inode: int, entry: Any, meta: Any, date: str) -> list[File | Folder]:
        if (kind := int(meta.type)) == _FOLDER:
            return [Folder(name, inode)]
        if kind != _FILE:
            return []
        size = meta.size
        place = self._place(next(iter(entry), ())) if size else 0
        return [File(name, size, date, place, partial(self._library.chunks, entry.read_random, size))]

    def _place(self, attribute: Any) -> int:
        run = next(iter(attribute), None)
        return int(run.addr * self._block) if run else 0


def _needed(meta: Any) -> Any:
    if meta is None or not int(meta.flags) & pytsk3.TSK_FS_META_FLAG_ALLOC or not int(meta.type):
        raise Damage("the file's record is damaged or missing")
    return meta


class Ext(FileSystem):
    kind = pytsk3.TSK_FS_TYPE_EXT_DETECT
    _ENCRYPTS = 0x10000

    def files(self, container: Container, prefix: str) -> Iterator[File]:
        if int.from_bytes(self._medium.read(1120, 4), "little") & self._ENCRYPTS:
            container.note(("warning", "the ext volume may have encrypted folders, whose files come as ciphertext"))
        return super().files(container, prefix)

    def _entry(self, name: str, inode: int, entry: Any, meta: Any) -> list[File | Folder]:
        seconds = _needed(meta).mtime
        # The library drops the bits that tell a date after 2038 from one before 1970.
        return self._plain(name, inode, entry, meta, utc_date(seconds) if 0 < seconds < 1 << 31 else "")

    def _check(self, folder: Folder, inodes: list[int], has_dots: bool) -> None:
        # A folder that fits in its inode has no entry for itself.
        if not has_dots and not 0 < self._system.open_meta(folder.identity).info.meta.size < 1024:
            raise Damage("it does not start as a folder does")


class Ntfs(FileSystem):
    kind = pytsk3.TSK_FS_TYPE_NTFS_DETECT
    _FIRST_FILE = 16
    _TIMES, _DATA, _REPARSE_POINT = 0x10, 0x80, 0xC0
    _SECONDS_BEFORE_1970 = 11_644_473_600
    _IS_LINK = 1 << 29
    _ELSEWHERE = {0x80000017: "is compressed by Windows (WOF)", 0x80000013: "is deduplicated"}
    """The data of these reads as zeros."""

    def _entry(self, name: str, inode: int, entry: Any, meta: Any) -> list[File | Folder]:
        if inode < self._FIRST_FILE:
            return []
        is_folder = int(_needed(meta).type) == _FOLDER
        date = ""
        found: list[File | Folder] = [Folder(name, inode)] if is_folder else []
        has_data = is_folder
        for attribute in entry:
            info = attribute.info
            if (kind := int(info.type)) == self._TIMES:  # The library has none before 1970.
                ticks = int.from_bytes(entry.read_random(8, 8, info.type, info.id), "little")
                date = utc_date(ticks // 10**7 - self._SECONDS_BEFORE_1970) if ticks else ""
            elif kind == self._REPARSE_POINT:
                tag = int.from_bytes(entry.read_random(0, 4, info.type, info.id), "little")
                if tag & self._IS_LINK:
                    return []
                if tag in self._ELSEWHERE:
                    return [unreadable(name, Damage(f"the file {self._ELSEWHERE[tag]}, which is not read"))]
            elif kind == self._DATA and (info.size or not info.name):
                has_data |= not info.name
                key = f"{name}:{info.name.decode(errors='surrogateescape')}" if info.name else name
                found.append(self._stream(key, date, entry, attribute))
        if not has_data:
            raise Damage("the file's record has no data")
        return found

    def _stream(self, key: str, date: str, entry: Any, attribute: Any) -> File:
        info = attribute.info
        kind, number, size = info.type, info.id, info.size
        if int(info.flags) & pytsk3.TSK_FS_ATTR_ENC:
            return unreadable(key, Damage("the file is encrypted (EFS), which is not read"))
        # The library would give zeros for these.
        if any(int(run.flags) & pytsk3.TSK_FS_ATTR_RUN_FLAG_FILLER for run in attribute):
            return unreadable(key, Damage("the list of the file's blocks has gaps"))

        def read(at: int, length: int) -> bytes:
            return bytes(entry.read_random(at, length, kind, number))

        return File(key, size, date, self._place(attribute), partial(self._library.chunks, read, size))


class _Marked:
    """The library insists on a mark that early PCs and the Atari did not write."""

    def __init__(self, medium: Readable) -> None:
        self._medium, self.size = medium, medium.size

    def read(self, offset: int, length: int) -> bytes:
        data = self._medium.read(offset, length)
        return data[:510] + BOOT_MARK + data[SECTOR:] if not offset and len(data) >= SECTOR else data


class Fat(FileSystem):
    """The library's inodes count the places for entries. Its dates depend on this machine's zone, and its short
    names lose their accents, so both are taken from the entry itself."""

    kind = pytsk3.TSK_FS_TYPE_FAT_DETECT
    _LABEL = 8

    def __init__(self, medium: Readable) -> None:
        super().__init__(medium if medium.read(510, 2) == BOOT_MARK else _Marked(medium))
        self._entries_at = self._first_sector(exactly(medium, 0, SECTOR)) * self._block

    def _first_sector(self, boot: bytes) -> int:
        reserved, tables, table, long_table = struct.unpack_from("<HB5xH12xI", boot, 14)
        return int(reserved + tables * (table or long_table))

    def _raw(self, inode: int) -> bytes:
        at = self._entries_at + (inode - _FIRST_FAT_INODE) * _ENTRY_BYTES
        return self._medium.read(at, _ENTRY_BYTES).ljust(_ENTRY_BYTES, b"\0")

    def _entry(self, name: str, inode: int, entry: Any, meta: Any) -> list[File | Folder]:
        raw = self._raw(inode)
        if raw[11] & self._LABEL:
            return []
        if "^" in name and not (short := _short_name(raw)).isascii():
            is_short = name.upper() == short.decode("ascii", "replace").replace("\ufffd", "^").upper()
            name = self._decoded(raw) if is_short else name
        return self._plain(name, inode, entry, _needed(meta), _dos_date(raw[22:26], None))

    def _decoded(self, raw: bytes) -> str:
        stem, dot, suffix = _short_name(raw).decode(self._code_page, "surrogateescape").partition(".")
        return (stem.lower() if raw[12] & 8 else stem) + dot + (suffix.lower() if raw[12] & 16 else suffix)

    def _is_file(self, first_byte: int, attributes: int) -> bool:
        return first_byte not in b"\xe5." and not attributes & self._LABEL

    def _check(self, folder: Folder, inodes: list[int], has_dots: bool) -> None:
        directory = self._system.open_meta(folder.identity)
        data = b"".join(self._library.chunks(directory.read_random, min(directory.info.meta.size, 256 << 20)))
        expected = sum(map(self._is_file, data[::_ENTRY_BYTES].partition(b"\0")[0], data[11::_ENTRY_BYTES]))
        if expected > sum(self._is_file(raw[0], raw[11]) for raw in map(self._raw, inodes) if raw[0]):
            raise Damage("some of its entries are damaged")


class ExFat(Fat):
    kind = pytsk3.TSK_FS_TYPE_EXFAT

    def _first_sector(self, boot: bytes) -> int:
        return int.from_bytes(boot[88:92], "little")

    def _is_file(self, first_byte: int, attributes: int) -> bool:
        return first_byte == 0x85

    def _entry(self, name: str, inode: int, entry: Any, meta: Any) -> list[File | Folder]:
        raw = self._raw(inode)
        if not self._is_file(raw[0], 0):
            return []
        zone = 15 * ((raw[23] & 0x3F) - (raw[23] & 0x40)) if raw[23] & 0x80 else None
        found = self._plain(name, inode, entry, _needed(meta), _dos_date(raw[12:16], zone))
        kind, written, size = struct.unpack("<B7xQ8xQ", self._raw(inode + 1))
        for file in found:
            # The library gives whatever was on the disk for the part of a file that was never written.
            if isinstance(file, File) and kind == 0xC0 and written < size == file.size:
                start = self._library.chunks(entry.read_random, written)
                file.chunks = partial(chain, start, stored(self._medium, [(HOLE, size)], size - written))
        return found


def _short_name(raw: bytes) -> bytes:
    """A first byte of E5 marks a deleted entry, so 05 stands for it."""
    stem = (b"\xe5" if raw[0] == 5 else raw[:1]) + raw[1:8].rstrip(b" ")
    return (stem + b"." + raw[8:11].rstrip(b" ")).rstrip(b".")


@lru_cache(256)
def _dos_date(field: bytes, minutes_east: int | None) -> str:
    time, day = struct.unpack("<HH", field)
    return date_of(
        (1980 + (day >> 9), day >> 5 & 15, day & 31, time >> 11, time >> 5 & 63, 2 * (time & 31)), minutes_east
    )


FILE_SYSTEMS: dict[str, type[FileSystem]] = {"FAT": Fat, "exFAT": ExFat, "NTFS": Ntfs, "ext": Ext}
