"""When an entry was last changed (APPNOTE 4.4.6, 4.5.5 and 4.5.7, and Info-ZIP's extrafld.txt)."""

import re
from datetime import datetime
from functools import lru_cache

from archiventory.containers.member import utc_date
from identifiers.binary.zip_directory import Entry

_EXTENDED_TIME, _OLD_INFO_ZIP, _PKWARE_UNIX = 0x5455, 0x5855, 0x000D
# The field 0x000A, four reserved bytes, and its one attribute. To search for that is faster than to walk the fields.
_NTFS = re.compile(rb"\x0a\x00.\x00.{4}\x01\x00\x18\x00(.{8})", re.DOTALL)
_SECONDS_IN_YEAR = 31_556_952
_SECONDS_FROM_1601_TO_1970 = 11_644_473_600


def windows_date(ticks: int | None) -> str:
    """From units of 100 ns since 1601. Zero stands for no date."""
    return utc_date(ticks // 10**7 - _SECONDS_FROM_1601_TO_1970) if ticks else ""


def date_of(entry: Entry) -> str:
    return (entry.extra and _extra_date(entry)) or _dos_date(entry.dos_time)


def _extra_date(entry: Entry) -> str:
    if (ntfs := _NTFS.search(entry.extra)) and (date := windows_date(int.from_bytes(ntfs[1], "little"))):
        return date
    if len(field := entry.extra_field(_EXTENDED_TIME)) >= 5 and field[0] & 1:
        seconds = field[1:5]
    elif len(field := entry.extra_field(_OLD_INFO_ZIP) or entry.extra_field(_PKWARE_UNIX)) >= 8:
        seconds = field[4:8]  # after the time of access
    else:
        return ""
    # The top bit means either before 1970 or after January 2038. The DOS date, which reaches to 2107, tells which.
    value = int.from_bytes(seconds, "little")
    if value >> 31 and abs(1970 + value // _SECONDS_IN_YEAR - 1980 - (entry.dos_time >> 25)) > 1:
        value -= 1 << 32
    return utc_date(value)


@lru_cache(256)
def _dos_date(bits: int) -> str:
    """Local time in an unknown zone."""
    try:
        day = 1980 + (bits >> 25), bits >> 21 & 15, bits >> 16 & 31
        return datetime(*day, bits >> 11 & 31, bits >> 5 & 63, 2 * (bits & 31)).isoformat()
    except ValueError:
        return ""
