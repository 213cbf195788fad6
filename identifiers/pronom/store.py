"""PRONOM's corner of the cache. It holds no absolute path, so it can be copied to another machine."""

import os
from pathlib import Path

from identifiers.downloads import cache_dir


def pronom_dir() -> Path:
    return cache_dir() / "pronom"


def write_atomically(path: Path, data: bytes) -> None:
    """Readers take no lock, so they must never see half a file. Call it with the lock held."""
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
