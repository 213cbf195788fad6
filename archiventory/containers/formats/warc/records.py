"""Walks the records of a WARC or ARC file, and carries on after damage."""

import re
from collections.abc import Iterator
from contextlib import suppress

from archiventory.containers.container import Container
from archiventory.containers.formats.warc import digests
from archiventory.containers.formats.warc.captures import MEMBER_TYPES, Capture
from archiventory.containers.formats.warc.header import Dialect, Header
from archiventory.containers.formats.warc.http import Response, read_response
from archiventory.containers.formats.warc.lengths import MAY_HOLD_RECORDS, SLACK_BYTES, Block
from archiventory.containers.formats.warc.segments import Segments
from archiventory.containers.limits import TooBig
from archiventory.containers.member import Member, error, warning
from archiventory.containers.streams.cursor import LOOKAHEAD_BYTES, Cursor, cursor_in
from identifiers.binary.content import CHUNK_BYTES, Content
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


def _matches(digest: bytes, capture: Capture) -> bool | None:
    return digests.matches(digest, capture.chunks()) if capture.body else None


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
            if self._fills_frame(start) or not self._holds_header(block, None):
                return None
            cursor.seek(block)
        capture = Capture(header, cursor.where(start))
        is_closed = self._pass_block(capture, header.length) and self._pass_trailer()
        # Where compression has a checksum, that is enough, and far cheaper.
        digest = header.block_digest if header.block_digest and not cursor.has_checksums else b""
        verdict = _matches(digest, capture) if digest and is_closed else None
        if not is_closed or (not verdict and self._is_doubtful(capture, start, block)):
            self._mend(capture, block, is_closed, is_closed and self._fills_frame(start))
            verdict = _matches(digest, capture)
        if cursor.trouble:
            self._blame(capture, is_first=not start)
        if verdict is not None and "truncated" not in capture.facts:
            self._note_digest(capture, verdict)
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

    def _is_doubtful(self, capture: Capture, start: int, block: int) -> bool:
        """Whether a length that leads to a record may be wrong all the same. Quick, since every record comes here."""
        response = capture.response
        if response and response.length is not None:
            excess = capture.header.length - len(response.raw) - response.length
            return excess != 0 and (0 < excess <= SLACK_BYTES or self._holds_header(block, capture.body))
        return not self._fills_frame(start) and self._holds_header(block, capture.body)

    def _fills_frame(self, start: int) -> bool:
        """Whether the record just passed was compressed by itself. The first frame may be the only one."""
        cursor = self._cursor
        return not start and cursor.run_start > 0 and cursor.run_end is not None and cursor.at == len(cursor.buffer)

    def _holds_header(self, block: int, body: Content | None) -> bool:
        """Whether a record may start between there and the cursor."""
        cursor, search = self._cursor, self._dialect.inner_start.search
        if (first := cursor.at - (cursor.position - block)) >= 0:
            return bool(search(cursor.buffer, first, cursor.at))
        if body is None:
            return True
        places = range(0, body.size, CHUNK_BYTES)
        return any(search(body.read(at, CHUNK_BYTES + LOOKAHEAD_BYTES)) for at in places)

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

    def _mend(self, capture: Capture, block: int, is_closed: bool, fills_frame: bool) -> None:
        cursor, header = self._cursor, capture.header
        try:
            response = capture.response
            ends_in_head = not response.has_end if response else header.length < len(b"HTTP/1")
            if ends_in_head and not is_closed and header.type == "response":
                response = self._whole_head(block) or response
            found = Block(cursor, self._dialect, self._container, header, block, response)
            length, is_whole, doubt = found.measure(is_closed, fills_frame)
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
        elif doubt and (header.type in self._with_payload or doubt == MAY_HOLD_RECORDS):
            capture.notes.append(warning(where, f"the record's end is unclear: it claims {claimed} bytes, but {doubt}"))

    def _whole_head(self, block: int) -> Response | None:
        """The HTTP header of a block whose length ends inside it, unless it runs into another record."""
        cursor, here, response = self._cursor, self._cursor.position, None
        cursor.seek(block)
        with suppress(TooBig):
            response = read_response(cursor, LOOKAHEAD_BYTES, self._container)
        cursor.seek(here)
        return response if response and response.has_end and not self._dialect.start.search(response.raw) else None

    def _note_digest(self, capture: Capture, verdict: bool) -> None:
        if verdict:
            self._digests_are_sound = True
        else:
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
