"""The shared libraries that packed programs load. All travel with them but the C library, which a node must have."""

import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from archiventory.packing.contents import Contents

_GLIBC = re.compile(r"(ld-linux.*|ld64|lib(c|m|mvec|dl|pthread|rt|util|resolv|anl))\.so.*|libnsl\.so\.1")
_LOADED = re.compile(r"^\t(\S+) => (/.*) \(0x", re.MULTILINE)
_VERSION_NEEDS = re.compile(r"^\t(/.*):\n((?:\t\t.*\n)*)", re.MULTILINE)
_GLIBC_VERSION = re.compile(r"\(GLIBC_(?:2\.(\d+)[.\d]*|(ABI_DT_RELR))\) =>")
_MAPPING = re.compile(r"^(\w+)-(\w+) [^/\n]*(/.*)", re.MULTILINE)
_RELR_SINCE = 36
_NATIVE_NAME = re.compile(r"\.so(\.|$)|^libexec/|^java/bin/")


class Linkage(NamedTuple):
    libraries: Contents
    oldest_glibc: str
    decided_by: str
    """A file that needs that version."""


def loaded_file(function: Any) -> Path:
    """The shared library that a ctypes function lies in."""
    address = ctypes.cast(function, ctypes.c_void_p).value or 0
    mappings = _MAPPING.findall(os.fsdecode(Path("/proc/self/maps").read_bytes()))
    return next(Path(path) for start, end, path in mappings if int(start, 16) <= address < int(end, 16))


def linkage(contents: Contents) -> Linkage:
    native = {path.resolve() for name, path in contents.items() if _NATIVE_NAME.search(name) and isinstance(path, Path)}
    # Its status is not 0 if any file is no shared object, which does no harm.
    done = subprocess.run(["ldd", "-v", *sorted(native)], capture_output=True, env=os.environ | {"LC_ALL": "C"})
    report = os.fsdecode(done.stdout)
    # Where conda and the system both have a library, Python's own is the one in use. It comes last here, and wins.
    loaded = sorted(_LOADED.findall(report), key=lambda library: library[1].startswith(sys.base_prefix))
    libraries: Contents = {
        f"lib/{name}": Path(path)
        for name, path in loaded
        if not _GLIBC.fullmatch(os.path.basename(name)) and Path(path).resolve() not in native
    }
    for name, path in loaded:
        if name.startswith("libmkl_"):  # conda's torch uses MKL, which picks among these only as it runs.
            libraries |= {f"lib/{kernel.name}": kernel for kernel in Path(path).parent.glob("libmkl_*.so.*")}
    needs = (
        (int(minor or _RELR_SINCE), os.path.basename(path))
        for path, versions in _VERSION_NEEDS.findall(report)
        if not _GLIBC.fullmatch(os.path.basename(path))
        for minor, _ in _GLIBC_VERSION.findall(versions)
    )
    minor, name = max(needs)
    return Linkage(libraries, f"2.{minor}", name)
