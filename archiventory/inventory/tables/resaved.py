"""A file of rows as an editor or a spreadsheet saves it: with a header, quotes, or other line ends."""

import codecs
import io
import itertools
import re
from io import BufferedIOBase
from typing import BinaryIO, cast

from archiventory.errors import ArchiventoryError, UsageError
from archiventory.inventory.tables.notation import changed_value
from archiventory.inventory.tables.sql import LONGEST_LINE
from archiventory.rows import Row

_STANDARD_START = re.compile(rb'(?!(?i:identifier|tool|property|value)\s*\t)[^\t"]+\t[^\t"/\0]+\t[^\t]+\t[^\t]*')
_TOOL = re.compile(r'[^"/\0]+')
_ALL_QUOTED = re.compile(r'"[^\t]*"\t"[^\t]*"\t"')
_BLOCK = 1 << 20
_FIELDS = len(Row._fields)


def is_standard(file: BufferedIOBase) -> bool:
    """Whether DuckDB can be given the file as it is."""
    first = file.readline(LONGEST_LINE)
    if first.startswith(codecs.BOM_UTF8) or not _STANDARD_START.fullmatch(first):
        return False
    blocks = itertools.chain([first], iter(lambda: file.read(_BLOCK) + file.readline(LONGEST_LINE), b""))
    return not any(
        b"\r" in block or b"\n " in block or block.startswith(b" ") or changed_value().search(block) for block in blocks
    )


def write_standard(file: BufferedIOBase, path: str, shown: str) -> None:
    """Line for line, so that a later message has the right number."""
    text = io.TextIOWrapper(cast(BinaryIO, file), "utf-8", "surrogateescape")
    order = list(range(_FIELDS))
    has_rows = False
    with open(path, "w", encoding="utf-8", errors="surrogateescape", newline="") as copy:
        for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE), ""), 1):
            fields = _fields(line.removeprefix("\ufeff").removesuffix("\n"))
            if line.isspace() or not any(fields):
                fields = []
            elif header := _header_order(fields):
                order, fields = header, []
            elif len(fields) >= _FIELDS and not any(fields[_FIELDS:]) and _TOOL.fullmatch(fields[order[1]]):
                fields = [fields[place] for place in order]
            else:
                raise ArchiventoryError(bad_line(shown, number)) if has_rows else _no_inventory(shown, number, line)
            if len(line) == LONGEST_LINE:
                raise ArchiventoryError(bad_line(shown, number))
            has_rows = has_rows or bool(fields)
            copy.write("\t".join(fields) + "\n")


def bad_line(shown: str, number: int) -> str:
    return f"{shown}, line {number}: not a row of four tab-separated UTF-8 fields under {LONGEST_LINE >> 20} MiB"


def _fields(line: str) -> list[str]:
    """No tool or property has quotation marks of its own. A name or a value alone may."""
    fields = line.split("\t")
    if not _ALL_QUOTED.match(line):
        return fields
    return [field[1:-1].replace('""', '"') if field.startswith('"') else field for field in fields]


def _header_order(fields: list[str]) -> list[int]:
    """Where each of the four columns is, if this is a header."""
    if fields[0].strip().lower() not in Row._fields:
        return []
    names = [field.strip().lower() for field in fields[:_FIELDS]]
    return [names.index(name) for name in Row._fields] if set(names) == set(Row._fields) else []


def _no_inventory(shown: str, number: int, line: str) -> UsageError:
    if line.startswith(("\udcff\udcfe", "\udcfe\udcff")):
        return UsageError(f"{shown} is UTF-16; save it as UTF-8")
    return UsageError(
        f"{shown} is not an inventory, since line {number} is no row. Give a folder that `scan -o` wrote, "
        "or the four tab-separated columns that `scan` prints by default"
    )
