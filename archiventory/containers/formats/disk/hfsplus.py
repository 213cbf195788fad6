"""HFS+ and HFSX, read by libfshfs. The Sleuth Kit's wheels give a compressed file as empty, without a word."""

import stat
import struct
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyfshfs

from archiventory.containers import Container, Damage
from archiventory.containers.formats.disk.files import FORK, File, Folder, unreadable, walk
from archiventory.containers.formats.disk.hfs import mac_date
from archiventory.containers.formats.disk.media import FileObject, Library, Window, exactly

_ROOT = 2
_JOURNAL = (".journal", ".journal_info_block")
_PRIVATE = ("HFS+ Private Data", ".HFS+ Private Directory Data")
"""The homes of the files and folders that have hard links."""


class HfsPlus:
    def __init__(self, medium: Window) -> None:
        self._start = 0
        if (header := exactly(medium, 1024, 162)).startswith(b"BD"):
            block, first, start = struct.unpack_from(">I4xH96xH", header, 20)
            self._start = first * 512 + start * block
        block, blocks = struct.unpack(">II", exactly(medium, self._start + 1064, 8))
        self.volume_bytes: int = self._start + block * blocks
        self._library, self._volume = Library(), pyfshfs.volume()
        self._medium = Window(medium, self._start, medium.size)

    def files(self, container: Container, prefix: str) -> Iterator[File]:
        call = self._library.call
        call(self._volume.open_file_object, FileObject(self._library, self._medium))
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
            if folder.identity == _ROOT and (name in _JOURNAL or name.strip("\0\u2400\r") in _PRIVATE):
                continue
            try:
                yield from call(self._entry, name, entry)
            except Damage as damage:
                yield unreadable(name, damage)
        if lost:
            raise lost

    def _entry(self, name: str, entry: Any) -> list[File | Folder]:
        kind = stat.S_IFMT(entry.file_mode)
        # The classic Mac OS leaves the mode empty.
        if kind == stat.S_IFDIR or (not kind and _is_folder(entry)):
            return [Folder(name, entry.identifier, entry)]
        if kind not in (stat.S_IFREG, 0):
            return []
        date = mac_date(entry.get_modification_time_as_integer())
        found: list[File | Folder] = [self._file(name, date, entry)]
        # A compressed file keeps its data in the resource fork.
        has_fork = entry.has_resource_fork() and not entry.has_extended_attribute_by_name("com.apple.decmpfs")
        if has_fork and (fork := entry.get_resource_fork()).size:
            found.append(self._file(name + FORK, date, fork))
        return found

    def _file(self, key: str, date: str, fork: Any) -> File:
        size = fork.size
        place = self._start + fork.get_extent(0)[0] if size and fork.number_of_extents else 0
        read = fork.read_buffer_at_offset
        return File(key, size, date, place, partial(self._library.chunks, lambda at, length: read(length, at), size))


def _is_folder(entry: Any) -> bool:
    try:
        entry.get_number_of_extents()
    except OSError:
        return True
    return False
