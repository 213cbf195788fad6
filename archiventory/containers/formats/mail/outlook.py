"""Outlook's messages, which are sets of numbered properties ([MS-OXPROPS]), and how one is written as EML."""

import base64
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from email.utils import format_datetime
from typing import NamedTuple
from urllib.parse import quote

from archiventory.containers.container import Container
from archiventory.containers.formats.mail.headers import FIELD
from archiventory.containers.formats.mail.mime import named_as_declared
from archiventory.containers.member import Member, utc_date
from identifiers import Finding
from identifiers.binary.readable import Damage

DATA, METHOD = 0x3701, 0x3705
EMBEDDED_MESSAGE = 5
TEXT, UNICODE = 0x1E, 0x1F

_SUBJECT, _SENT, _TRANSPORT_HEADER, _DELIVERED, _CREATED, _MODIFIED = 0x37, 0x39, 0x7D, 0xE06, 0x3007, 0x3008
_SENDER, _SENDER_ADDRESSES, _MESSAGE_ID = 0xC1A, (0x5D01, 0xC1F), 0x1035
_RECIPIENTS = {"To": 0xE04, "Cc": 0xE03, "Bcc": 0xE02}
_BODY, _RTF, _HTML, _BODY_CODE_PAGE, _CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x3FDE, 0x3FFD
_NAMES, _MIME_TYPE, _PATHS = (0x3707, 0x3704, 0x3001), 0x370E, (0x370D, 0x3708)
_CHARSETS = {
    65001: "utf-8",
    20127: "us-ascii",
    20866: "koi8-r",
    21866: "koi8-u",
    50220: "iso-2022-jp",
    51932: "euc-jp",
    51949: "euc-kr",
    54936: "gb18030",
    936: "gbk",
    950: "big5",
    932: "shift_jis",
    **{28590 + part: f"iso-8859-{part}" for part in range(1, 16)},
    **{page: f"windows-{page}" for page in range(1250, 1259)},
}
_SECONDS_FROM_1601_TO_1970 = 11_644_473_600
_DEEPEST = 30
_LINE_BYTES = 57
_FIELDS = re.compile(rb"^(?!content-|mime-version|--)" + FIELD + rb".*(?:\n[ \t]+\S.*)*", re.IGNORECASE | re.MULTILINE)


