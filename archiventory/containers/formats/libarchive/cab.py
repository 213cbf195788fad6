"""The members of a cabinet, or of a set of them.

libarchive reads no set, and refuses a whole cabinet in which two files share their bytes, as installers' often do. So
it is given each folder (a run of files that are compressed together) as a cabinet with one file, which is divided here.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from archiventory.containers.container import Container
from archiventory.containers.formats.libarchive.dos import dos_date, dos_name
from archiventory.containers.formats.libarchive.entries import twin
from archiventory.containers.formats.libarchive.headers import CAB_MAGIC
from archiventory.containers.formats.libarchive.library import Archive, library
from archiventory.containers.member import Member, error
from identifiers.binary.readable import Cut, Damage, Readable

_HEADER = struct.Struct("<8sI4xI4x2sHHHHH")
_RESERVES = struct.Struct("<HBB")
_FOLDER = struct.Struct("<IHH")
_FILE = struct.Struct("<IIHHHH")
_BLOCK = struct.Struct("<IHH")
_HAS_PREVIOUS, _HAS_NEXT, _HAS_RESERVES = 1, 2, 4
_FROM_PREVIOUS, _TO_NEXT, _THROUGH = 0xFFFD, 0xFFFE, 0xFFFF
_BLOCK_BYTES = 1 << 15
_LONGEST_FOLDER = 0xFFFF * _BLOCK_BYTES
_LONGEST_NAME = 1024
_CUT = "the cabinet is cut short"


class _File(NamedTuple):
    offset: int
    size: int
    key: str
    date: str


class _Part(NamedTuple):
    """As much of a folder as lies in one cabinet."""

    cabinet: "Cabinet"
    at: int
    blocks: int
    method: int


class _Folder:
    def __init__(self, part: _Part) -> None:
        self.parts = [part]
        self.files: list[_File] = []
        self.lacks_start = self.lacks_end = False


class Cabinet:
    """Raises Damage if the header cannot be read."""

    def __init__(self, source: Readable, start: int = 0) -> None:
        self.source, self.start, self._at = source, start, start
        magic, _, self._files_at, _, self._folders, self._files, flags, self.set, self.number = self._take(_HEADER)
        if not magic.startswith(CAB_MAGIC[:4]):
            raise Damage("the cabinet's header is damaged")
        reserve, self._folder_reserve, self.block_reserve = self._take(_RESERVES) if flags & _HAS_RESERVES else (0,) * 3
        self._at += reserve
        self.previous = self._neighbour() if flags & _HAS_PREVIOUS else b""
        self.next = self._neighbour() if flags & _HAS_NEXT else b""

    def _take(self, layout: struct.Struct) -> tuple[Any, ...]:
        data = _exactly(self.source, self._at, layout.size)
        self._at += layout.size
        return layout.unpack(data)

    def _text(self) -> bytes:
        text, end, _ = self.source.read(self._at, _LONGEST_NAME).partition(b"\0")
        if not end:
            raise Cut(_CUT) if len(text) < _LONGEST_NAME else Damage("the cabinet's list of files is damaged")
        self._at += len(text) + 1
        return text

    def _neighbour(self) -> bytes:
        name, _disk = self._text(), self._text()
        return name

    def folders(self, container: Container) -> list[_Folder]:
        folders = []
        for _ in range(self._folders):
            at, blocks, method = self._take(_FOLDER)
            folders.append(_Folder(_Part(self, self.start + at, blocks, method)))
            self._at += self._folder_reserve
        self._at = self.start + self._files_at
        try:
            for _ in range(self._files):
                size, offset, place, day, time, _ = self._take(_FILE)
                file = _File(offset, size, dos_name(container, self._text()), dos_date(day, time))
                number = {_FROM_PREVIOUS: 0, _THROUGH: 0, _TO_NEXT: len(folders) - 1}.get(place, place)
                if not 0 <= number < len(folders):
                    container.note(error(self._at, f"the entry {file.key} is in no folder of the cabinet"))
                    continue
                folders[number].files.append(file)
                folders[number].lacks_start |= place in (_FROM_PREVIOUS, _THROUGH)
                folders[number].lacks_end |= place in (_TO_NEXT, _THROUGH)
        except Damage as damage:
            container.note(error(self._at, damage))
        return folders


def _exactly(source: Readable, at: int, size: int) -> bytes:
    if len(data := source.read(at, size)) < size:
        raise Cut(_CUT)
    return data


def _beside(container: Container, cabinet: Cabinet, name: bytes) -> Cabinet | None:
    """The cabinet of the same set that has this name. Those who wrote the name did not mind its case."""
    text = dos_name(container, name)
    for spelling in dict.fromkeys((text, text.lower(), text.upper())) if text else ():
        if source := container.neighbour(spelling):
            with suppress(Damage):
                if (found := Cabinet(source)).set == cabinet.set:
                    return found
    return None


def _set_from(container: Container, first: Cabinet) -> Iterator[Cabinet]:
    cabinet = first
    yield cabinet
    while (following := _beside(container, cabinet, cabinet.next)) and following.number == cabinet.number + 1:
        yield (cabinet := following)


def is_read_with_earlier(container: Container) -> bool:
    try:
        own = Cabinet(container.source)
    except Damage:
        return False
    earlier = _beside(container, own, own.previous)
    if not earlier or earlier.number >= own.number:
        return False
    return any(cabinet.number == own.number for cabinet in _set_from(container, earlier))


def read_cab(container: Container, start: int) -> Iterator[Member]:
    library()
    first = last = Cabinet(container.source, start)
    if first.previous:
        container.note(error(start, _missing(container, first.previous)))
    held: list[_Folder] = []
    for last in _set_from(container, first):
        folders = last.folders(container)
        if held and folders and held[0].lacks_end and folders[0].lacks_start:
            folders[0] = _joined(held.pop(), folders[0])
        held += folders
        for folder in held[:-1]:
            yield from _members(container, folder)
        del held[:-1]  # The last may go on in the next cabinet.
    for folder in held:
        yield from _members(container, folder)
    if last.next:
        container.note(error(start, _missing(container, last.next)))


def _missing(container: Container, name: bytes) -> Damage:
    return container.missing_volume(dos_name(container, name)) if name else Damage("the cabinet's header is damaged")


def _joined(folder: _Folder, rest: _Folder) -> _Folder:
    """A file that lies in both cabinets is listed in both."""
    listed = set(folder.files)
    folder.files += (file for file in rest.files if file not in listed)
    folder.parts += rest.parts
    folder.lacks_end = rest.lacks_end
    return folder


def _members(container: Container, folder: _Folder) -> Iterator[Member]:
    where = folder.parts[0].at
    size = min(max((file.offset + file.size for file in folder.files if file.size), default=0), _LONGEST_FOLDER)
    blocks = _Blocks(container, folder)
    with Archive("cab", chain([_lone_header(folder.parts[0].method, size)], blocks.each)) as archive:
        stream = _Unpacked(container, archive, size)
        previous, place = Member(""), None
        for file in sorted(folder.files, key=lambda file: file.offset):
            facts = {"date": file.date} if file.date else {}
            if not file.size:
                yield container.entry(file.key, 0, (), facts)
            elif place == (file.offset, file.size):
                yield twin(previous, file.key, facts)
            else:
                member = container.entry(file.key, file.size, stream.chunks(file.offset, file.size), facts, where)
                # The list of files has no checksum. But a changed number leaves a gap or an overlap.
                if file.offset > sum(place or ()) and not member.notes:
                    member.notes = (error(where, "bytes before the entry belong to no file, so the list is damaged"),)
                previous, place = twin(member, "", {}), (file.offset, file.size)
                yield member
    if not stream.damage and not (folder.lacks_start or folder.lacks_end) and blocks.total() > size:
        container.note(error(where, "a folder's last bytes belong to no file, so the list of files is damaged"))


def _lone_header(method: int, size: int) -> bytes:
    file = _FILE.pack(size, 0, 0, 0, 0, 0) + b"folder\0"
    files_at = _HEADER.size + _FOLDER.size
    folder = _FOLDER.pack(files_at + len(file), -(-size // _BLOCK_BYTES), method)
    return _HEADER.pack(CAB_MAGIC, 0, files_at, b"\3\1", 1, 1, 0, 0, 0) + folder + file


class _Blocks:
    """A folder's blocks, with any that two cabinets share made whole."""

    def __init__(self, container: Container, folder: _Folder) -> None:
        self._container, self._folder, self._total = container, folder, 0
        self.each = self._each()

    def total(self) -> int:
        """The unpacked size of them all."""
        try:
            for _ in self.each:
                self._container.allowance.count_unpacked(_BLOCK_BYTES)
        except Damage as damage:
            self._container.note(error(self._folder.parts[0].at, damage))
        return self._total

    def _each(self) -> Iterator[bytes]:
        folder, begun = self._folder, b""
        if folder.lacks_start:
            raise _missing(self._container, folder.parts[0].cabinet.previous)
        for cabinet, at, count, _ in folder.parts:
            header_bytes = _BLOCK.size + cabinet.block_reserve
            for _ in range(count):
                header = _exactly(cabinet.source, at, header_bytes)
                checksum, packed_size, size = _BLOCK.unpack_from(header)
                data = _exactly(cabinet.source, at + header_bytes, packed_size)
                at += header_bytes + packed_size
                # Checked here, since libarchive may give a block's bytes first. Writers differ over the reserve.
                if checksum and checksum ^ _checksum(data) not in (_checksum(header[4:8]), _checksum(header[4:])):
                    raise Damage("the compressed data is damaged (a block's checksum is wrong)")
                if len(begun := begun + data) > 0xFFFF:
                    raise Damage("the compressed data is damaged (a block is too long)")
                if size:
                    self._total += size
                    yield _BLOCK.pack(0, len(begun), size) + begun
                    begun = b""
        if folder.lacks_end:
            raise _missing(self._container, folder.parts[-1].cabinet.next)


