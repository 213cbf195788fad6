"""Makes a member of a record."""

from collections.abc import Iterator
from functools import lru_cache

import msgspec

from archiventory.containers.container import Container
from archiventory.containers.formats.warc.body import Body
from archiventory.containers.formats.warc.header import Header, text
from archiventory.containers.formats.warc.http import Response, read_response
from archiventory.containers.limits import TooBig
from archiventory.containers.member import Member, error, warning
from archiventory.containers.streams.cursor import Cursor
from identifiers import Content, Finding, Payload
from identifiers.binary.content import SpillError

MEMBER_TYPES = frozenset(("response", "resource", "conversion"))
_EARLIEST = b"00000101000000"


class Capture(msgspec.Struct, gc=False):
    """A record's block, as far as it was read, and what was noticed on the way."""

    header: Header
    where: str
    facts: dict[str, str] = {}
    notes: list[Finding] = []
    response: Response | None = None
    body: Content | None = None
    refusal: TooBig | None = None
    is_checked_later: bool = False

    def read_block(self, cursor: Cursor, length: int, container: Container, head_only: bool = False) -> None:
        end = cursor.position + length
        self.response = self.body = self.refusal = None
        try:
            if _has_http(self.header):
                self.response = read_response(cursor, length, container)
            size = 0 if head_only else end - cursor.position
            container.check_size(size)
            self.body = cursor.content(size)
        except (TooBig, SpillError) as cause:
            self.refusal = container.refusal(cause)
            cursor.skip(0 if head_only else end - cursor.position)

    def chunks(self) -> Iterator[bytes]:
        """The block as it stands in the record."""
        if self.response:
            yield self.response.raw
        if self.body:
            yield from self.body.chunks()

    def member(self, container: Container) -> Member:
        member = self._member(container)
        member.url, member.harvested = self.facts.get("url", ""), self.facts.get("date", "")
        member.is_checked_later = self.is_checked_later
        return member

    def _member(self, container: Container) -> Member:
        header, notes = self.header, self.notes
        url = text(header.url)
        if url.startswith("<") and url.endswith(">"):  # as the grammar of WARC 1.0 had it
            url = url[1:-1]
        if url:
            self.facts["url"] = url
        digits, date = _parse_date(header.date)
        if date:
            self.facts["date"] = date
        else:
            notes.append(warning(self.where, "the record has no valid date"))
        key = f"{digits}/{url or text(header.record_id).strip('<>')}"
        if header.type == "revisit":
            if self._is_damaged():  # its digest cannot be trusted
                return Member(key, None, tuple(notes))
            return Member(key, None, (("revisit", text(header.payload_digest) or "-"), *notes))
        if not url and header.type in MEMBER_TYPES:
            notes.append(warning(self.where, "the record has no target URI"))
        try:
            if self.refusal:
                raise self.refusal
            content = self._payload(container)
        except TooBig as refusal:
            return Member(key, None, (*notes, error(self.where, refusal)))
        if not content.size and self._is_damaged():
            return Member(key, None, tuple(notes))
        record_type = "" if header.type in MEMBER_TYPES else header.type
        return Member(key, Payload(content, url, True, self.facts, record_type), tuple(notes))

    def _is_damaged(self) -> bool:
        return self.facts.get("truncated") in ("cut", "damaged")

    def _payload(self, container: Container) -> Content:
        header, response, content, facts = self.header, self.response, self.body, self.facts
        assert content is not None
        if header.truncated:
            facts.setdefault("truncated", text(header.truncated) or "unspecified")
        facts |= _declared_by((response or header).content_type, response is not None)
        if response is None:
            if content.size and _has_http(header) and "truncated" not in facts:
                self.notes.append(warning(self.where, "the response has no HTTP status line, so all of it is payload"))
            return content
        if not response.has_end and "truncated" not in facts:
            self.notes.append(warning(self.where, "the HTTP header has no end, so the payload is empty"))
        if response.status:
            facts["status"] = response.status
        is_wrapped = response.content_encoding or response.transfer_encoding or response.status == "206"
        if not is_wrapped and response.length in (content.size, None):
            return content
        body = Body(response, content, container, "truncated" in facts)
        if body.content_type:
            facts.pop("content_type", None)
            facts |= _declared_by(body.content_type, True)
        if body.removed:
            facts["encoding"] = ", ".join(body.removed)
        if body.truncated:
            facts.setdefault("truncated", body.truncated)
        self.notes += [(error if kind == "error" else warning)(self.where, cause) for kind, cause in body.troubles]
        return body.content


@lru_cache(16)
def _parse_date(value: bytes) -> tuple[str, str]:
    """As 14 digits, and in ISO 8601 if it is a date."""
    found = value.strip()[:19].translate(None, b"-T: Z")[:14]
    if len(found) < 4 or not found.isdigit():
        return "0" * 14, ""
    digits = (found + _EARLIEST[len(found) :]).decode()
    return digits, f"{digits[:4]}-{digits[4:6]}-{digits[6:8]}T{digits[8:10]}:{digits[10:12]}:{digits[12:]}Z"


@lru_cache(64)
def _declared_by(content_type: bytes, is_of_response: bool) -> dict[str, str]:
    declared, _, parameters = content_type.partition(b";")
    declared = declared.strip().lower()
    if not declared or (declared == b"application/http" and not is_of_response):
        return {}
    return {"declared_mime": text(declared)} | ({"content_type": text(content_type)} if parameters else {})


def _has_http(header: Header) -> bool:
    return header.type == "response" and (
        b"application/http" in header.content_type
        or header.url.lstrip(b" \t\r\n<")[:6].lower().startswith((b"http:", b"https:"))
    )
