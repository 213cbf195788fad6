"""Tells from a file's bytes whether it is a container, and which reader it needs."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO, NamedTuple

from archiventory.containers import sevenzip, tar, zip
from archiventory.containers.crawls import ARC, WARC, read_crawl
from archiventory.containers.cursor import Cursor
from archiventory.containers.frames import COMPRESSIONS, GZIP, ZSTD, Compression, Frames, compression_of
from archiventory.containers.member import Member, ReadOptions
from archiventory.containers.visit import Visit
from identifiers.zips import Directory, Readable, find_directory
from identifiers.zips.directory import END_SIGNATURE, LOCAL_SIGNATURE, TAIL_BYTES

_HEAD_BYTES = 1024
_SHORT_TAIL_BYTES = 1024
_SEARCHED_BYTES = 32 << 20
_SEARCHED_RUNS = 64
_SUFFIX = re.compile(
    r"\.(?:(?P<zip>zip|wacz)|(?P<warc>warc)|(?P<arc>arc)|(?P<tar>tar|tgz|tbz2?|txz|tzst)|(?P<sevenzip>7z))"
    r"(?:\.(?:gz|bz2|xz|zstd?))?(?:\.open)?\Z",
    re.IGNORECASE,
)
_CRAWL = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]*(?:(?P<warc>WARC/\d+\.\d+[ \t]*\r?(?:\n|\Z))|(?P<arc>filedesc:/))")
_DIALECTS = {"warc": WARC, "arc": ARC}
_ZIP_STARTS = (LOCAL_SIGNATURE, END_SIGNATURE, b"PK\7\x08PK\3\4", b"PK00PK\3\4")
_PROGRAMS = (b"MZ", b"\x7fELF", b"#!")
_OLE2 = b"\xd0\xcf\x11\xe0"
_FIRST_BYTES = (
    *(*_ZIP_STARTS, *_PROGRAMS, sevenzip.SIGNATURE, b"WARC/", b"filedesc:"),
    *(start for compression in COMPRESSIONS for start in compression.starts),
)


class Container(NamedTuple):
    format: str
    read: Callable[[Visit, int], Iterator[Member]]
    """Takes the offset to start at, which only crawls heed."""
    is_embedded: bool = False
    """A ZIP behind other bytes, in a file that is a member itself."""


def promised_format(name: str) -> str:
    match = _SUFFIX.search(name[-16:])
    return (match.lastgroup or "").replace("sevenzip", "7z") if match else ""


def detect(
    source: Readable, name: str, options: ReadOptions, stream: Callable[[], BinaryIO], is_input: bool = False
) -> Container | None:
    head, promised = source.read(0, _HEAD_BYTES), promised_format(name)
    if not (is_input or promised or _may_be_container(source, head)):
        return None
    if head.startswith(sevenzip.SIGNATURE):
        return Container("7z", lambda visit, _: sevenzip.read_7z(visit, source))
    leads_zip = head.startswith(_ZIP_STARTS) and not tar.is_header(head)
    compression = compression_of(head)
    if not leads_zip and (found := _by_first_record(source, head, compression, is_input or bool(promised))):
        return found
    if promised in ("warc", "arc", "tar") and not leads_zip and (found := _by_later_record(source, promised)):
        return found
    directory = find_directory(source)
    is_zip = leads_zip or (promised == "zip" and bool(directory or zip.has_entry_within(source, _SEARCHED_BYTES)))
    if not (is_zip or (directory and not compression and _is_appended(source, head, directory))):
        return None
    if directory and options.is_document(stream(), name):
        return None
    return Container("zip", lambda visit, _: zip.read_zip(visit, source, directory), is_embedded=not is_zip)


def _may_be_container(source: Readable, head: bytes) -> bool:
    """A quick test, as nearly every member fails it."""
    if head.startswith(_FIRST_BYTES) or head.startswith(tar.SIGNATURE, tar.SIGNATURE_OFFSET):
        return True
    tail = source.read(max(0, source.size - _SHORT_TAIL_BYTES), _SHORT_TAIL_BYTES)
    return END_SIGNATURE in tail or tail.endswith(b"\0\0\0\0")


def _is_appended(source: Readable, head: bytes, directory: Directory) -> bool:
    """Whether the ZIP closes the file, and is not just one of the things that another format holds."""
    if not directory.count or head.startswith(_OLE2):
        return False
    # A signed program has its certificates last.
    return head.startswith(_PROGRAMS) or not source.read(min(directory.zip_end, source.size), TAIL_BYTES).strip(
        b"\0\r\n\x1a "
    )


def _by_first_record(source: Readable, head: bytes, compression: Compression | None, lenient: bool) -> Container | None:
    """With `lenient`, also a tar from before `ustar`, and an ARC that lacks its opening record."""
    if compression and not tar.is_header(head):
        head = Frames(source, compression).head(_HEAD_BYTES)
    else:
        compression = None
    if tar.is_header(head) and (lenient or head.startswith(tar.SIGNATURE, tar.SIGNATURE_OFFSET)):
        return _streamed("tar", source, compression)
    if match := _CRAWL.match(head):
        return _streamed(match.lastgroup or "", source, compression)
    if lenient and ARC.start.match(head):
        return _streamed("arc", source, compression)
    return None


def _by_later_record(source: Readable, promised: str) -> Container | None:
    """The start is damaged, but the name says what to look for."""
    pattern = tar.LATER_HEADER if promised == "tar" else _DIALECTS[promised].later_start
    found = compression_of(source.read(0, _HEAD_BYTES))
    for compression in (found,) if found else (GZIP, ZSTD, None):
        cursor = Cursor(source, compression, pattern.match, end=_SEARCHED_BYTES)
        for _ in islice(iter(cursor.next_run, False), _SEARCHED_RUNS):
            size = cursor.fill(_SEARCHED_BYTES)
            is_empty_tar = promised == "tar" and size >= _HEAD_BYTES and cursor.buffer.count(0) == size
            if is_empty_tar or pattern.search(cursor.buffer):
                return _streamed(promised, source, compression)
    return None


def _streamed(format: str, source: Readable, compression: Compression | None) -> Container:
    if format == "tar":
        return Container(format, lambda visit, _: tar.read_tar(visit, Cursor(source, compression)))
    return Container(format, partial(read_crawl, _DIALECTS[format], source, compression))
