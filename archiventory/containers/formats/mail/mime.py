"""The attachments of a message.

The `email` package decodes names and dates. Its parser is not used: it holds a message many times over in memory,
gives no attached message byte for byte, and passes over broken base64 in silence.
"""

import binascii
import re
from calendar import timegm
from collections.abc import Callable, Iterator
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.utils import decode_params, parsedate_tz, unquote

from archiventory.containers.container import Container
from archiventory.containers.formats.mail.headers import BYTE_ORDER_MARK, FIELD, with_line_feeds
from archiventory.containers.member import Member, error, utc_date, warning
from identifiers import Content
from identifiers.binary.content import CHUNK_BYTES
from identifiers.binary.readable import Cut, Damage, Readable, chunks_of

_BODY_TYPES = frozenset(
    f"text/{kind}" for kind in ("plain", "html", "enriched", "richtext", "rtf", "x-amp-html", "watch-html")
)
_MESSAGE_TYPES = ("message/rfc822", "message/global", "message/news")
_DEEPEST = 50
_HEADER_END = re.compile(rb"\n\r?\n")
_FIELD = re.compile(FIELD)
_CONTENT_FIELD = re.compile(rb"\ncontent-(type|disposition|transfer-encoding)[ \t]*:(.*(?:\n[ \t].*)*)", re.IGNORECASE)
_DATE = re.compile(rb"\n(?:date:(.*(?:\n[ \t].*)?)|\r?\n)", re.IGNORECASE)
_UTC = re.compile(rb"[+-]0000|\b(?:GMT|UTC?|Z)\b", re.IGNORECASE)
_VALUE = re.compile(r"[\s\"]*([^\s;(\"]*)")
_PARAMETER = re.compile(r'[;\s]([\w*-]{1,40})\s*=\s*("(?:[^"\\]|\\.)*"|[^;]*)')
_ENCODED_WORDS = re.compile(r"=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s*=\?[^?\s]+\?[bq]\?[^?]*\?=)*", re.IGNORECASE)
_NOT_BASE64 = re.compile(rb"[^A-Za-z0-9+/=]")
_UUENCODED = re.compile(
    rb"\nbegin [0-7]{3,4} +([^\r\n]+)\r?\n(?=M[ -`]{60}.?\r?\n|[ -L][ -`]*\r?\n(?:[ `]?\r?\n)?end\b)"
)
_WIDER_CHARSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "ks_c_5601-1987": "cp949",
    "shift_jis": "cp932",
    "windows-874": "cp874",
}


def read_message(container: Container) -> Iterator[Member]:
    source = with_line_feeds(container.source)
    head = source.read(0, 8)
    start = len(head) - len(head.removeprefix(BYTE_ORDER_MARK).lstrip(b"\r\n"))
    return _Parts(container, source).members(start, source.size, "text/plain", 0, False)


