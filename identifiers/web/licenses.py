"""Which addresses are Creative Commons licences, and their names as Openverse spells them."""

import re
from urllib.parse import unquote, urlsplit

from identifiers.web.page import authority_of

DOMAIN = "creativecommons.org"
NO_VERSION = "N/A"

_VERSIONS = {
    **dict.fromkeys(
        ("by", "by-sa", "by-nd", "by-nc", "by-nc-sa", "by-nc-nd"), ("1.0", "2.0", "2.1", "2.5", "3.0", "4.0")
    ),
    **dict.fromkeys(("sa", "nd", "nc", "nc-sa", "nd-nc"), ("1.0", "2.0")),
    **dict.fromkeys(("cc0", "pdm", "sampling", "sampling+", "nc-sampling+"), ("1.0",)),
    "devnations": ("2.0",),
}
_OTHER_SPELLINGS = {"by-nd-nc": "by-nc-nd", "zero": "cc0", "mark": "pdm"}
_PATH = re.compile(r"/(?:licenses|publicdomain)/([^/]+)(?:/([^/]*))?")


def is_creative_commons(url: str) -> bool:
    """Whether a resolved address is on that domain; the name anywhere else in it does not count."""
    return DOMAIN in url and f".{authority_of(url).partition(':')[0].removesuffix('.')}".endswith(f".{DOMAIN}")


def license_of(url: str) -> tuple[str, str] | None:
    """The licence and version that a Creative Commons address names, if it names one that exists."""
    found = _PATH.match(unquote(urlsplit(url).path).lower())
    if not found:
        return None
    name, version = _OTHER_SPELLINGS.get(found[1], found[1]), found[2]
    if name == "publicdomain":
        return name, NO_VERSION
    return (name, version) if version in _VERSIONS.get(name, ()) else None
