"""From bytes and a name to DROID's answer."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from identifiers.binary.content import Content
from identifiers.pronom.compiled import load_sieve, load_tables
from identifiers.pronom.matcher import SignatureMatcher
from identifiers.pronom.model import Signature
from identifiers.pronom.releases import Release
from identifiers.pronom.subject import Subject

if TYPE_CHECKING:
    from identifiers.pronom.containers import ContainerMatcher


class Answer(NamedTuple):
    puids: tuple[str, ...]
    """From the content alone, after priorities."""
    guesses: tuple[str, ...]
    """From the extension, when the content gave nothing."""
    extension_mismatch: bool
    caveat: str
    """Why a container signature may have been missed."""


class Engine:
    def __init__(self, release: Release, scan_bytes: int = 0) -> None:
        self._tables = load_tables(release)
        self._sieve = load_sieve(release)
        self._scan_bytes = scan_bytes
        self.formats = self._tables.formats
        self._matcher = cache(self._make_matcher)
        self._container_matcher = cache(self._make_container_matcher)
        self._answer = lru_cache(4096)(self._make_answer)

    def identify(self, content: Content, name: str) -> Answer:
        subject = Subject(content, self._scan_bytes)
        puids, triggers, matcher = self._tables.puids, self._tables.triggers, self._matcher
        hits = [puids[number] for number in self._sieve.candidates(subject) if matcher(number).matches(subject)]
        caveat = ""
        for puid in hits:
            if puid in triggers:
                inner, caveat = self._container_matcher(triggers[puid]).match(content, name, self._scan_bytes)
                hits = inner or hits
                break
        return self._answer(frozenset(hits), extension_of(name), caveat)

    def _make_answer(self, hits: frozenset[str], extension: str, caveat: str) -> Answer:
        known = [self.formats[puid] for puid in hits if puid in self.formats]
        left = hits.difference(*(found.outranks for found in known))
        if not left:
            return Answer((), _in_order(self._by_extension.get(extension, ())), False, caveat)
        listed = (self.formats[puid].extensions for puid in left if puid in self.formats)
        return Answer(_in_order(left), (), any(names and extension not in names for names in listed), caveat)

    @cached_property
    def _by_extension(self) -> dict[str, list[str]]:
        puids = defaultdict(list)
        for puid, known in self.formats.items():
            for extension in () if known.has_signature else known.extensions:
                puids[extension].append(puid)
        return puids

    def _make_matcher(self, number: int) -> SignatureMatcher:
        return SignatureMatcher(msgspec.msgpack.decode(self._tables.signatures[number], type=Signature))

    def _make_container_matcher(self, kind: str) -> "ContainerMatcher":
        from identifiers.pronom.containers import ContainerMatcher

        return ContainerMatcher(self._tables, kind)


def extension_of(name: str) -> str:
    stem, _, extension = name.partition("?")[0].rpartition("/")[2].rpartition("\\")[2].rpartition(".")
    return extension.lower() if stem else ""


def _in_order(puids: Collection[str]) -> tuple[str, ...]:
    """fmt/96 before fmt/100, and both before x-fmt/1."""
    return tuple(sorted(puids, key=lambda puid: (puid.partition("/")[0], len(puid), puid)))
