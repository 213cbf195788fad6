"""The file systems for which libyal's libraries do better than The Sleuth Kit."""

import stat
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from archiventory.containers import Container, Damage
from archiventory.containers.formats.disk.files import FORK, File, Folder, unreadable, walk
from archiventory.containers.formats.disk.hfs import mac_date
from archiventory.containers.formats.disk.media import FileObject, Library, Window, exactly, stored
from archiventory.containers.member import utc_date
from identifiers.binary.readable import Readable

_ROOT = 2


class _FileSystem:
    volume_bytes: int

    def __init__(self, volume: Any, medium: Readable, start: int = 0) -> None:
        self._volume, self._library, self._start = volume, Library(), start
        self._medium = Window(medium, start, medium.size)
        self._file_object = FileObject(self._library, self._medium)

    def files(self, container: Container, prefix: str) -> Iterator[File]:
        call = self._library.call
        call(self._volume.open_file_object, self._file_object)
        if (root := call(self._volume.get_root_directory)) is None:
            raise Damage("it has no root folder")
        yield from walk(container, prefix, Folder("", _ROOT, root), self._listing)
        if self._library.overlooked:
            raise self._library.overlooked

    def _listing(self, folder: Folder) -> Iterator[File | Folder]:
        call, lost = self._library.call, None
        for index in range(call(folder.handle.get_number_of_sub_file_entries)):
            try:
                entry = call(folder.handle.get_sub_file_entry, index)
                name = (call(entry.get_name) or "").replace("/", ":")
            except Damage as damage:
                lost = damage
                continue
            try:
                yield from call(self._entry, folder, name, entry)
            except Damage as damage:
                yield unreadable(name, damage)
        if lost:
            raise lost

    def _entry(self, folder: Folder, name: str, entry: Any) -> list[File | Folder]:
        raise NotImplementedError

    def _file(self, key: str, date: str, fork: Any) -> File:
        size, place = fork.size, 0
        with suppress(OSError):  # Bytes that lie in the file's record have no extent.
            place = self._start + fork.get_extent(0)[0] if size else 0
        read = fork.read_buffer_at_offset
        return File(key, size, date, place, partial(self._library.chunks, lambda at, length: read(length, at), size))


class HfsPlus(_FileSystem):
    """The Sleuth Kit's wheels give a compressed file as empty, without a word."""

    _OWN = (".journal", ".journal_info_block", "HFS+ Private Data", ".HFS+ Private Directory Data")
    """The last two are the homes of the files and folders that have hard links."""

    def __init__(self, medium: Readable) -> None:
        import pyfshfs

        start = 0
        if (header := exactly(medium, 1024, 162)).startswith(b"BD"):
            block, first, embedded = struct.unpack_from(">I4xH96xH", header, 20)
            start = first * 512 + embedded * block
        block, blocks = struct.unpack(">II", exactly(medium, start + 1064, 8))
        self.volume_bytes = start + block * blocks
        super().__init__(pyfshfs.volume(), medium, start)

    def _entry(self, folder: Folder, name: str, entry: Any) -> list[File | Folder]:
        if folder.identity == _ROOT and name.strip("\0\u2400\r") in self._OWN:
            return []
        kind = stat.S_IFMT(entry.file_mode)
        # The classic Mac OS leaves the mode empty.
        if kind == stat.S_IFDIR or (not kind and _has_no_fork(entry)):
            return [Folder(name, entry.identifier, entry)]
        if kind not in (stat.S_IFREG, 0):
            return []
        date = mac_date(entry.get_modification_time_as_integer())
        found: list[File | Folder] = [file := self._file(name, date, entry)]
        if not kind and file.size:  # The library will not read such a file, but says where it lies.
            runs = [entry.get_extent(index)[:2] for index in range(entry.number_of_extents)]
            file.chunks = partial(stored, self._medium, runs, file.size)
        # A compressed file keeps its data in the resource fork.
        has_fork = entry.has_resource_fork() and not entry.has_extended_attribute_by_name("com.apple.decmpfs")
        if has_fork and (fork := entry.get_resource_fork()).size:
            found.append(self._file(name + FORK, date, fork))
        return found


def _has_no_fork(entry: Any) -> bool:
    try:
        entry.get_number_of_extents()
    except OSError as failure:
        return "fork descriptor from directory entry" in str(failure)
    return False


class RareExt(_FileSystem):
    """The Sleuth Kit refuses clusters (bigalloc), and misplaces the inodes of a volume that has grown (meta_bg)."""

    @staticmethod
    def is_needed(medium: Readable) -> bool:
        incompatible, read_only = struct.unpack("<II", exactly(medium, 1120, 8))
        return bool(incompatible & 0x10 or read_only & 0x200)

    def __init__(self, medium: Readable) -> None:
        import pyfsext

        blocks, shift = struct.unpack("<I16xI", exactly(medium, 1028, 24))
        self.volume_bytes = blocks << 10 + shift
        super().__init__(pyfsext.volume(), medium)

    def _entry(self, folder: Folder, name: str, entry: Any) -> list[File | Folder]:
        if stat.S_ISDIR(mode := entry.file_mode):
            return [Folder(name, entry.inode_number, entry)]
        if not stat.S_IFMT(mode):
            raise Damage("the file's record is damaged or missing")
        seconds = (entry.get_modification_time_as_integer() or 0) // 10**9
        return [self._file(name, utc_date(seconds) if seconds else "", entry)] if stat.S_ISREG(mode) else []
