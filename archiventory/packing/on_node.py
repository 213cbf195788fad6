"""Packed as `sitecustomize`, which Python runs as it starts. Points everything at the unpacked archive."""

import os
import site
import sys

_ROOT = os.path.dirname(os.path.dirname(os.path.realpath(sys.executable)))

site.addsitedir(f"{_ROOT}/packages")
sys.executable = f"{_ROOT}/bin/python"

# The loader has read this already. Other programs, such as `hadoop`, must get the node's own libraries.
if _others := os.environ.pop("LD_LIBRARY_PATH", "").removeprefix(f"{_ROOT}/lib").removeprefix(":"):
    os.environ["LD_LIBRARY_PATH"] = _others

os.environ.update(
    ARCHIVENTORY_CACHE=f"{_ROOT}/cache",
    ARCHIVENTORY_JAVA_HOME=f"{_ROOT}/java",
    ARCHIVENTORY_LIBMAGIC=f"{_ROOT}/lib/libmagic.so.1",
    MAGIC=":".join(f"{_ROOT}/magic/{name.removesuffix('.mgc')}" for name in sorted(os.listdir(f"{_ROOT}/magic"))),
)
if os.path.exists(_libarchive := f"{_ROOT}/lib/libarchive.so.13"):
    os.environ["ARCHIVENTORY_LIBARCHIVE"] = _libarchive