class _Parts:
    def __init__(self, container: Container, source: Readable) -> None:
        self._container, self._source, self._count = container, source, 0
        data = source.data if isinstance(source, Content) else None
        self._find: Callable[[bytes, int, int], int] = self._find_by_chunks if data is None else data.find
        self._has_told_of_cut = False

    def members(self, start: int, end: int, default_type: str, depth: int, is_cut: bool) -> Iterator[Member]:
        try:
            fields, body = self._header(start, end, depth)
        except Damage as damage:
            self._container.note(error(start, damage))
            return
        kind, parameters = _parsed(fields.get(b"type", b""))
        kind = kind if "/" in kind else default_type
        if kind.startswith("multipart/"):
            yield from self._multipart(body, end, kind, parameters.get("boundary", ""), depth)
            return
        disposition, more = _parsed(fields.get(b"disposition", b""))
        name = more.get("filename") or parameters.get("name")
        encoding = _parsed(fields.get(b"transfer-encoding", b""))[0]
        if name or disposition == "attachment" or kind not in _BODY_TYPES:
            yield self._attachment(_decoded_words(name or ""), kind, encoding, body, end, is_cut)
        elif kind == "text/plain" and encoding in _AS_IT_IS:
            yield from self._uuencoded(body, end)

    def _header(self, start: int, end: int, depth: int) -> tuple[dict[bytes, bytes], int]:
        """The fields that describe the content, and where that starts."""
        size = 1 << 11
        while True:
            text = b"\n" + self._source.read(start, min(size, end - start))
            if depth and not _FIELD.match(text, 1) and not _HEADER_END.match(text):
                return {}, start
            if (blank := _HEADER_END.search(text)) or size >= end - start:
                break
            if size > self._container.limits.header_bytes:
                raise self._container.header_too_big()
            size *= 4
        length = blank.end() if blank else len(text)
        return {
            name.lower(): value for name, value in reversed(_CONTENT_FIELD.findall(text, 0, length))
        }, start + length - 1

    def _multipart(self, start: int, end: int, kind: str, boundary: str, depth: int) -> Iterator[Member]:
        if depth >= _DEEPEST:
            self._container.note(error(start, f"parts are nested over {_DEEPEST} deep"))
            return
        default_type = "message/rfc822" if kind == "multipart/digest" else "text/plain"
        part = None
        for before, after, is_last in self._delimiters(boundary.rstrip().encode(errors="surrogateescape"), start, end):
            if part is not None:
                yield from self.members(part, max(part, before), default_type, depth + 1, False)
            if is_last and (part is not None or before - start < 1 << 10):
                return
            part = None if is_last else after
        if part is None and end - start < 100 and not self._source.read(start, end - start).strip():
            self._container.note(warning(start, "the message has only a header"))  # As those that bounces return do.
            return
        if part is None:
            self._container.note(error(start, "the message's parts cannot be found, as their boundary is missing"))
            return
        # Some writers leave an inner multipart open. The boundary of the outer one ends it all the same.
        is_cut = end == self._source.size
        yield from self.members(part, end, default_type, depth + 1, is_cut)
        if is_cut and not self._has_told_of_cut:
            self._has_told_of_cut = True
            self._container.note(error(end, "the message ends before its last boundary, so members may be missing"))

    def _delimiters(self, boundary: bytes, start: int, end: int) -> Iterator[tuple[int, int, bool]]:
        """Where the part before each ends, where the next starts, and whether it closes the multipart."""
        delimiter, at = b"\n--" + boundary, max(0, start - 1)
        while boundary and (found := self._find(delimiter, at, end)) >= 0:
            at = found + len(delimiter)
            rest, line_end, _ = self._source.read(at, min(200, end - at)).partition(b"\n")
            if (mark := rest.rstrip()) in (b"", b"--"):
                yield found - (self._source.read(found - 1, 1) == b"\r"), at + len(rest) + len(line_end), bool(mark)

    def _find_by_chunks(self, wanted: bytes, start: int, end: int) -> int:
        step = 1 << 10
        while start < end:
            self._container.allowance.watch.pulse()
            if (found := self._source.read(start, min(step + len(wanted), end - start)).find(wanted)) >= 0:
                return start + found
            start, step = start + step, min(2 * step, CHUNK_BYTES)
        return -1

    def _attachment(self, name: str, kind: str, encoding: str, start: int, end: int, is_cut: bool) -> Member:
        self._count += 1
        self._has_told_of_cut |= is_cut
        key = name.lstrip("/") or f"part-{self._count}{'.eml' * (kind in _MESSAGE_TYPES)}"
        chunks = _decoded(self._source, start, end, encoding, is_cut)
        member = self._container.entry(key, 0, chunks, {"declared_mime": kind} if kind else {}, start)
        return named_as_declared(member, kind)

    def _uuencoded(self, start: int, end: int) -> Iterator[Member]:
        """Before MIME, files were put in the text itself."""
        at = max(0, start - 1)
        while (at := self._find(b"\nbegin ", at, end)) >= 0:
            if match := _UUENCODED.match(self._source.read(at, min(1 << 10, end - at))):
                last = self._find(b"\nend", at, end)
                stop = end if last < 0 else last + 4
                yield self._attachment(match[1].decode(errors="surrogateescape"), "", "uuencode", at + 1, stop, False)
                at = stop - 1
            at += 1


def named_as_declared(member: Member, kind: str) -> Member:
    """So that an attached message is opened whatever its key, and however few its fields."""
    if kind in _MESSAGE_TYPES and member.payload and not member.key.lower().endswith(".eml"):
        member.payload.name = f"{member.key}.eml"
    return member


def lines_of(source: Readable, start: int, end: int) -> Iterator[bytes]:
    """Chunks that end with a line, unless that is longer than a chunk."""
    while start < end and (chunk := source.read(start, min(CHUNK_BYTES, end - start))):
        if start + len(chunk) < end:
            chunk = chunk[: chunk.rfind(b"\n") + 1 or None]
        start += len(chunk)
        yield chunk


