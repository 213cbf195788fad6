"""Tells documents that are ZIPs (DOCX, EPUB, JAR) from ZIPs that are worth opening."""

from collections.abc import Callable
from functools import cache
from typing import BinaryIO

from identifiers.pronom import compiled, releases


def prepare(folder: str = "") -> None:
    """Fetch and compile what `document_test` will need."""
    compiled.prepare(releases.pin(folder))


def document_test(folder: str = "") -> Callable[[BinaryIO, str], bool]:
    """A test of a seekable ZIP and its name, which loads nothing until it is first used."""
    loaded = cache(lambda: _load(folder))
    return lambda stream, name: loaded()(stream, name)


def _load(folder: str) -> Callable[[BinaryIO, str], bool]:
    from identifiers.pronom.containers import ContainerMatcher
    from identifiers.zips import StreamBytes

    tables = compiled.load_tables(releases.pinned(folder))
    matcher = ContainerMatcher(tables, "ZIP")
    web_archives = {puid for puid, known in tables.formats.items() if "wacz" in known.extensions}

    def is_document(stream: BinaryIO, name: str) -> bool:
        puids, _ = matcher.match(StreamBytes(stream), name)
        return bool(puids) and web_archives.isdisjoint(puids)

    return is_document
