"""Tells from a file's bytes whether it is a container. A reader is imported only when its format turns up."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO, NamedTuple

from archiventory.containers.crawls.arc import ARC
from archiventory.containers.crawls.warc import WARC
from archiventory.containers.cursor import Cursor
from archiventory.containers.frames import COMPRESSIONS, GZIP, ZSTD, Compression, Frames, compression_of
from archiventory.containers.member import Member, ReadOptions
from archiventory.containers.tars import blocks as tar
from archiventory.containers.visit import Visit
from archiventory.containers.zips.salvage import has_entries_before, is_foreign, next_entry
from identifiers import Content
from identifiers.zips import Directory, Readable, find_directory
from identifiers.zips.directory import END_SIGNATURE, LOCAL_SIGNATURE, TAIL_BYTES

_HEAD_BYTES = _SHORT_TAIL_BYTES = 1024
_SEARCHED_BYTES = 32 << 20
_SEARCHED_RUNS = 64
_SUFFIX = re.compile(
    r"\.(?:(?P<zip>zip|wacz)|(?P<warc>warc)|(?P<arc>arc)|(?P<tar>tar|tgz|tbz2?|txz|tzst)|(?P<sevenzip>7z))"
    r"(?:\.(?:gz|bz2|xz|zstd?))?(?:\.open)?\Z",
    re.IGNORECASE,
)
_CRAWL = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]*(?:(?P<warc>WARC/\d+\.\d+[ \t]*\r?(?:\n|\Z))|(?P<arc>filedesc:/))")
_LATER_STARTS = {"warc": WARC.later_start, "arc": ARC.later_start, "tar": tar.LATER_HEADER}
_SEVENZIP = b"7z\xbc\xaf\x27\x1c"
_ZIP_STARTS = (LOCAL_SIGNATURE, END_SIGNATURE, b"PK\7\x08PK\3\4", b"PK00PK\3\4")
_PROGRAMS = (b"MZ", b"\x7fELF", b"#!")
_OLE2 = b"\xd0\xcf\x11\xe0"
_FIRST_BYTES = (*_ZIP_STARTS, _SEVENZIP, b"WARC/", b"filedesc:", *(s for c in COMPRESSIONS for s in c.starts))


class Container(NamedTuple):
    format: str
    source: Readable
    compression: Compression | None = None
    directory: Directory | None = None

    def read(self, visit: Visit, start: int = 0) -> Iterator[Member]:
        """Only a crawl can start at an offset."""
        if self.format == "zip":
            from archiventory.containers.zips.entries import read_zip

            return read_zip(visit, self.source, self.directory)
        if self.format == "7z":
            from archiventory.containers.sevenzip.entries import read_7z

            return read_7z(visit, self.source)
        if self.format == "tar":
            from archiventory.containers.tars.entries import read_tar

            return read_tar(visit, Cursor(self.source, self.compression))
        from archiventory.containers.crawls.records import read_crawl

        return read_crawl(visit, WARC if self.format == "warc" else ARC, self.source, self.compression, start)


def promised_format(name: str) -> str:
    match = _SUFFIX.search(name, len(name) - 16)
    return (match.lastgroup or "").replace("sevenzip", "7z") if match else ""


def detect_member(content: Content, name: str, options: ReadOptions) -> Container | None:
    """Starts with quick tests, which nearly every member fails."""
    data = content.data or content.read(0, _HEAD_BYTES)
    is_likely = data.startswith(_FIRST_BYTES) or data.startswith(tar.SIGNATURE, tar.SIGNATURE_OFFSET)
    if (is_likely or promised_format(name)) and (found := detect(content, name, options, content.open)):
        return found
    if data.startswith(_PROGRAMS) or not content.data or data.find(END_SIGNATURE, -_SHORT_TAIL_BYTES) >= 0:
        return detect_appended(content, name, options)
    return None


def detect(source: Readable, name: str, options: ReadOptions, stream: Callable[[], BinaryIO]) -> Container | None:
    """The container that the file is. Its name counts only where its first bytes say nothing."""
    head, promised = source.read(0, _HEAD_BYTES), promised_format(name)
    if tar.is_header(head):
        return Container("tar", source)
    if head.startswith(_SEVENZIP):
        return Container("7z", source)
    if head.startswith(_ZIP_STARTS):
        return _unless_document(source, find_directory(source), lambda: options.is_document(stream(), name))
    if found := _streamed(source, head, promised):
        return found
    if promised == "zip" and ((directory := find_directory(source)) or next_entry(source, 0, _SEARCHED_BYTES)):
        return _unless_document(source, directory, lambda: options.is_document(stream(), name))
    return None


def detect_appended(content: Content, name: str, options: ReadOptions) -> Container | None:
    """A ZIP that closes the file, and is not just one of the things that another format holds."""
    head = content.read(0, 8)
    if head.startswith((*_FIRST_BYTES, _OLE2)) or not (directory := find_directory(content)) or not directory.count:
        return None
    # A signed program has its certificates last.
    if not head.startswith(_PROGRAMS) and content.read(directory.zip_end, TAIL_BYTES).strip(b"\0\r\n\x1a "):
        return None
    return _unless_document(content, directory, lambda: options.is_document(content.open(), name))


def _unless_document(
    source: Readable, directory: Directory | None, is_document: Callable[[], bool]
) -> Container | None:
    # The last directory of a cut ZIP can be that of a document in it.
    if directory and is_foreign(source, directory):
        return Container("zip", source)
    if directory and not has_entries_before(source, directory) and is_document():
        return None
    return Container("zip", source, directory=directory)


def _streamed(source: Readable, head: bytes, promised: str) -> Container | None:
    """A WARC, ARC or tar, in any compression."""
    compression, is_broken = compression_of(head), False
    if compression:
        head, is_broken = Frames(source, compression).head(_HEAD_BYTES)
    container = partial(Container, source=source, compression=compression)
    if tar.is_header(head) or (promised == "tar" and head.startswith(bytes(2 * tar.BLOCK))):
        return container("tar")
    if match := _CRAWL.match(head):
        return container(match.lastgroup or "")
    if ARC.start.match(head) and (promised == "arc" or b"\nHTTP/" in head):  # it lacks its opening record
        return container("arc")
    named = [promised] if promised in _LATER_STARTS else []
    for format in dict.fromkeys([*named, "warc", "arc"] if is_broken else named):
        if found := _by_later_record(source, format, compression):
            return found
    return container(promised) if named and is_broken else None


def _by_later_record(source: Readable, format: str, known: Compression | None) -> Container | None:
    """For a file whose start is damaged."""
    pattern = _LATER_STARTS[format]
    for compression in (known,) if known else (GZIP, ZSTD, None):
        cursor = Cursor(source, compression, pattern.match, end=_SEARCHED_BYTES)
        for _ in islice(iter(cursor.next_run, False), _SEARCHED_RUNS):
            cursor.fill(_SEARCHED_BYTES)
            if pattern.search(cursor.buffer):
                return Container(format, source, compression)
            if cursor.run_end is None:
                break
    return None
