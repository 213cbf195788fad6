"""The members of one input, with those of the containers among them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from archiventory.containers.detection import Container, detect, detect_appended, detect_member, promised_format
from archiventory.containers.member import Member, ReadOptions
from archiventory.containers.numbering import Numbering
from archiventory.containers.visit import Visit, warning
from archiventory.rows import clean
from identifiers import Content, Payload
from identifiers.content import MEMORY_BYTES
from identifiers.zips.readable import StreamBytes, chunks_of


class Reading:
    """Iterate once. `start` is the `offset` fact of a WARC or ARC record to begin at; repeats are numbered from there.

    Damage becomes notes. Errors of the stream and of the temporary folder pass through. The stream is left open.
    """

    def __init__(self, name: str, stream: BinaryIO, options: ReadOptions, start: int = 0) -> None:
        self._name, self._stream, self._options, self._start = name, stream, options, start
        self._numbering = Numbering()
        self.format = ""
        """zip, warc, arc, tar or 7z; `file` for an input that is itself a member; empty until that is known."""

    def __iter__(self) -> Iterator[Member]:
        name, source = self._name, StreamBytes(self._stream)
        file_name = name.rpartition("/")[2]
        promised = promised_format(file_name)
        if promised and not source.size:
            self.format = promised
            yield Member(name, notes=(warning(0, f"the file is empty, though its name promises {promised}"),))
            return
        if container := detect(source, file_name, self._options, lambda: self._stream_at_start(source)):
            self.format = container.format
            yield from self._contents(container, name, 1, name, self._start)
            return
        self.format = "file"
        member = self._whole_file(source, file_name)
        member.identifier = name
        container = detect_appended(member.payload.content, file_name, self._options) if member.payload else None
        if promised and not container:
            member.notes += (warning(0, f"the name promises {promised}, but the file is no container to open"),)
        yield member
        if container:
            yield from self._contents(container, name, 1, f"{name}/")

    def _whole_file(self, source: StreamBytes, name: str) -> Member:
        if source.size > MEMORY_BYTES:
            with suppress(OSError):  # a big local file is examined where it lies
                content = Content(os.fdopen(os.dup(self._stream.fileno()), "rb"))
                if content.size == source.size:
                    return Member(name, Payload(content, name))
        return Visit(self._options).entry(name, source.size, chunks_of(source, 0, source.size), {}, 0)

    def _stream_at_start(self, source: StreamBytes) -> BinaryIO:
        source.forget()
        self._stream.seek(0)
        return self._stream

    def _contents(self, container: Container, name: str, depth: int, own: str, start: int = 0) -> Iterator[Member]:
        """`own` is the identifier for trouble that belongs to no member."""
        options, numbering, visit = self._options, self._numbering, Visit(self._options)
        for member in container.read(visit, start):
            identifier, payload = f"{name}/{clean(member.identifier)}", member.payload
            if payload is None:
                member.identifier = numbering.unique(identifier)
                yield member
                continue
            if depth > 1:
                payload.facts = {**payload.facts, "depth": str(depth)}
            if payload.record_type:
                # Not #2, or choosing a tool would change the numbers of other members.
                free = numbering.claim(identifier)
                member.identifier = identifier if free else numbering.unique(f"{identifier}#{payload.record_type}")
                yield member
                continue
            member.identifier = identifier = numbering.unique(identifier)
            file_name = payload.name.partition("?")[0] if payload.is_url else payload.name
            inner = detect_member(payload.content, file_name, options)
            if inner and depth >= options.limits.depth:
                cause = f"this {inner.format} is not opened, as depth {depth} is the limit (--depth)"
                member.notes += (("warning", cause),)
                inner = None
            member.is_opened = bool(inner)
            yield member
            if inner:
                yield from self._contents(inner, identifier, depth + 1, f"{identifier}/")
        if notes := visit.notes():
            yield Member(numbering.unique(own), notes=notes)
