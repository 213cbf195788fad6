"""The names of a RAR's volumes."""

import re

from archiventory.containers.container import Container
from archiventory.containers.formats.rar.blocks import Layout
from identifiers.binary.readable import Readable

_PART = r"(?ais)(.*\.part)(\d{1,9})((?:of\d+)?\.)(rar|exe|sfx)"
_NUMBERED = r"(?ais)(.*?)(\d{1,9})(\D*\.)(rar|exe|sfx)"
_NUMBER_LAST = r"(?as)(.*\.)(\d{3})()()"
_LETTERED = r"(?ai)[r-z]\d\d"


class Volumes:
    """The set that a file belongs to. Volumes are counted from 0."""

    def __init__(self, container: Container, layout: Layout) -> None:
        self._container = container
        name = container.name.rpartition("/")[2]
        self._stem, _, suffix = name.rpartition(".") if "." in name else (name, "", "")
        self._is_upper = suffix.isupper()
        self._numbered = re.fullmatch(_PART, name) or re.fullmatch(_NUMBER_LAST, name)
        if layout.has_numbered_names and layout.is_volume and not self._numbered:
            self._numbered = re.fullmatch(_NUMBERED, name)
        by_name = 0
        if self._numbered:
            by_name = max(0, int(self._numbered[2]) - 1)
        elif re.fullmatch(_LETTERED, suffix):
            by_name = 1 + 100 * (ord(suffix[0].lower()) - ord("r")) + int(suffix[1:])
        self.own = 0 if layout.is_later_volume is False else by_name
        """The file's place in the set."""
        self._first_number = int(self._numbered[2]) - self.own if self._numbered else 0

    def name(self, place: int) -> str:
        return self._names(place)[0]

    def open(self, place: int) -> Readable | None:
        if place == self.own:
            return self._container.source
        return next(filter(None, map(self._container.neighbour, self._names(place))), None)

    def _names(self, place: int) -> list[str]:
        """The likeliest first. The first volume may be a program, and sets are sometimes renamed to the old way."""
        first = ["RAR", "EXE", "SFX"] if self._is_upper else ["rar", "exe", "sfx"]
        letter = chr(ord(first[0][0]) + min(8, (place - 1) // 100))
        names = [f"{self._stem}.{suffix}" for suffix in ([f"{letter}{(place - 1) % 100:02}"] if place else first)]
        if not self._numbered:
            return names
        before, digits, between, suffix = self._numbered.groups()
        start = f"{before}{self._first_number + place:0{len(digits)}}{between}"
        if not suffix:
            return [start]
        return [start + first[0], *names] if place else [start + each for each in first]
