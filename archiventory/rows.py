"""The row, and its one stored form: a UTF-8 line of four tab-separated fields."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple


class Row(NamedTuple):
    identifier: str
    tool: str
    property: str
    value: str


_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
_ESCAPED = re.compile(r"\\([\\tnr])")
_UNESCAPES = {"\\": "\\", "t": "\t", "n": "\n", "r": "\r"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


def clean(text: str) -> str:
    """Write undecodable bytes (surrogate escapes), and control characters but tab, LF and CR, as %XX. One way."""
    return text if text.isprintable() else _UNPRINTABLE.sub(_percent, text)


def exact_hex(text: str) -> str:
    """The text's exact bytes in hexadecimal, if `clean` would lose them. Otherwise nothing."""
    return "" if clean(text) == text else b"".join(map(_bytes_of, text)).hex()


def _percent(match: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in _bytes_of(match[0]))


def _bytes_of(character: str) -> bytes:
    return character.encode(errors="surrogateescape" if "\udc80" <= character <= "\udcff" else "surrogatepass")


def escape(text: str) -> str:
    """A field as it stands in a line."""
    if text.isprintable() and "\\" not in text:
        return text
    return clean(text).translate(_ESCAPES)


def lines_of(identifiers: Sequence[str], answers: Sequence[Sequence[tuple[str, Sequence[tuple[str, str]]]]]) -> bytes:
    """Each member's properties, tool by tool, as rows. Few fields need escaping, so all are checked at once."""
    rows = [
        (identifier, tool, name, value)
        for identifier, found in zip(identifiers, answers, strict=True)
        for tool, findings in found
        for name, value in findings
    ]
    fields = "".join(chain.from_iterable(rows))
    is_plain = fields.isprintable() and "\\" not in fields
    lines = map("\t".join, rows if is_plain else (map(escape, row) for row in rows))
    return "\n".join((*lines, "")).encode()


def unescape(field: str) -> str:
    return _ESCAPED.sub(lambda match: _UNESCAPES[match[1]], field) if "\\" in field else field


def parse(lines: bytes) -> list[Row]:
    """The rows of whole lines."""
    return [Row(*map(unescape, line.split("\t"))) for line in lines.decode().split("\n")[:-1]]


def spreadsheet_text(value: str) -> str:
    """A cell that a spreadsheet shows and does not run. Plain numbers stay numbers."""
    if (value.startswith(_FORMULA_STARTS) or value.lstrip().startswith(_FORMULA_STARTS)) and not _NUMBER.fullmatch(
        value
    ):
        return "'" + value
    return value
