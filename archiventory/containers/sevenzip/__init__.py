"""7z files, read as a stream: one entry after another out of each solid block."""

from archiventory.containers.sevenzip.entries import SIGNATURE, read_7z

__all__ = ["SIGNATURE", "read_7z"]
