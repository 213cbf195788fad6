"""The messages of an mbox."""

import re
from collections.abc import Iterator

from archiventory.containers.container import Container
from archiventory.containers.formats.mail.headers import DATED_ENVELOPE, FIELD, is_header, with_line_feeds
from archiventory.containers.formats.mail.mime import date_in, lines_of
from archiventory.containers.member import Member, warning
from identifiers.binary.content import CHUNK_BYTES
from identifiers.binary.readable import Readable

_FROM_LINE = re.compile(rb"\nFrom [^\n]{0,1000}\n(" + FIELD + rb")?")
_DATED = re.compile(DATED_ENVELOPE)
_QUOTED = re.compile(rb"^>(>*From )", re.MULTILINE)
_HEADER_BYTES = 1 << 14


def has_message(source: Readable) -> bool:
    return next(_envelopes(with_line_feeds(source), CHUNK_BYTES), None) is not None


def read_mbox(container: Container) -> Iterator[Member]:
    source = with_line_feeds(container.source)
    number = offset = start = 0
    if source.read(0, 5) == b"From ":
        start = source.read(0, _HEADER_BYTES).find(b"\n") + 1
    else:
        container.note(warning(0, "the mailbox does not start with a From line"))
    for end, next_start in _envelopes(source, source.size, container):
        if start or source.read(0, min(end, CHUNK_BYTES)).strip():
            yield _message(container, source, (number := number + 1), offset, start, end)
        offset, start = end, next_start
    yield _message(container, source, number + 1, offset, start, source.size)


def _envelopes(source: Readable, end: int, container: Container | None = None) -> Iterator[tuple[int, int]]:
    """Where each later From line starts and ends. Not all writers quote the lines of a body that start so."""
    for at in range(0, min(end, source.size), CHUNK_BYTES):
        if container:
            container.allowance.watch.pulse()
        base = max(0, at - 2)
        block, position = source.read(base, CHUNK_BYTES + _HEADER_BYTES), at - base
        while (match := _FROM_LINE.search(block, position)) and base + (found := match.start()) < at + CHUNK_BYTES:
            after = match.start(1) if match[1] else match.end()
            follows_blank = block.endswith((b"\n", b"\n\r"), 0, found)
            if _DATED.match(block, found + 1, after):
                is_envelope = follows_blank or bool(match[1])
            else:
                is_envelope = bool(match[1]) and is_header(block[after : after + _HEADER_BYTES])
            if is_envelope:
                yield base + found + 1, base + after
            position = after - 1


def _message(container: Container, source: Readable, number: int, offset: int, start: int, end: int) -> Member:
    facts = {"offset": str(offset), "length": str(end - offset)}
    head = source.read(start, min(end - start, _HEADER_BYTES))
    if date := date_in(head):
        facts["date"] = date
    # One blank line belongs to the mailbox.
    tail = source.read(max(start, end - 4), min(4, end - start))
    end -= 2 if tail.endswith(b"\n\r\n") else tail.endswith(b"\n\n")
    chunks = (_QUOTED.sub(rb"\1", chunk) if b">From " in chunk else chunk for chunk in lines_of(source, start, end))
    return container.entry(f"{number}.eml", end - start, chunks, facts, offset)
