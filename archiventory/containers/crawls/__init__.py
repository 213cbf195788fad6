"""WARC and ARC: two dialects of one kind of record, read by one loop."""

from archiventory.containers.crawls.arc import ARC
from archiventory.containers.crawls.records import read_crawl
from archiventory.containers.crawls.warc import WARC

__all__ = ["ARC", "WARC", "read_crawl"]
