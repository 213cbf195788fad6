"""Which members are wanted."""

import csv
import io
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from importlib.resources import files
from typing import BinaryIO

import msgspec

from archiventory.errors import UsageError
from archiventory.rows import clean, spreadsheet_text, unescape

_PUID = re.compile(r"[a-z][a-z-]*/[0-9]+")


class Types(msgspec.Struct, frozen=True):
    """A member is wanted if it has any one of these types, or if there are none."""

    mimes: tuple[str, ...] = ()
    """Globs, in lower case."""
    puids: tuple[str, ...] = ()

    def has_mime(self, mimes: Iterable[str]) -> bool:
        return any(fnmatchcase(mime.lower(), pattern) for mime in mimes for pattern in self.mimes)


def choose_types(mimes: Iterable[str], puids: Iterable[str]) -> Types:
    types = Types(_with_aliases([mime.lower() for mime in mimes]), tuple(puid.lower() for puid in puids))
    for mime in types.mimes:
        if "/" not in mime and "*" not in mime:
            raise UsageError(f"--mime {mime}: give a whole type, such as application/pdf, or a glob: '*{mime}*'")
    for puid in types.puids:
        if not _PUID.fullmatch(puid):
            raise UsageError(f"--puid {puid}: a PUID looks like fmt/18 or x-fmt/111")
    return types


def _with_aliases(mimes: list[str]) -> tuple[str, ...]:
    """People and tools call one format by several names, such as text/xml and application/xml."""
    table = msgspec.json.decode((files("archiventory.views") / "report/mime_types.json").read_bytes())
    formats = ([usual, *others] for usual, others in table["aliases"].items())
    return (*mimes, *(name for names in formats if not set(names).isdisjoint(mimes) for name in names))


def spellings(typed: str) -> list[str]:
    """What a text may mean, likeliest first: itself, a cell made safe for spreadsheets, a row's field, or trimmed."""
    exact = clean(typed)
    is_guarded = exact.startswith("'") and spreadsheet_text(exact[1:]) == exact
    return list(dict.fromkeys([exact, exact[is_guarded:], unescape(exact), exact.strip()]))


def read_identifiers(stream: BinaryIO) -> list[str]:
    """From the CSV that `query` writes, from rows, or from a plain list."""
    text = stream.read().decode("utf-8-sig", "surrogateescape")
    if "\0" in text:
        raise UsageError("the identifiers are not UTF-8 text (they may be UTF-16)")
    if not text.strip():
        raise UsageError("no identifiers came on standard input; to take every member, give --mime '*'")
    lines = re.split("[\r\n]", text.lstrip("\r\n"))
    for delimiter in ",;\t":
        header = [name.strip('" ').lower() for name in lines[0].split(delimiter)]
        if "identifier" in header and not lines[0].lower().startswith("identifier\t"):  # Rows have no quoting.
            return _column(text.lstrip("\r\n"), header.index("identifier"), delimiter, f"{delimiter} " in lines[0])
    fields = (unescape(line.partition("\t")[0]) if line.count("\t") == 3 else line.partition("\t")[0] for line in lines)
    return [field for field in fields if field.strip() and field.lower() != "identifier"]


def _column(text: str, number: int, delimiter: str, is_spaced: bool) -> list[str]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))  # It is the whole process's, so never lower it.
    try:
        records = list(
            csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
        )
    except csv.Error as error:
        raise UsageError(f"the identifiers have a CSV header, but are not CSV: {error}") from error
    return [record[number] for record in records[1:] if len(record) > number and record[number].strip()]