def _from_base64(chunks: Iterator[bytes]) -> Iterator[bytes]:
    rest, is_damaged = b"", False
    for chunk in chunks:
        text = rest + chunk.translate(None, b"\r\n \t")
        whole = len(text) & ~3
        try:
            yield binascii.a2b_base64(text[:whole], strict_mode=True)
            rest = text[whole:]
        except binascii.Error:
            # Some writers pad every line, or too much.
            text, strays = _NOT_BASE64.subn(b"", text)
            *runs, rest = text.split(b"=")
            is_damaged |= bool(strays) or any(len(run) % 4 == 1 for run in runs)
            whole = len(rest) & ~3
            yield b"".join(map(_unpadded, [*runs, rest[:whole]]))
            rest = rest[whole:]
    last, strays = _NOT_BASE64.subn(b"", rest.strip(b"="))
    yield _unpadded(last.replace(b"=", b""))
    if is_damaged or strays:
        raise Damage("the attachment's base64 is damaged")
    if last:
        raise Cut("the attachment's base64 is cut short")


def _unpadded(run: bytes) -> bytes:
    return binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==")


def _from_uuencoding(chunks: Iterator[bytes]) -> Iterator[bytes]:
    has_begun = False
    for chunk in chunks:
        for line in chunk.splitlines():
            if not has_begun:
                has_begun = line.startswith(b"begin ")
            elif line.rstrip() == b"end":
                return
            elif line:
                try:  # A check character may follow those that the first one counts.
                    yield binascii.a2b_uu(line[: 1 + (((line[0] - 32) & 63) * 4 + 2) // 3])
                except binascii.Error:
                    raise Damage("the attachment's uuencoding is damaged") from None
    raise Cut("the attachment's uuencoding is cut short")


_AS_IT_IS = frozenset(("", "7bit", "8bit", "binary", "7-bit", "8-bit", "7bits", "8bits", "none"))
_DECODERS: dict[str, Callable[[Iterator[bytes]], Iterator[bytes]]] = {
    "base64": _from_base64,
    "quoted-printable": lambda chunks: map(binascii.a2b_qp, chunks),
    **dict.fromkeys(("uuencode", "x-uuencode", "uue", "x-uue"), _from_uuencoding),
}


def _decoded(source: Readable, start: int, end: int, encoding: str, is_cut: bool) -> Iterator[bytes]:
    decode = _DECODERS.get(encoding)
    yield from decode(lines_of(source, start, end)) if decode else chunks_of(source, start, end)
    if is_cut:
        raise Cut("the message ends in this attachment, which may be cut short")
    if not decode and encoding not in _AS_IT_IS:
        raise Damage(f"the attachment's transfer encoding is unknown ({encoding[:40]})")


def _parsed(field: bytes) -> tuple[str, dict[str, str]]:
    """A field's value in lower case, and its parameters, with RFC 2231's continuations and charsets resolved."""
    if not field:
        return "", {}
    text = field.decode(errors="surrogateescape").replace("\r", "").replace("\n", "")
    value = _VALUE.match(text)
    assert value
    pairs = [(name.lower(), each.strip()) for name, each in _PARAMETER.findall(text, value.end())]
    parameters = {name: unquote(each) if each.startswith('"') else each for name, each in pairs}
    if extended := [pair for pair in pairs if "*" in pair[0]]:
        with suppress(TypeError, ValueError):
            for name, each in decode_params([("", ""), *extended])[1:]:
                if isinstance(each, str):
                    parameters[name] = unquote(each)
                else:
                    parameters[name] = _text(unquote(each[2]).encode("latin-1", "surrogateescape"), each[0])
    return value[1].lower(), parameters


def _decoded_words(text: str) -> str:
    """RFC 2047 forbids its encoded words in parameters, but they are common there."""

    def decoded(words: re.Match[str]) -> str:
        try:
            pieces = decode_header(words[0])
        except (HeaderParseError, ValueError):
            return words[0]
        return "".join(each if isinstance(each, str) else _text(each, charset) for each, charset in pieces)

    return _ENCODED_WORDS.sub(decoded, text) if "=?" in text else text


def _text(data: bytes, charset: str | None) -> str:
    charset = (charset or "utf-8").lower().partition("*")[0]
    try:
        text = data.decode(_WIDER_CHARSETS.get(charset, charset))
        text.encode()
    except (LookupError, ValueError):
        return data.decode(errors="surrogateescape")
    return text


def date_in(header: bytes) -> str:
    match = _DATE.search(b"\n" + header)
    with suppress(ValueError, OverflowError, IndexError):
        if match and match[1] and (parts := parsedate_tz(match[1].decode("latin-1"))):
            date = utc_date(timegm(parts[:6]) - (parts[9] or 0))
            # It gives 0 for a zone that is left out or unknown, too.
            return date if parts[9] or _UTC.search(match[1]) else date.removesuffix("Z")
    return ""
