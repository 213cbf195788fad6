"""Dates, numbers and booleans as a spreadsheet rewrites them in a file of rows."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache

from archiventory.errors import ArchiventoryError
from archiventory.rows import Row

TYPED = {
    "container": {"depth": "integer", "opened": "boolean", "harvested": "date"},
    "document": {"created": "date", "modified": "date", "pages": "integer", "encrypted": "boolean"},
    "droid": {"extension_mismatch": "boolean", "empty": "boolean"},
    "exif": {"GPS.latitude": "number", "GPS.longitude": "number", "taken": "date"},
    "fido": {"by_extension": "boolean"},
    "links": dict.fromkeys(("page_status", "page_offset", "page_length"), "integer"),
    "record": {**dict.fromkeys(("size", "depth", "offset", "length", "status"), "integer"), "date": "date"},
    "siegfried": {"by_extension": "boolean"},
}
"""As the tools declare them. To ask the tools would mean importing them all."""
HASH_DIGITS = {"md5": 32, "sha1": 40, "sha224": 56, "sha256": 64, "sha384": 96, "sha512": 128, "crc32": 8, "adler32": 8}
_AS_SCANNED = {
    "integer": r"-?\d+",
    "number": r"-?\d{1,3}(?:\.\d+)?",
    "boolean": "true|false",
    "date": r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d[\d:.Z+-]*)?",
}
_BOOLEANS = {
    **dict.fromkeys(("true", "1", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "sant", "prawda"), "true"),
    **dict.fromkeys(("false", "0", "falsch", "faux", "falso", "onwaar", "falskt", "fałsz"), "false"),
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = re.compile(
    r"(?ai)(\d{1,4}|[a-z]{3,9})([/. -]) ?(\d\d?|[a-z]{3,9})[/., -] ?(\d{1,4})\.?"
    r"(?:(?:T|,? +)(\d\d?)[:.](\d\d)(?:[:.](\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.? ?m\.?)? ?(Z|[+-]\d\d:\d\d)?)?"
)
_SERIAL = re.compile(r"(?a)\d{5}(?:[.,]\d+)?|\d{3,4}[.,]\d+")
_SERIAL_START = datetime(1899, 12, 30)
_STAMP = re.compile(r"/(\d{14})(?=/)")
_SCIENTIFIC = re.compile(r"(?ai)-?\d(?:[.,]\d+)?E[+-]\d{1,3}")
_GROUPED = re.compile(r"(?a)[1-9]\d{0,2}([,.'\u2019 ])(?:\d{2,3}\1)*\d{3}(?:(?!\1)[.,]0+)?")
_WITH_DECIMALS = re.compile(r"(?a)(\d+)([.,])0+")

_Readings = dict[str, str]
"""What a value was, by the convention under which it reads so. A key is a question, `=`, and an answer; or empty."""


def restore_values(path: str, shown: str) -> None:
    """Put the dates, numbers and booleans of a standard file back in our notation, or say which cannot be."""
    answers: dict[str, dict[str, int]] = defaultdict(dict)
    is_changed = False
    for number, _, row in _lines(path):
        if row:
            is_changed = True
            try:
                readings = _readings(row)
            except ValueError as cause:
                raise _lost(shown, number, row, str(cause)) from None
            if len(readings) == 1:
                question, _, answer = next(iter(readings)).partition("=")
                answers[question].setdefault(answer, number)
    if not is_changed:
        return
    with open(path + ".new", "wb") as copy:
        for number, line, row in _lines(path):
            if row:
                readings = _readings(row)
                shown_by = answers[next(iter(readings)).partition("=")[0]]
                values = set(readings.values())
                if len(values) > 1 and len(shown_by) == 1:
                    values = {value for key, value in readings.items() if key.partition("=")[2] in shown_by}
                if len(values) != 1:
                    others = " and ".join(f"line {place} has the {answer}" for answer, place in shown_by.items())
                    why = f"it may be {' or '.join(readings.values())}, and {others or 'no other line shows which'}"
                    raise _lost(shown, number, row, why)
                line = line.rpartition(b"\t")[0] + f"\t{values.pop()}\n".encode(errors="surrogateescape")
            copy.write(line)
    os.replace(path + ".new", path)


@cache
def changed_value() -> re.Pattern[bytes]:
    """Matches from the tab before the tool, in a row whose value is not as a scan writes it."""
    forms = {tool: {name: _AS_SCANNED[kind] for name, kind in kinds.items()} for tool, kinds in TYPED.items()}
    forms["hash"] = {name: f"[0-9a-f]{{{digits}}}" for name, digits in HASH_DIGITS.items()}
    tools = (
        rf"{tool}\t(?:" + "|".join(rf"{re.escape(name)}\t(?!(?:{form}|)$)" for name, form in properties.items()) + ")"
        for tool, properties in forms.items()
    )
    return re.compile(rf"(?m)\t(?:{'|'.join(tools)})".encode())


def _lines(path: str) -> Iterator[tuple[int, bytes, Row | None]]:
    """Each line and its number, with its row if the value was changed."""
    match = changed_value().match
    with open(path, "rb") as file:
        for number, line in enumerate(file, 1):
            is_changed = match(line, line.find(b"\t"))
            yield number, line, Row(*line[:-1].decode(errors="surrogateescape").split("\t")) if is_changed else None


def _lost(shown: str, number: int, row: Row, cause: str) -> ArchiventoryError:
    return ArchiventoryError(
        f"{shown}, line {number}: {row.tool} {row.property} is {row.value[:80]!r}, as if a spreadsheet had saved it: "
        f"{cause}. Use the file that the scan wrote, or import its columns as text before you save it"
    )


def _readings(row: Row) -> _Readings:
    """Raises ValueError with the reason why there is none."""
    value = " ".join(row.value.strip('"').removeprefix("'").split())
    if row.tool == "hash":
        return {"": _hash(value, HASH_DIGITS[row.property])}
    kind = TYPED[row.tool][row.property]
    if re.fullmatch(f"(?a){_AS_SCANNED[kind]}|", value):
        return {"": value}
    if kind == "date":
        readings = _dates(value, row)
    elif kind == "integer":
        readings = _integers(value)
    elif kind == "number":
        is_number = _SCIENTIFIC.fullmatch(value) or re.fullmatch(r"(?a)-?\d{1,3},\d+", value)
        readings = {"": f"{Decimal(value.replace(',', '.')):f}"} if is_number else {}
    else:
        readings = {"": _BOOLEANS[value.lower()]} if value.lower() in _BOOLEANS else {}
    if not readings:
        raise ValueError(f"that is no {kind} in a known form")
    return readings


def _hash(value: str, digits: int) -> str:
    """Zeros cannot be put back: 1200 may have been 00001200 or 000012e2."""
    is_whole = len(value) == digits and value.isalnum()
    if not is_whole and re.fullmatch(r"(?i)[\d.,' ]+(E[+-]?\d+)?|#.*|inf.*", value):
        raise ValueError("the hash was taken for a number, and its digits are lost")
    return value.lower() if is_whole else value


def _integers(value: str) -> _Readings:
    if _SCIENTIFIC.fullmatch(value):
        exact = Decimal(value.replace(",", "."))
        if int(exact.as_tuple().exponent) > 0:
            raise ValueError("the number was rounded, and its last digits are lost")
        return {"": str(int(exact))} if exact == int(exact) else {}
    readings = {}
    if grouped := _GROUPED.fullmatch(value):
        whole = re.split("[.,]", value.replace(grouped[1], ""))[0]
        readings[f"{grouped[1]}=mark between thousands"] = whole
    if decimals := _WITH_DECIMALS.fullmatch(value):
        readings[f"{decimals[2]}=mark before decimals"] = decimals[1]
    return readings


def _dates(value: str, row: Row) -> _Readings:
    has_century = True
    if _SERIAL.fullmatch(value):
        seconds = round(Decimal(value.replace(",", ".")) * 86400)
        readings, rest = {"": _SERIAL_START + timedelta(seconds=seconds)}, ""
    elif (parts := _DATE.fullmatch(value)) and (readings := dict(_moments(parts))):
        has_century = any(len(part) == 4 and part.isdigit() for part in (parts[1], parts[4]))
        rest = (f".{parts[8]}" if parts[8] and parts[8].strip("0") else "") + (parts[10] or "").upper()
    elif row.tool == "document" and not value.startswith("#"):  # A document may say anything of itself.
        return {"": row.value}
    else:
        return {}
    # A capture's identifier has its time in full.
    for stamp in _STAMP.findall(row.identifier) if row.tool in ("record", "container") else ():
        for key, moment in readings.items():
            if f"{moment:%y%m%d%H%M}" == stamp[2:12] and (not moment.second or f"{moment:%S}" == stamp[12:]):
                shows = key if list(readings.values()).count(moment) == 1 else ""
                return {shows: f"{stamp[:4]}-{moment:%m-%dT%H:%M}:{stamp[12:]}Z"}
    if not has_century:
        raise ValueError("the year has lost its century")
    return {key: moment.isoformat() + rest for key, moment in readings.items()}


def _moments(parts: re.Match[str]) -> Iterator[tuple[str, datetime]]:
    first, mark, second, third = parts.groups()[:4]
    if len(first) == 4 and first.isdigit():
        orders = {"": (first, second, third)}
    elif first.isalpha():
        orders = {"": (third, first, second)}
    elif second.isalpha() or mark == ".":  # No country puts the month first between full stops.
        orders = {"": (third, second, first)}
    else:
        orders = {f"date{mark}=day first": (third, second, first), f"date{mark}=month first": (third, first, second)}
    hour, minute, seconds = (int(part or 0) for part in parts.groups()[4:7])
    if parts[9] and hour <= 12:
        hour = hour % 12 + (12 if parts[9] in "pP" else 0)
    for key, (year, month, day) in orders.items():
        with suppress(ValueError):
            month_number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
            yield key, datetime(int(year) + 2000 * (len(year) <= 2), month_number, int(day), hour, minute, seconds)
