"""What goes into the archive, and how it is written."""

import io
import marshal
import os
import tarfile
import time
import warnings
from collections.abc import Collection, Iterator
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER, cache_from_source
from pathlib import Path
from typing import IO

from isal import igzip_threaded

Contents = dict[str, Path | bytes]
"""Each name in the archive, with the file or the bytes that it stands for."""

# Bytecode that is used without a look at its source, whose time an unpacker may change (PEP 552).
_UNCHECKED = MAGIC_NUMBER + b"\1" + bytes(11)


def tree(source: Path, name: str, without: Collection[str] = ()) -> Contents:
    """A file, or a folder's files. Links are followed, since what they lead to will not be on the node."""
    if source.is_file():
        return {name: source}
    contents: Contents = {}
    for child in sorted(source.iterdir()) if source.is_dir() else ():
        if child.name not in without and child.name != "__pycache__":
            contents |= tree(child, f"{name}/{child.name}", without)
    return contents


def write_archive(contents: Contents, file: IO[bytes]) -> int:
    """Gives the unpacked size."""
    size, now = 0, int(time.time())
    with (
        igzip_threaded.open(file, "wb", compresslevel=2, threads=2) as compressed,
        tarfile.open(fileobj=compressed, mode="w|", bufsize=1 << 16) as tar,
    ):
        for name, source in _with_bytecode(contents):
            with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as data:
                entry = tarfile.TarInfo(name)
                entry.size, entry.mtime = data.seek(0, os.SEEK_END), now
                is_program = name.startswith("bin/") or (isinstance(source, Path) and source.stat().st_mode & 0o100)
                entry.mode = 0o755 if is_program else 0o644
                data.seek(0)
                tar.addfile(entry, data)
                size += entry.size
    return size


def _with_bytecode(contents: Contents) -> Iterator[tuple[str, Path | bytes]]:
    """A node cannot write to the unpacked archive, so each process there would compile every module anew."""
    for name, source in contents.items():
        yield name, source
        if name.endswith(".py") and isinstance(source, Path):
            try:
                with warnings.catch_warnings(action="ignore"):
                    code = SourceFileLoader("module", str(source)).get_code("module")
            except (SyntaxError, ValueError):  # A template, or a module for another Python.
                continue
            cached = os.path.basename(cache_from_source(name, optimization=""))
            yield f"{os.path.dirname(name)}/__pycache__/{cached}", _UNCHECKED + marshal.dumps(code)
