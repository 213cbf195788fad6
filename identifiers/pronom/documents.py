"""Tells documents that are ZIPs (DOCX, EPUB, JAR) from ZIPs that are worth opening."""

from collections.abc import Callable
from functools import cache

from identifiers.binary.readable import Readable
from identifiers.pronom import compiled, releases


def prepare(folder: str = "") -> releases.Release:
    """Fetch and compile what `document_test` will need."""
    compiled.prepare(release := releases.pin(folder))
    return release


def document_test(folder: str = "") -> Callable[[Readable, str], bool]:
    """A test of a ZIP and its name, which loads nothing until it is first used."""
    loaded = cache(lambda: _load(folder))
    return lambda source, name: loaded()(source, name)


def _load(folder: str) -> Callable[[Readable, str], bool]:
    from identifiers.pronom.containers import ContainerMatcher

    tables = compiled.load_tables(releases.pinned(folder))
    matcher = ContainerMatcher(tables, "ZIP")
    web_archives = {puid for puid, known in tables.formats.items() if "wacz" in known.extensions}

    def is_document(source: Readable, name: str) -> bool:
        puids, _ = matcher.match(source, name)
        return bool(puids) and web_archives.isdisjoint(puids)

    return is_document
