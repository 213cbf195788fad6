"""Files that lie side by side, read as one; and the sets that are a ZIP or 7z chopped up: .001, .002 and so on."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate, count

from archiventory.containers.container import Container
from archiventory.containers.member import error
from identifiers.binary.readable import Readable
from identifiers.binary.views import Part

_NUMBERED = re.compile(r"(.*\.)(\d{3,5})", re.ASCII | re.DOTALL)
_LONGEST_GAP = 8

Volume = tuple[str, Readable | None]


class Volumes:
    """A missing volume reads as `gap_size` zeros."""

    def __init__(self, volumes: Iterable[Volume], gap_size: int, following: str = "") -> None:
        self._names, self._sources = zip(*volumes, strict=True)
        self.starts = list(accumulate((each.size if each else gap_size for each in self._sources), initial=0))
        self.size = self.starts[-1]
        self._gaps = [number for number, source in enumerate(self._sources) if not source]
        self._following = following

    def read(self, offset: int, length: int) -> bytes:
        parts, end = [], min(offset + length, self.size)
        while 0 <= offset < end:
            number = bisect_right(self.starts, offset) - 1
            source, size = self._sources[number], min(end, self.starts[number + 1]) - offset
            parts.append(source.read(offset - self.starts[number], size) if source else bytes(size))
            offset += size
        return b"".join(parts)

    def position(self, number: int, offset: int) -> int:
        """Of a byte in one volume. All those of a missing one lie where it starts."""
        if number >= len(self._sources):
            return self.size
        return self.starts[number] + (offset if self._sources[number] else 0)

    def next_gap(self, at: int) -> int:
        """The start of the first missing volume that does not end before this byte."""
        index = bisect_right(self._gaps, at, key=lambda number: self.starts[number + 1])
        return self.starts[self._gaps[index]] if index < len(self._gaps) else self.size

    def note_gaps(self, container: Container) -> None:
        for number in self._gaps:
            container.note(error(self.starts[number], container.missing_volume(self._names[number])))

    def note_early_end(self, container: Container) -> None:
        if self._following:
            container.note(error(self.size, container.missing_volume(self._following)))


def before_gap(source: Readable, at: int) -> Readable:
    """For data that starts here: a source that ends at the next missing volume."""
    return Part(source, 0, source.next_gap(at)) if isinstance(source, Volumes) else source


def found_volumes(container: Container, name_of: Callable[[int], str]) -> list[Volume]:
    """For a set that does not say how many it has: the file itself as number 1, and up to the last that is found."""
    volumes: list[Volume] = [(container.name, container.source)]
    last = 1
    for number in count(2):
        if number > last + _LONGEST_GAP:
            break
        volumes.append((name_of(number), source := container.neighbour(name_of(number))))
        last = number if source else last
    return volumes[:last]


def chopped(container: Container) -> Volumes | None:
    """The whole of which the file is the first piece, if it is named so."""
    match = _NUMBERED.fullmatch(container.name)
    if not match or int(match[2]) != 1:
        return None

    def name_of(number: int) -> str:
        return f"{match[1]}{number:0{len(match[2])}}"

    pieces = found_volumes(container, name_of)
    return Volumes(pieces, container.source.size, name_of(len(pieces) + 1))


def first_piece(name: str, suffixes: Iterable[str]) -> str:
    """For a later piece, such as a.zip.002, the name of the first. Empty for any other name."""
    match = _NUMBERED.fullmatch(name) if name[-1:].isdigit() else None
    if match and int(match[2]) > 1 and match[1][:-1].lower().endswith(tuple(suffixes)):
        return match[1] + "1".zfill(len(match[2]))
    return ""
