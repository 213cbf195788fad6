"""Finds and loads libmagic, through python-magic."""

import ctypes
import os
from functools import cache
from pathlib import Path
from typing import Any

from identifiers.tool import MissingRequirement

LIBRARY_VARIABLE = "ARCHIVENTORY_LIBMAGIC"
_FIX = "install it (`apt install file`, `dnf install file` or `brew install libmagic`)"


@cache
def binding() -> Any:
    """The `magic` module."""
    try:
        if chosen := os.environ.get(LIBRARY_VARIABLE):
            ctypes.CDLL(chosen)  # python-magic asks for the library by name, and gets the one already loaded.
        import magic
    except (ImportError, OSError) as error:
        raise MissingRequirement(
            f"cannot load libmagic ({error}); {_FIX}, or set {LIBRARY_VARIABLE} to the library's path"
        ) from error
    return magic


def version() -> str:
    return "{}.{:02}".format(*divmod(binding().version(), 100))


def open_cookie() -> int:
    """libmagic as `file --mime-type` sets it up. python-magic's own class would change one of its limits."""
    magic = binding()
    cookie: int = magic.magic_open(magic.MAGIC_MIME_TYPE)
    try:
        magic.magic_load(cookie, None)
    except magic.MagicException as error:
        raise MissingRequirement(
            f"libmagic cannot load its database ({os.fsdecode(error.message)}); {_FIX}, or set MAGIC to a magic.mgc"
        ) from error
    return cookie


def library_path() -> Path:
    """The file of the loaded library."""

    class Symbol(ctypes.Structure):
        _fields_ = (("library", ctypes.c_char_p), ("others", ctypes.c_void_p * 3))

    symbol = Symbol()
    ctypes.CDLL(None).dladdr(binding().libmagic.magic_open, ctypes.byref(symbol))
    return Path(os.fsdecode(symbol.library))


def database_paths() -> list[Path]:
    """The databases that libmagic loads, in order: compiled ones (.mgc), and sources where there is no other."""
    search_path = binding().libmagic.magic_getpath
    search_path.restype = ctypes.c_char_p
    found = []
    for name in os.fsdecode(search_path(None, 0)).split(os.pathsep):
        found += [Path(path) for path in (f"{name}.mgc", name) if os.path.exists(path)][:1]
    return found
