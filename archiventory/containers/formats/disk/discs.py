"""The files of an optical disc. Its trees mostly name the same bytes, and each file is given once."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from archiventory.containers import Container, Cut, Damage
from archiventory.containers.formats.disk import iso9660, signs, volumes
from archiventory.containers.formats.disk.files import File
from archiventory.containers.formats.disk.media import Window, check_length
from archiventory.containers.formats.disk.signs import DESCRIPTORS, DISC_SECTOR, RAW_DISC_SECTOR
from identifiers.binary.readable import Readable

_MOST_DESCRIPTORS = 64
_MOST_TREES = 4
_APPLE = ("HFS", "HFS+")
_COMMON_START = re.compile(r"[A-Za-z0-9]{0,4}")
_UNDECODED = re.compile("[\udc80-\udcff]")


class RawSectors:
    """The 2048 bytes of data in each whole sector of a CD."""

    def __init__(self, source: Readable, header: int) -> None:
        self._source, self._header = source, header
        self.size = source.size // RAW_DISC_SECTOR * DISC_SECTOR

    def read(self, offset: int, length: int) -> bytes:
        parts: list[bytes] = []
        for number in range(offset // DISC_SECTOR, -(-min(offset + length, self.size) // DISC_SECTOR)):
            sector = self._source.read(number * RAW_DISC_SECTOR, RAW_DISC_SECTOR)
            is_form_2 = self._header == 24 and sector[18] & 0x20
            if number >= 16 and (is_form_2 or not sector.startswith(signs.SYNC)):
                if parts:
                    break
                raise Damage("the sector holds sound or video, and no plain data")
            parts.append(sector[self._header : self._header + DISC_SECTOR])
        return b"".join(parts)[offset % DISC_SECTOR :][:length]


def disc_files(container: Container, medium: Readable, prefix: str) -> list[File]:
    """In the order of the medium."""
    merged = _Merged()
    for tree in _trees(container, medium, prefix):
        merged.add(tree)
    places = {file.place for file in merged.files if file.size and file.place}
    for name, volume in _other_volumes(container, medium):
        if volume.start in places:
            continue  # A boot image is often both a partition and a file, which will be opened in its turn.
        if signs.file_system(volume) in _APPLE:
            merged.add(volumes.volume_files(container, volume, prefix))
        else:
            merged.files += volumes.volume_files(container, volume, f"{prefix}{name}/")
    return sorted((file for file in merged.files if not file.is_special), key=lambda file: file.place)


def _trees(container: Container, medium: Readable, prefix: str) -> list[Iterable[File]]:
    """The one with the best names comes first."""
    trees, has_udf = _descriptors(container, medium)
    if not (trees or has_udf):
        raise Damage("the disc's volume descriptor is missing")
    trees.sort(key=lambda tree: (not tree.has_rock_ridge, not tree.is_joliet))
    walks: list[Iterable[File]] = [tree.files(container, prefix) for tree in trees]
    claimed = max((tree.volume_bytes for tree in trees), default=0)
    if has_udf:
        from archiventory.containers.formats.disk import udf

        try:
            tree = udf.Tree(medium)
        except Damage as damage:
            container.note(("error", f"the disc's UDF tree cannot be read: {damage}"))
        else:
            walks.insert(sum(tree.has_rock_ridge for tree in trees), tree.files(container, prefix))
            claimed = claimed or tree.volume_bytes
    check_length(container, medium, claimed, "the disc")
    return walks


def _descriptors(container: Container, medium: Readable) -> tuple[list[iso9660.Tree], bool]:
    """The ISO 9660 trees, the later ones first, and whether there is UDF."""
    found: dict[bytes, bytes] = {}
    has_udf = has_gap = False
    for at in range(DESCRIPTORS, DESCRIPTORS + _MOST_DESCRIPTORS * DISC_SECTOR, DISC_SECTOR):
        data = medium.read(at, DISC_SECTOR)
        if len(data) < DISC_SECTOR and not (found or has_udf):
            raise Cut("the disc ends before its volume descriptor")
        if data.startswith((b"\1CD001", b"\2CD001")) and len(data) == DISC_SECTOR:
            if has_gap:
                container.note(("error", "one of the disc's volume descriptors is damaged"))
            found.setdefault(data[156:174], data)
        has_udf |= data.startswith((b"\0NSR02", b"\0NSR03"))
        is_ended = data[1:6] not in (b"CD001", b"BEA01", b"NSR02", b"NSR03", b"BOOT2", b"CDW02")
        # With sectors of 4096 bytes, UDF leaves every other place empty.
        if data.startswith(b"\0TEA01") or (is_ended and (has_gap or medium.read(at - DISC_SECTOR, 1) == b"\xff")):
            break
        has_gap = is_ended
    return [iso9660.Tree(medium, data) for data in reversed(list(found.values())[:_MOST_TREES])], has_udf


def _other_volumes(container: Container, medium: Readable) -> Iterator[tuple[str, Window]]:
    """A hybrid's volume for the Mac, and the partitions that let a disc boot from a stick."""
    if signs.file_system(medium) in _APPLE:
        yield "", Window(medium, 0, medium.size)
    if not signs.partition_table(medium):
        return
    from archiventory.containers.formats.disk.partitions import partitions

    try:
        found = partitions(medium)
    except Damage as damage:
        container.note(("warning", f"the partition table before the disc cannot be read: {damage}"))
        return
    for number, partition in enumerate(found, 1):
        volume = Window(medium, partition.start, partition.size)
        if partition.start and signs.file_system(volume):
            yield f"partition {number}", volume
        elif partition.start >= medium.size:
            check_length(container, medium, partition.start + partition.size, "the image")


class _Merged:
    def __init__(self) -> None:
        self.files: list[File] = []
        self._known: dict[Hashable, list[File]] = {}

    def add(self, tree: Iterable[File]) -> None:
        """Names that share their bytes within one tree are all files. Only as many are dropped as are known."""
        counts = Counter[Hashable]()
        for file in tree:
            identity = _identity(file)
            same, count = self._known.setdefault(identity, []), counts.get(identity, 0)
            counts[identity] = count + 1
            if count == len(same):
                same.append(file)
                self.files.append(file)
            elif file.size and len(same) == 1 and _UNDECODED.search(same[0].key) and not _UNDECODED.search(file.key):
                same[0].key = file.key  # Rock Ridge does not say which code page it uses.


def _identity(file: File) -> Hashable:
    if not file.is_readable or (file.size and not file.place):
        return file.key, file.size
    if file.size:
        return file.place, file.packed_size or file.size
    # An empty file has no place, and each tree shortens its name in its own way.
    start = _COMMON_START.match(file.key.rpartition("/")[2])
    return start and start[0].upper()
