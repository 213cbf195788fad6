"""Split ZIPs (APPNOTE 8): a.z01, a.z02 and so on, and last a.zip, which has the directory and stands for the set."""

import re
import struct
from collections.abc import Iterator

from archiventory.containers.container import Container
from archiventory.containers.formats.zip.volumes import Volumes, found_volumes
from identifiers.binary.readable import Readable
from identifiers.binary.zip_directory import END_BYTES, END_SIGNATURE, TAIL_BYTES, Directory, Entry, find_directory
from identifiers.binary.zip_entries import local_entry

_SPLIT_SIGNATURE = b"PK\7\x08"
_EARLIER = re.compile(r"(.*\.)(zx?)(0[1-9]|[1-9]\d{1,4})", re.ASCII | re.DOTALL | re.IGNORECASE)
_DISKS_AND_COMMENT = struct.Struct("<4xHH12xH")
_LOCATOR, _LOCATOR_BYTES = b"PK\6\7", 20
_MOST_VOLUMES = 20_000


def last_name(container: Container) -> str:
    """For a volume before the last, the name of the last. Empty for any other file."""
    if not container.name[-1:].isdigit() or not (match := _EARLIER.fullmatch(container.name)):
        return ""
    suffix = "zip" + match[2][1:]
    last = match[1] + (suffix.upper() if match[2].isupper() else suffix)
    if match[3] == "01":
        return last if container.head.startswith(b"PK") else ""
    # Other things have such names: .z64 and .z80 are programs for old machines.
    before = _name(last, int(match[3]) - 1)
    return last if match[3] < "1" or container.neighbour(before) or container.neighbour(_name(last, 1)) else ""


def has_leader(container: Container, last: str) -> bool:
    """Whether another file reads this volume: the last, or failing that the first."""
    source, first = container.neighbour(last), _name(last, 1)
    if source and (earlier_volumes(source) or (_is_without_end(source) and _has_first(container, last))):
        return True
    return container.name != first and _has_first(container, last)


def without_last(container: Container, last: str) -> Volumes:
    """For a volume that has no leader."""
    if container.name != _name(last, 1):
        return Volumes([(_name(last, 1), None), (container.name, container.source)], 1, last)
    return Volumes(found_volumes(container, lambda number: _name(last, number)), 1, last)


def ended_by(container: Container, directory: Directory | None) -> Volumes | None:
    """The set whose last volume the file is, if any. `directory` is what the file has by itself."""
    source, last = container.source, container.name
    if count := earlier_volumes(source):
        earlier = [(name, container.neighbour(name)) for name in (_name(last, n + 1) for n in range(count))]
    elif not directory and _is_without_end(source) and _has_first(container, last):
        earlier = found_volumes(container, lambda number: _name(last, number))
        earlier[0] = (_name(last, 1), container.neighbour(_name(last, 1)))
    else:
        return None
    return Volumes([*earlier, (last, source)], 1)


def earlier_volumes(source: Readable) -> int:
    """How many come before this one, by its end record."""
    tail = source.read(max(0, source.size - TAIL_BYTES), TAIL_BYTES)
    if (at := tail.rfind(END_SIGNATURE, 0, max(0, len(tail) - END_BYTES + 4))) < 0:
        return 0
    disk: int
    disk, directory_disk, comment = _DISKS_AND_COMMENT.unpack_from(tail, at)
    if disk == 0xFFFF and at >= _LOCATOR_BYTES and tail.startswith(_LOCATOR, at - _LOCATOR_BYTES):
        disk, directory_disk = int.from_bytes(tail[at - 4 : at], "little") - 1, 0
    if not 0 < disk <= _MOST_VOLUMES or directory_disk > disk or tail[at + END_BYTES + comment :].strip(b"\0\x1a"):
        return 0
    return 0 if _is_whole(source) else disk


class SplitDirectory(Directory):
    """Its offsets count from the start of each entry's volume."""

    def __init__(self, volumes: Volumes, found: Directory) -> None:
        super().__init__(volumes, found.start, found.end, 0, found.count, found.zip_end)
        self._volumes = volumes

    def __iter__(self) -> Iterator[Entry]:
        for entry in super().__iter__():
            entry.offset = self._volumes.position(entry.disk, entry.offset)
            yield entry


def _is_whole(source: Readable) -> bool:
    """Volumes get joined, and some writers count from 1: then the file's first entry is the directory's first."""
    directory = find_directory(source)
    first = next(iter(directory), None) if directory else None
    if not directory or not first:
        return False
    places = (first.offset, first.offset - directory.shift)
    return any(at >= 0 and (local := local_entry(source, at)) and local.name == first.name for at in places)


def _is_without_end(source: Readable) -> bool:
    """As a last volume is when it is cut."""
    return not find_directory(source)


def _has_first(container: Container, last: str) -> bool:
    first = container.neighbour(_name(last, 1)) if last.lower().endswith((".zip", ".zipx")) else None
    return first is not None and first.read(0, 4) == _SPLIT_SIGNATURE


def _name(last: str, number: int) -> str:
    stem, dot, suffix = last.rpartition(".") if "." in last else (last, ".", "")
    letters = "zx" if suffix.lower() == "zipx" else "z"
    return f"{stem}{dot}{letters.upper() if suffix.isupper() else letters}{number:02}"
