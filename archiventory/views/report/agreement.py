"""When two MIME types really contradict each other."""

import re
from collections import Counter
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
    """The odd ones out in a contradiction: 0 is the server, and the tools follow. A tool may give several types."""
    voices = [{usual_name(mime) for mime in mimes or ()} - {""} for mimes in ([declared or ""], *answers)]
    given = set[str]().union(*voices)
    # A tool that says "text" is only being vague, but a browser shows such a server's page as source code.
    if voices[0] == {"text/plain"} and set[str]().union(*voices[1:]) == {"text/html"}:
        return {0}
    quarrels = Counter(
        party
        for (first, ones), (second, others) in combinations(enumerate(voices), 2)
        if ones and others and not any(_agree(a, b) or _is_bridged(a, b, given) for a in ones for b in others)
        for party in (first, second)
    )
    return {party for party, count in quarrels.items() if count == max(quarrels.values())}


def _is_bridged(one: str, other: str, given: set[str]) -> bool:
    """HTML and XML are both right about what a third answer calls XHTML."""
    return any(_is_kind_of(third, one) and _is_kind_of(third, other) for third in given)
