"""Names and dates as DOS and Windows archivers store them."""

import re
from datetime import datetime
from functools import lru_cache

from archiventory.containers.container import Container


def dos_name(container: Container, name: bytes) -> str:
    """UTF-8 if it is valid as that, or else ZIP's code page. Unless that was chosen, Latin-1 is tried before it."""
    # libarchive has made a slash of each backslash, even of one that was the second byte of a character.
    name = name.replace(b"/", b"\\")
    try:
        text = name.decode()
    except UnicodeDecodeError:
        chosen = container.options.zip_code_page
        is_latin = chosen == "cp437" and not re.search(rb"[\x80-\x9f]", name)
        text = name.decode("latin-1" if is_latin else chosen, "surrogateescape")
    return text.replace("\\", "/").lstrip("/")


@lru_cache(256)
def dos_date(day: int, time: int) -> str:
    """Local time, in an unknown zone. Empty if it is no date."""
    try:
        clock = time >> 11, time >> 5 & 63, 2 * (time & 31)
        return datetime(1980 + (day >> 9), day >> 5 & 15, day & 31, *clock).isoformat()
    except ValueError:
        return ""
