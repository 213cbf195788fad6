"""Tells mail from other text by its header. Patterns are compiled when they are first needed."""

import re

from identifiers.binary.readable import Readable

BYTE_ORDER_MARK = b"\xef\xbb\xbf"
FIRST_FIELDS = (
    *(b"Return-", b"Received", b"Delivered-To:", b"Delivery-", b"Envelope-", b"Authentication-Results:", b"X-"),
    *(b"ARC-Seal:", b"DKIM-", b"DomainKey-", b"From:", b"FROM:", b"from:", b"To:", b"Cc:", b"Bcc:", b"Sender:"),
    *(b"Reply-To:", b"Date:", b"Subject:", b"Message-I", b"Message-i", b"MIME-", b"Mime-", b"Content-", b"Path:"),
    *(b"Newsgroups:", b"Xref:", b"References:", b"In-Reply-To:", b"Resent-", b"Thread-", b"User-Agent:", b"Status:"),
    b"Microsoft Mail Internet Headers",
)
FIELD = rb"[!-9;-~]{1,200}[ \t]?:"
DATED_ENVELOPE = rb"From [^\n]{0,300}?\b[A-Z][a-z]{2},? +(?:[A-Z][a-z]{2} +\d|\d\d? [A-Z][a-z]{2})[^\n]{1,12}\d:\d\d"
"""The line that starts each message of an mbox, as nearly all programs write it."""

_HEADER_BYTES = 1 << 16
_PAGES = (".mht", ".mhtml")
_START = rb"(?:\xef\xbb\xbf)?(?:Microsoft Mail Internet Headers[^\n]*\n)?[\r\n]{0,4}" + FIELD
_DELIVERY = frozenset((b"to", b"cc", b"bcc", b"received", b"return-path", b"delivered-to", b"newsgroups"))
_PARTIES = _DELIVERY | {b"from", b"sender", b"reply-to", b"message-id"}
_USUAL = _PARTIES | {b"subject", b"date", b"mime-version"}


class _WithLineFeeds:
    def __init__(self, source: Readable) -> None:
        self._source, self.size = source, source.size

    def read(self, offset: int, length: int) -> bytes:
        return self._source.read(offset, length).replace(b"\r", b"\n")


def with_line_feeds(source: Readable) -> Readable:
    """Mail from the classic Mac OS ends its lines with carriage returns alone."""
    head = source.read(0, 1000)
    return source if b"\n" in head or b"\r" not in head[:-1] else _WithLineFeeds(source)


def starts_mbox(source: Readable) -> bool:
    if source.read(0, 5) != b"From ":
        return False
    head = with_line_feeds(source).read(0, _HEADER_BYTES)
    rest = head.partition(b"\n")[2].removeprefix(b">From ")
    return bool(_fields(rest) & _USUAL) if re.match(DATED_ENVELOPE, head) else is_header(rest)


def is_message(source: Readable, is_named_so: bool) -> bool:
    head = with_line_feeds(source).read(0, 1 << 9 if is_named_so else _HEADER_BYTES)
    return bool(re.match(_START, head)) and (is_named_so or is_header(head))


def is_header(text: bytes) -> bool:
    """HTTP, WARC and Debian's files have fields too, and share one or two with mail."""
    fields = _fields(text)
    usual = len(fields & _USUAL)
    if usual > 2:
        return bool(fields & _PARTIES)
    return usual == 2 and b"content-type" in fields and bool(fields & (_PARTIES | {b"subject"}))


def is_saved_page(source: Readable, name: str) -> bool:
    """MHTML has the form of a message that nobody is to receive."""
    head = _header(source.read(0, _HEADER_BYTES))
    is_related, is_named_so = re.search(rb"\ncontent-type:\s*multipart/related", head), name.lower().endswith(_PAGES)
    if (fields := _fields(head)) & _DELIVERY or {b"from", b"message-id"} <= fields:
        return bool(is_related and is_named_so)
    return bool(is_related or is_named_so or re.search(rb'\nfrom:\s*"?<?saved by ', head))


def _header(text: bytes) -> bytes:
    return b"\n" + re.split(rb"\n\r?\n", text.removeprefix(BYTE_ORDER_MARK).lstrip(b"\r\n"), maxsplit=1)[0].lower()


def _fields(text: bytes) -> set[bytes]:
    return set(re.findall(rb"\n([a-z-]{2,20}) ?:", _header(text)))