class Properties:
    def __init__(self, find: Callable[[int], tuple[int, bytes] | None], code_page: int = 0) -> None:
        """`find` gives a property's type and bytes. `code_page` is that of what holds these properties."""
        self._find = find
        self.code_page = self.number(_CODE_PAGE) or code_page or self.number(_BODY_CODE_PAGE)

    def binary(self, number: int) -> bytes:
        return found[1] if (found := self._find(number)) else b""

    def number(self, number: int) -> int:
        return int.from_bytes(self.binary(number)[:8], "little")

    def text(self, *numbers: int) -> str:
        """The first of these that is not empty."""
        for kind, data in filter(None, map(self._find, numbers)):
            if text := (data.decode("utf-16-le", "replace") if kind == UNICODE else self.decoded(data)).rstrip("\0"):
                return text
        return ""

    def decoded(self, data: bytes) -> str:
        with suppress(LookupError, ValueError):
            return data.decode(charset_of(self.code_page or 1252))
        return data.decode(errors="surrogateescape")

    def date(self, *numbers: int) -> str:
        ticks = next(filter(None, map(self.number, numbers)), 0)
        return utc_date(ticks // 10**7 - _SECONDS_FROM_1601_TO_1970) if ticks else ""

    def html(self) -> tuple[bytes, str]:
        kind, data = self._find(_HTML) or (0, b"")
        if kind == UNICODE:
            return self.text(_HTML).encode(), "utf-8"
        return data, charset_of(self.number(_BODY_CODE_PAGE) or self.code_page or 1252)


class Message(NamedTuple):
    properties: Properties
    attachments: Iterable["Attachment"]
    """May raise Damage."""


class Attachment(NamedTuple):
    properties: Properties
    content: Message | Iterable[bytes] | None
    """The bytes may raise Damage. None for a file that is kept elsewhere."""
    suffix: str = ""
    """Follows its name."""

    def name(self, number: int) -> str:
        name = self.properties.text(*_NAMES).lstrip("/")
        if isinstance(self.content, Message):
            name = (name or _subject(self.content.properties) or f"part-{number}").replace("/", "_")
            return name if name.lower().endswith(".eml") else f"{name}.eml"
        return (name or f"part-{number}") + self.suffix

    def mime_type(self) -> str:
        match = re.match(r"[\w.+-]+/[\w.+-]+", self.properties.text(_MIME_TYPE), re.ASCII)
        kind = match[0].lower() if match else ""
        # A signed message is kept as one attachment that calls itself multipart, and has a header of its own.
        return "message/rfc822" if kind.startswith("multipart/") else kind

    def absence(self, number: int) -> Finding:
        path = self.properties.text(*_PATHS)
        return "warning", f"the attachment {self.name(number)} " + (f"is a link to {path}" if path else "has no data")


def charset_of(code_page: int) -> str:
    return _CHARSETS.get(code_page, f"cp{code_page}")


def failing(damage: Damage) -> Iterator[bytes]:
    """The content of an attachment that cannot be read."""
    yield from ()
    raise damage


def message_member(container: Container, key: str, message: Message) -> Member:
    notes: list[Finding] = []
    date = message.properties.date(_SENT, _DELIVERED, _CREATED)
    member = _entry(container, key, _as_eml(message, notes, 0), {"date": date} if date else {})
    member.notes += tuple(notes)
    return member


def attachment_member(container: Container, attachment: Attachment, number: int) -> Member:
    key, content = attachment.name(number), attachment.content
    if content is None:
        return Member(key, notes=(attachment.absence(number),))
    if isinstance(content, Message):
        return message_member(container, key, content)
    date, kind = attachment.properties.date(_MODIFIED), attachment.mime_type()
    facts = {name: value for name, value in (("date", date), ("declared_mime", kind)) if value}
    return named_as_declared(_entry(container, key, content, facts), kind)


def _entry(container: Container, key: str, chunks: Iterable[bytes], facts: dict[str, str]) -> Member:
    """It lies at no one byte, so its errors name none."""
    member = container.entry(key, 0, chunks, facts)
    member.notes = tuple((kind, text.removesuffix(", at byte 0")) for kind, text in member.notes)
    return member


def _as_eml(message: Message, notes: list[Finding], depth: int) -> Iterator[bytes]:
    """The same message always gives the same bytes. Parts are in base64, so that none can hold a boundary."""
    if depth > _DEEPEST:
        raise Damage(f"messages are nested over {_DEEPEST} deep")
    mixed, alternative = f"=_mixed{depth}_", f"=_body{depth}_"
    yield _header(message.properties)
    yield f'MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary="{mixed}"\r\n\r\n--{mixed}\r\n'.encode()
    yield f'Content-Type: multipart/alternative; boundary="{alternative}"\r\n\r\n'.encode()
    for kind, body in _bodies(message.properties, notes):
        yield f"--{alternative}\r\nContent-Type: {kind}\r\n".encode()
        yield from _in_base64([body])
    yield f"--{alternative}--\r\n".encode()
    try:
        for number, attachment in enumerate(message.attachments, 1):
            if attachment.content is None:
                notes.append(attachment.absence(number))
            else:
                yield f"--{mixed}\r\n".encode()
                yield from _part(attachment, attachment.content, number, notes, depth)
    except Damage as damage:
        notes.append(("error", f"attachments may be missing: {damage}"))
    yield f"--{mixed}--\r\n".encode()


def _part(
    attachment: Attachment, content: Message | Iterable[bytes], number: int, notes: list[Finding], depth: int
) -> Iterator[bytes]:
    name, kind = attachment.name(number), attachment.mime_type()
    yield f"Content-Disposition: attachment; filename*=utf-8''{quote(name, '', errors='surrogateescape')}\r\n".encode()
    if isinstance(content, Message):
        yield b"Content-Type: message/rfc822\r\n\r\n"
        yield from _as_eml(content, notes, depth + 1)
        yield b"\r\n"
        return
    yield f"Content-Type: {kind or 'application/octet-stream'}\r\n".encode()
    try:
        yield from _in_base64(content)
    except Damage as damage:
        notes.append(("error", f"{name}: {damage}"))
        yield b"!\r\n"  # No base64, so the attachment gets an error of its own.


def _in_base64(chunks: Iterable[bytes]) -> Iterator[bytes]:
    yield b"Content-Transfer-Encoding: base64\r\n\r\n"
    rest, damage = b"", None
    try:
        for chunk in chunks:
            rest += chunk
            whole = len(rest) - len(rest) % _LINE_BYTES
            yield base64.encodebytes(rest[:whole]).replace(b"\n", b"\r\n")
            rest = rest[whole:]
    except Damage as cause:
        damage = cause
    yield base64.b64encode(rest) + b"\r\n"
    if damage:
        raise damage


def _bodies(properties: Properties, notes: list[Finding]) -> list[tuple[str, bytes]]:
    text, (html, charset) = properties.text(_BODY), properties.html()
    bodies = [("text/plain; charset=utf-8", text.encode(errors="surrogateescape"))]
    if html:
        return [*bodies[: bool(text)], (f"text/html; charset={charset}", html)]
    if not text and (packed := properties.binary(_RTF)):
        from compressed_rtf import decompress

        try:
            return [("text/rtf", decompress(packed))]
        except Exception:  # It raises nothing more exact.
            notes.append(("error", "the message's RTF text is damaged"))
    return bodies


def _header(properties: Properties) -> bytes:
    """The fields that it arrived with, or else those that Outlook shows."""
    arrived = properties.text(_TRANSPORT_HEADER).encode(errors="surrogateescape").replace(b"\r", b"")
    lines = _FIELDS.findall(arrived.lstrip().partition(b"\n\n")[0])
    present = {line.partition(b":")[0].strip().lower() for line in lines}
    address, date = properties.text(*_SENDER_ADDRESSES), properties.date(_SENT, _DELIVERED, _CREATED)
    shown = {
        "From": f"{_encoded(properties.text(_SENDER))} {f'<{_encoded(address)}>' if '@' in address else ''}".strip(),
        **{name: _encoded(properties.text(number)) for name, number in _RECIPIENTS.items()},
        "Subject": _encoded(_subject(properties)),
        "Date": date and format_datetime(datetime.fromisoformat(date)),
        "Message-ID": _encoded(properties.text(_MESSAGE_ID)),
    }
    lines += (
        f"{name}: {text}".encode() for name, text in shown.items() if text and name.lower().encode() not in present
    )
    return b"".join(line + b"\n" for line in lines).replace(b"\n", b"\r\n")


def _subject(properties: Properties) -> str:
    """In a PST, two characters before it may give the length of a prefix such as "Re: "."""
    subject = properties.text(_SUBJECT)
    return subject[2:] if subject.startswith("\1") else subject


def _encoded(text: str) -> str:
    if text.isascii() and text.isprintable() and len(text) < 900:
        return text
    pieces = (text[at : at + 11].encode(errors="replace") for at in range(0, len(text), 11))
    return "\n ".join(f"=?utf-8?b?{base64.b64encode(piece).decode()}?=" for piece in pieces)
