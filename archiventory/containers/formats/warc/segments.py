"""Joins a record that is split into segments."""

from collections.abc import Iterator
from contextlib import suppress
from tempfile import SpooledTemporaryFile

from archiventory.containers.container import Container
from archiventory.containers.formats.warc.captures import Capture
from archiventory.containers.formats.warc.header import number
from archiventory.containers.limits import TooBig
from archiventory.containers.member import error, warning
from archiventory.containers.streams.cursor import Cursor
from identifiers.binary.content import MEMORY_BYTES, SpillError, spilling
from identifiers.binary.readable import StreamBytes

_MOST_UNFINISHED = 8


class _Unfinished:
    def __init__(self, first: Capture) -> None:
        self.first, self.count = first, 0
        self.block = SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115

    def add(self, segment: Capture, container: Container) -> None:
        self.count += 1
        try:
            if refusal := self.first.refusal or segment.refusal:
                raise refusal
            container.check_size(self.block.tell() - container.limits.header_bytes)
            with spilling():
                for chunk in segment.chunks():
                    self.block.write(chunk)
                self.block.flush()
        except (TooBig, SpillError) as cause:
            self.first.refusal = container.refusal(cause)
        segment.body = None

    def finish(self, container: Container, is_whole: bool) -> Capture:
        first = self.first
        with suppress(OSError), self.block:  # Closing a file that did not fit fails again.
            if not first.refusal:
                source = StreamBytes(self.block)
                cursor = Cursor(source, None)
                cursor.next_run()
                first.read_block(cursor, source.size, container)
        first.facts.pop("length", None)
        if not is_whole:
            first.facts.setdefault("truncated", "segments")
            first.notes.append(error(first.where, f"the record's segment {self.count + 1} is not in this file"))
        return first


class Segments:
    def __init__(self, container: Container) -> None:
        self._container = container
        self._unfinished: dict[bytes, _Unfinished] = {}

    def begin(self, first: Capture) -> Iterator[Capture]:
        """Gives any record that has to be given up to make room."""
        key = first.header.record_id.strip(b" \t\r<>")
        if key in self._unfinished or len(self._unfinished) == _MOST_UNFINISHED:
            oldest = key if key in self._unfinished else next(iter(self._unfinished))
            yield self._unfinished.pop(oldest).finish(self._container, is_whole=False)
        self._unfinished[key] = _Unfinished(first)
        self._unfinished[key].add(first, self._container)

    def add(self, segment: Capture) -> Iterator[Capture]:
        """Gives the record that this continuation completes."""
        header = segment.header
        key = header.segment_origin.strip(b" \t\r<>")
        record = self._unfinished.get(key)
        if not record or number(header.segment_number) != record.count + 1:
            for note in (
                *segment.notes,
                warning(segment.where, "a continuation without the segment before it is skipped"),
            ):
                self._container.note(note)
            return
        record.add(segment, self._container)
        record.first.notes += segment.notes
        record.first.header.truncated = header.truncated or record.first.header.truncated
        if "truncated" in segment.facts:
            record.first.facts["truncated"] = segment.facts["truncated"]
        if header.segments_length:
            yield self._unfinished.pop(key).finish(self._container, is_whole=True)

    def give_up(self) -> Iterator[Capture]:
        for record in self._unfinished.values():
            yield record.finish(self._container, is_whole=False)
