"""WARC and ARC: two dialects of one kind of record, read by one loop."""

import re
from collections.abc import Iterator, Mapping

from archiventory.containers import Container, ContainerFormat, Member, Signature
from archiventory.containers.formats.warc.arc import ARC
from archiventory.containers.formats.warc.header import Dialect
from archiventory.containers.formats.warc.warc import WARC
from archiventory.containers.streams.cursor import has_later_record

_BEFORE = rb"(?:\xef\xbb\xbf)?[\r\n]*"
_WARC_START = re.compile(_BEFORE + rb"WARC/\d+\.\d+[ \t]*\r?(?:\n|\Z)")
_ARC_START = re.compile(_BEFORE + rb"filedesc:/")


class _Crawl(ContainerFormat):
    only_holds = may_be_compressed = can_seek = True
    dialect: Dialect

    def prepare(self) -> Mapping[str, str]:
        return {"reader": "2"}

    def has_damaged_start(self, container: Container) -> bool:
        is_likely = container.promised == self.name or container.unpacked_head[1]
        return is_likely and has_later_record(container, self.dialect.later_start)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.warc.records import read_crawl

        return read_crawl(container, self.dialect)


class Warc(_Crawl):
    """WARC 0.17 to 1.1: its response, resource and conversion records."""

    signatures = (Signature(b"WARC/"),)
    suffixes = (".warc",)
    types = ("application/warc", "application/warc+gz")
    rare_start = _BEFORE + b"WARC/"
    priority = 1
    dialect = WARC

    def starts(self, container: Container) -> bool:
        return bool(_WARC_START.match(container.unpacked_head[0]))


class Arc(_Crawl):
    """The Internet Archive's ARC, versions 1 and 2."""

    signatures = (Signature(b"filedesc:"),)
    suffixes = (".arc",)
    types = ("application/x-internet-archive", "application/x-ia-arc")
    rare_start = _BEFORE + rb"[a-zA-Z][a-zA-Z0-9+.-]{0,31}:"
    dialect = ARC

    def starts(self, container: Container) -> bool:
        head = container.unpacked_head[0]
        lacks_opening_record = ARC.start.match(head) and (container.promised == self.name or b"\nHTTP/" in head)
        return bool(_ARC_START.match(head) or lacks_opening_record)
