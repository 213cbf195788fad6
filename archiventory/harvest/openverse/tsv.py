"""Openverse's image TSV, version 001: its columns and their types, and a reader that names each malformed row."""

import io
import re
from collections.abc import Iterator
from typing import BinaryIO

import msgspec

from archiventory.errors import ArchiventoryError
from archiventory.rows import unescape

NULL = r"\N"
COLUMNS = {
    "foreign_identifier": "varchar(3000)",
    "foreign_landing_url": "varchar(1000)",
    "url": "varchar(3000)",
    "thumbnail": "varchar(3000)",
    "filetype": "varchar(5)",
    "filesize": "integer",
    "license": "varchar(50)",
    "license_version": "varchar(25)",
    "creator": "varchar(2000)",
    "creator_url": "varchar(2000)",
    "title": "varchar(5000)",
    "meta_data": "jsonb",
    "tags": "jsonb",
    "category": "varchar(80)",
    "watermarked": "boolean",
    "provider": "varchar(80)",
    "source": "varchar(80)",
    "ingestion_type": "varchar(80)",
    "width": "integer",
    "height": "integer",
}
REQUIRED = ("foreign_identifier", "foreign_landing_url", "url", "license", "license_version")
LONGEST = {name: int(kind[8:-1]) for name, kind in COLUMNS.items() if kind.startswith("varchar")}
MOST_MALFORMED = 10

_INTEGER = re.compile(r" *[+-]?[0-9]{1,10} *")
_BOOLEANS = ("t", "f", "true", "false")
_JSON_SHAPES: dict[str, type] = {"meta_data": dict, "tags": list}
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_JSON_NUL = re.compile(r"(?<!\\)(?:\\\\)*\\u0000")


def looks_like_tsv(start: bytes) -> bool:
    """An inventory's rows have exactly four fields."""
    return b"\0" not in start and any(line.count(b"\t") == len(COLUMNS) - 1 for line in start.splitlines())


class TsvReader:
    def __init__(self, name: str) -> None:
        self._name = "standard input" if name == "-" else name
        self.malformed: list[str] = []
        """A message for each row that was left out."""

    def records(self, stream: BinaryIO) -> Iterator[list[int | str | None]]:
        """Each is the number of its line, then its fields."""
        for number, line in enumerate(io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape"), 1):
            if not line.strip():
                continue
            try:
                yield [number, *_fields(line.removesuffix("\n"))]
            except ValueError as error:
                self.malformed.append(f"{self._name}, line {number}: {error}")
                if len(self.malformed) > MOST_MALFORMED:
                    heading = f"more than {MOST_MALFORMED} rows are malformed, so nothing was loaded:"
                    raise ArchiventoryError("\n".join([heading, *self.malformed])) from None


def _fields(line: str) -> list[str | None]:
    if _NOT_TEXT.search(line):
        raise ValueError("it is not UTF-8 text")
    fields = [None if field in (NULL, "") else unescape(field) for field in map(_unquoted, line.split("\t"))]
    if len(fields) != len(COLUMNS):
        raise ValueError(f"it has {len(fields)} tab-separated fields, not {len(COLUMNS)}")
    if fields[:3] == list(COLUMNS)[:3]:
        raise ValueError("it is a header")
    for name, field in zip(COLUMNS, fields, strict=True):
        if field is not None and (fault := _fault(name, field)):
            raise ValueError(f"{name} {fault}")
    return fields


def _unquoted(field: str) -> str:
    """Openverse's text has no double quotes, so any around a field are a spreadsheet's."""
    return field[1:-1].replace('""', '"') if _QUOTED.fullmatch(field) else field


def _fault(name: str, field: str) -> str:
    if name in LONGEST:
        return f"is longer than {LONGEST[name]} characters" if len(field) > LONGEST[name] else ""
    if COLUMNS[name] == "integer":
        return "" if _INTEGER.fullmatch(field) and abs(int(field)) < 1 << 31 else "is not a 32-bit integer"
    if COLUMNS[name] == "boolean":
        return "" if field.lower() in _BOOLEANS else "is not t or f"
    try:
        msgspec.json.decode(field, type=_JSON_SHAPES[name])
    except (msgspec.DecodeError, RecursionError) as error:
        return f"is not the JSON that it should be: {error}"
    return "holds a NUL character" if _JSON_NUL.search(field) else ""
