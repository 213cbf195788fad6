"""Tables for a person at a terminal."""

import shutil
import sys
import unicodedata
from collections.abc import Sequence
from itertools import accumulate

from archiventory.rows import escape

_GAP = "  "
_NARROWEST = 12


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]], indent: str = "") -> None:
    """Numbers are aligned right. On a terminal the widest columns are cut to fit; too many stand one below another."""
    lines = [list(map(escape, header)), *([_text(value) for value in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    is_number = [any(isinstance(row[n], int | float | Figure) for row in rows) for n in range(len(header))]
    if sys.stdout.isatty():
        room = shutil.get_terminal_size().columns - len(indent) - len(_GAP) * (len(header) - 1)
        _shrink(widths, is_number, room)
        if rows and sum(widths) > room:
            _print_records(lines[0], lines[1:], indent)
            return
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print(indent + _GAP.join(map(_fitted, line, widths, is_number)).rstrip())


def _print_records(header: Sequence[str], lines: Sequence[Sequence[str]], indent: str) -> None:
    width = max(map(_width, header))
    room = max(_NARROWEST, shutil.get_terminal_size().columns - len(indent) - width - len(_GAP))
    for line in lines:
        print()
        for name, text in zip(header, line, strict=True):
            if text:
                print(indent + (_fitted(name, width, False) + _GAP + _fitted(text, room, False)).rstrip())


class Figure(str):
    """A number that has been formatted already."""


def _text(value: object) -> str:
    return "" if value is None else f"{value:,}" if type(value) is int else escape(str(value))


def _shrink(widths: list[int], is_number: list[bool], room: int) -> None:
    texts = [n for n, numeric in enumerate(is_number) if not numeric]
    for n in texts:
        widths[n] = min(widths[n], max(room, _NARROWEST))
    while texts and sum(widths) > room and widths[widest := max(texts, key=widths.__getitem__)] > _NARROWEST:
        widths[widest] -= 1


def _fitted(text: str, width: int, is_number: bool) -> str:
    if _width(text) > width:
        text = text[: sum(end < width for end in accumulate(map(_width, text[: 4 * width])))] + "…"
    padding = " " * (width - _width(text))
    return padding + text if is_number else text + padding


def _width(text: str) -> int:
    """In a terminal's cells: none for an accent, two for a Chinese character."""
    if text.isascii():
        return len(text)
    visible = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in visible)
