"""The header lines of ARC records, versions 1 and 2."""

import re

from archiventory.containers.container import Container
from archiventory.containers.formats.warc.header import Dialect, Header
from archiventory.containers.streams.cursor import Cursor
from identifiers.binary.readable import Cut

# The URL and the type may hold spaces, so the address and the date between them are what tells the fields apart.
_LINE = (
    rb"(?>([^\n\0]{1,16384}?) (?:[0-9a-fA-F.:]{0,45}|-|[\w.-]{1,64}) (\d{12,17}|\d{8}) )"
    rb"(?=([^\n]{0,4096}+)\n)(?:[^\n]* )?(\d{1,18}) {0,8}\r?\n"
)
_KNOWN_SCHEME = rb"(?=(?i:https?|ftp|dns|whois|filedesc):)"
# `ttp:` is no scheme: a length is wrong, or a gzip member starts in the middle of a line.
_ANY_SCHEME = rb"(?!t{0,2}ps?:|n?s:)(?=[a-zA-Z][a-zA-Z0-9+.-]{0,31}:)"
_START = re.compile(rb"(?:%b|(?<![^\n])%b)%b" % (_KNOWN_SCHEME, _ANY_SCHEME, _LINE))
_LATER_START = re.compile(rb"(?<![^\n\0])" + _ANY_SCHEME + _LINE)
_INNER_START = re.compile(
    rb"\n[a-zA-Z][a-zA-Z0-9+.-]{0,31}+:[^\n]{1,16384} \d{8,17} (?=[^\n]{0,4096}+\n)[^\n]*\d {0,8}\r?\n"
)
_CUT_START = re.compile(rb"(?:ht{0,2}|https?|%b[^\n\0]{1,16384})\Z" % _KNOWN_SCHEME)


def _read_header(cursor: Cursor, container: Container) -> Header:
    match = _START.match(cursor.buffer, cursor.at) or _LATER_START.match(cursor.buffer, cursor.at)
    if not match:
        cursor.skip(1)
        raise Cut("a record's header is cut short")
    cursor.at = match.end()
    if len(match[0]) > container.limits.header_bytes:
        cursor.search(_LATER_START)
        raise container.header_too_big()
    url, date, rest, length = match.groups()
    content_type = rest.partition(b" ")[0] if b" " in rest and not rest.startswith(b"no-type") else b""
    return Header("warcinfo" if url.startswith(b"filedesc:") else "response", int(length), url, date, content_type)


ARC = Dialect(_START, _LATER_START, _INNER_START, _CUT_START, b"\n", _read_header)
