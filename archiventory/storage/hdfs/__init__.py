"""HDFS, through WebHDFS where that can be used, and otherwise through `hadoop fs`."""

from archiventory.storage.hdfs.store import HdfsStore

__all__ = ["HdfsStore"]