def _checksum(data: bytes) -> int:
    """The exclusive or of its 32-bit words. Any bytes left over count in the other order."""
    words = len(data) // 4
    folded = int.from_bytes(data[: 4 * words], "little")
    while words > 1:
        words = (words + 1) // 2
        folded = folded >> 32 * words ^ folded & (1 << 32 * words) - 1
    return folded ^ int.from_bytes(data[len(data) & ~3 :])


class _Unpacked:
    """A folder's bytes, which can be read only forwards."""

    def __init__(self, container: Container, archive: Archive, size: int) -> None:
        self._pieces = self._read(container, archive, size)
        self._piece, self._piece_at, self._given = b"", 0, 0
        self.damage: Damage | None = None

    def _read(self, container: Container, archive: Archive, size: int) -> Iterator[bytes]:
        try:
            archive.next_entry()
            for piece in archive.chunks(size, has_checksum=False):
                container.allowance.count_unpacked(len(piece))
                yield piece
        except Damage as damage:
            self.damage = damage

    def chunks(self, at: int, size: int) -> Iterator[bytes]:
        if at < self._given:
            raise Damage("the entry overlaps another, so the list of files is damaged")
        end = at + size
        while at < end:
            while at >= self._piece_at + len(self._piece):
                self._piece_at += len(self._piece)
                self._piece = next(self._pieces, b"")
                if not self._piece:
                    raise (self.damage or Damage("the entry lies outside its folder")).with_traceback(None)
            chunk = self._piece[at - self._piece_at : end - self._piece_at]
            self._given = at = at + len(chunk)
            yield chunk
