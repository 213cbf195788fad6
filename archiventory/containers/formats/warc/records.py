"""Walks the records of a WARC or ARC file, and carries on after damage."""

import re
from collections.abc import Iterator

from archiventory.containers.container import Container
from archiventory.containers.formats.warc import digests
from archiventory.containers.formats.warc.captures import MEMBER_TYPES, Capture
from archiventory.containers.formats.warc.header import Dialect, Header
from archiventory.containers.formats.warc.lengths import Block
from archiventory.containers.formats.warc.segments import Segments
from archiventory.containers.member import Member, error, warning
from archiventory.containers.streams.cursor import LOOKAHEAD_BYTES, Cursor, cursor_in
from identifiers.binary.readable import Damage

_NOT_BLANK = re.compile(rb"[^\r\n \t]")
_NOT_PADDING = re.compile(rb"[^\r\n \t\0]")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def read_crawl(container: Container, dialect: Dialect) -> Iterator[Member]:
    cursor = cursor_in(container, dialect.start.match, container.start)
    records, segments = _Records(cursor, dialect, container), Segments(container)
    for capture in records:
        if not capture.header.segment_number or capture.header.type == "revisit":
            yield capture.member(container)
            continue
        is_first = capture.header.type != "continuation"
        for joined in segments.begin(capture) if is_first else segments.add(capture):
            yield joined.member(container)
    for joined in segments.give_up():
        yield joined.member(container)


class _Records:
    def __init__(self, cursor: Cursor, dialect: Dialect, container: Container) -> None:
        self._cursor, self._dialect, self._container = cursor, dialect, container
        self._digests_are_sound = False
        self._with_payload = MEMBER_TYPES | {"continuation"} | container.options.record_types - {"revisit"}

    def __iter__(self) -> Iterator[Capture]:
        cursor, container = self._cursor, self._container
        while cursor.next_run():
            while cursor.fill(LOOKAHEAD_BYTES) and (
                self._dialect.start.match(cursor.buffer, cursor.at) or self._skip_to_record()
            ):
                start = cursor.keep = cursor.position
                try:
                    header = self._dialect.read_header(cursor, container)
                except Damage as damage:
                    container.note(error(cursor.where(start), damage))
                    continue
                if capture := self._read(header, start):
                    yield capture
            if cursor.trouble:
                container.note(cursor.trouble)

    def _read(self, header: Header, start: int) -> Capture | None:
        cursor, container = self._cursor, self._container
        block, has_payload = cursor.position, header.type in self._with_payload
        is_wanted = has_payload or header.type == "revisit"
        if not is_wanted and header.type and cursor.run_end is not None and self._pass_trailer(header.length):
            return None
        capture = Capture(header, cursor.where(start))
        if not (self._pass_block(capture, header.length) and self._pass_trailer()):
            self._mend(capture, block)
        if cursor.trouble:
            self._blame(capture, is_first=not start)
        if not cursor.has_checksums and header.block_digest and capture.body and "truncated" not in capture.facts:
            self._check_digest(capture)
        if not is_wanted:
            if not header.type:
                container.note(error(capture.where, "a record without a type is skipped"))
            for note in capture.notes:
                container.note(note)
            return None
        capture.is_checked_later = cursor.has_checksums and (cursor.run_end is None or cursor.at < len(cursor.buffer))
        if cursor.is_plain:
            capture.facts["offset"], capture.facts["length"] = capture.where, str(cursor.position - start)
        elif not start:
            capture.facts["offset"] = capture.where
            if cursor.run_end is not None and cursor.at == len(cursor.buffer):
                capture.facts["length"] = str(cursor.run_end - cursor.run_start)
        return capture

    def _blame(self, capture: Capture, is_first: bool) -> None:
        """Give the record the damage that ends the run, if it is the only record there or was cut by that."""
        cursor = self._cursor
        if not cursor.trouble or cursor.trouble[0] != "error" or not (is_first or "truncated" in capture.facts):
            return
        if not self._dialect.later_start.search(cursor.buffer, cursor.at):
            capture.notes.append(cursor.trouble)
            capture.facts.setdefault("truncated", "damaged")
            cursor.at, cursor.trouble = len(cursor.buffer), None

    def _pass_block(self, capture: Capture, length: int) -> bool:
        """False, without the cost of trying, if the block cannot be that long."""
        fits = self._cursor.may_hold(length)
        if capture.header.type in self._with_payload:
            capture.read_block(self._cursor, length, self._container, head_only=not fits)
        elif fits:
            self._cursor.skip(length)
        return fits

    def _pass_trailer(self, gap: int = 0) -> bool:
        """Move past the trailer, if it lies `gap` bytes on and a record or the end follows it."""
        cursor, trailer = self._cursor, self._dialect.trailer
        if cursor.run_end is None:
            cursor.fill(gap + LOOKAHEAD_BYTES)
        buffer, after = cursor.buffer, cursor.at + gap + len(trailer)
        if buffer.startswith(trailer, cursor.at + gap) and (
            after == len(buffer) or self._dialect.start.match(buffer, after)
        ):
            cursor.at = after
            return True
        return False

    def _mend(self, capture: Capture, block: int) -> None:
        cursor, header = self._cursor, capture.header
        try:
            length, is_whole = Block(cursor, self._dialect, header, block, capture.response).measure()
            if length == header.length:
                cursor.seek(block + length)
            else:
                cursor.seek(block)
                self._pass_block(capture, length)
        except Damage as damage:
            capture.facts["truncated"] = "damaged"
            capture.notes.append(error(capture.where, damage))
            return
        cursor.search(_NOT_BLANK)
        claimed, where = header.length, capture.where
        if not is_whole and length < claimed:
            capture.facts["truncated"] = "cut"
            capture.notes.append(error(where, f"the record has {length} of the {claimed} bytes that it claims"))
        elif not is_whole:
            capture.facts["truncated"] = "damaged"
            capture.notes.append(error(where, f"the record's end is unclear: it claims {claimed} bytes, not {length}"))
        elif length != claimed:
            capture.notes.append(warning(where, f"the record claims {claimed} bytes but has {length}"))

    def _check_digest(self, capture: Capture) -> None:
        """Where compression has a checksum, that is enough, and far cheaper."""
        verdict = digests.matches(capture.header.block_digest, capture.chunks())
        if verdict:
            self._digests_are_sound = True
        elif verdict is not None:
            # Some writers get every digest wrong, and then nothing is lost.
            report = error if self._digests_are_sound else warning
            capture.notes.append(report(capture.where, "the record does not match its block digest"))

    def _skip_to_record(self) -> bool:
        cursor = self._cursor
        if cursor.peek(3) == _BYTE_ORDER_MARK:
            cursor.skip(3)
        if not cursor.search(_NOT_BLANK):
            return False
        cursor.fill(LOOKAHEAD_BYTES)
        if self._dialect.start.match(cursor.buffer, cursor.at):
            return True
        start = cursor.position
        if not cursor.search(_NOT_PADDING):
            self._container.note(warning(cursor.where(start), "padding follows the last record"))
            return False
        is_cut = self._dialect.cut_start.match(cursor.buffer, cursor.at)
        found = cursor.search(self._dialect.later_start)
        skipped = f"{cursor.position - start} bytes that are no record are skipped"
        self._container.note(error(cursor.where(start), "a record's header is cut short" if is_cut else skipped))
        return found
