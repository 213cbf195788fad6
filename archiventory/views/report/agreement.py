"""When two MIME types really contradict each other."""

import re
from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files
from itertools import combinations

import msgspec


class _Types(msgspec.Struct):
    no_answer: frozenset[str]
    aliases: dict[str, list[str]]
    """Each usual name, and the other names of the same format."""
    kinds_of: dict[str, list[str]]
    """Each general type, and patterns for the types that are a special case of it."""


_TYPES = msgspec.json.decode((files(__package__) / "mime_types.json").read_bytes(), type=_Types)
_USUAL = {alias: usual for usual, aliases in _TYPES.aliases.items() for alias in aliases}
_KINDS_OF = {general: re.compile("|".join(patterns)) for general, patterns in _TYPES.kinds_of.items()}
_WELL_FORMED = re.compile(r"[\w.+-]+/[\w.+-]+")


@lru_cache(1 << 14)
def usual_name(mime: str) -> str:
    """Empty for a type that says nothing."""
    mime = re.split("[;,]", mime)[0].strip().strip("\"'").lower()
    if mime in _TYPES.no_answer or not _WELL_FORMED.fullmatch(mime):
        return ""
    return _USUAL.get(mime, mime)


def _is_kind_of(special: str, general: str) -> bool:
    return general in _KINDS_OF and bool(_KINDS_OF[general].fullmatch(special))


@lru_cache(1 << 16)
def _agree(one: str, other: str) -> bool:
    return one.replace("/x-", "/") == other.replace("/x-", "/") or _is_kind_of(one, other) or _is_kind_of(other, one)


def disputed(declared: str | None, answers: Sequence[Sequence[str] | None]) -> set[int]:
    """Who is party to a contradiction: 0 is the server, and the tools follow. A tool may give several types."""
    voices = [{usual_name(mime) for mime in mimes or ()} - {""} for mimes in ([declared or ""], *answers)]
    parties: set[int] = set()
    for (first, ones), (second, others) in combinations(enumerate(voices), 2):
        # A tool that says "text" is only being vague, but a browser shows such a server's page as source code.
        is_mislabelled_page = first == 0 and ones == {"text/plain"} and others == {"text/html"}
        if is_mislabelled_page or (ones and others and not any(_agree(a, b) for a in ones for b in others)):
            parties |= {first, second}
    return parties
