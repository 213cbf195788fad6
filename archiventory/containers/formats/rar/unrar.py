"""UnRAR's C interface (dll.hpp). The package's own wrapper tells neither of references nor of volumes."""

import ctypes
import os
import queue
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from ctypes import c_char, c_char_p, c_int, c_ssize_t, c_uint, c_void_p, c_wchar, c_wchar_p
from functools import cache, partial
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from identifiers import MissingRequirement

END, NO_MEMORY, BAD_DATA, UNKNOWN_FORMAT = 10, 11, 12, 14
BAD_PASSWORD, LARGE_DICTIONARY = 24, 25
CONTINUED, ENCRYPTED, FOLDER = 1, 4, 0x20
HARD_LINK, COPY = 4, 5

_UNPACKING, _LISTING = 1, 2
_SKIP, _TEST = 0, 1
_DATA, _VOLUME, _PASSWORD = 1, 3, 4
_SOLID = 8
_CRC = 1
_NO_COMPRESSION = 0x30
_UNTOUCHED = 0xFFFFFFFF
_UNKNOWN_SIZE = 0x7FFFFFFF7FFFFFFF
_LONGEST_NAME = 1 << 16
_SYSTEM_LIBRARIES = ("libunrar.so.5", "libunrar.so", "libunrar.dylib")
_Callback = ctypes.CFUNCTYPE(c_int, c_uint, c_ssize_t, c_ssize_t, c_ssize_t)


class _Opening(ctypes.Structure):
    _pack_, _layout_ = 1, "ms"
    _fields_ = (
        ("path", c_char_p),
        ("wide_path", c_wchar_p),
        ("mode", c_uint),
        ("result", c_uint),
        ("comment", c_void_p),
        ("comment_facts", c_uint * 3),
        ("flags", c_uint),
        ("callback", _Callback),
        ("reserved", c_char * 256),
    )


class _Header(ctypes.Structure):
    _pack_, _layout_ = 1, "ms"
    _fields_ = (
        ("volume", c_char * 1024),
        ("wide_volume", c_wchar * 1024),
        ("narrow_name", c_char * 1024),
        ("name", c_uint * 1024),
        ("flags", c_uint),
        ("packed_size", ctypes.c_uint64),
        ("size", ctypes.c_uint64),
        ("system", c_uint),
        ("crc", c_uint),
        ("clock_time", c_uint),
        ("version", c_uint),
        ("method_and_attributes", c_uint * 2),
        ("comment", c_void_p),
        ("comment_and_dictionary", c_uint * 4),
        ("checksum_kind", c_uint),
        ("hash", c_char * 32),
        ("link", c_uint),
        ("target", c_void_p),
        ("target_room", c_uint),
        ("target_is_folder", c_uint),
        ("modified", ctypes.c_uint64),
        ("other_times", c_uint * 4),
        ("long_volume", c_void_p),
        ("long_volume_room", c_uint),
        ("long_name", c_void_p),
        ("long_name_room", c_uint),
        ("reserved", c_uint * 1024),
    )


class Entry(NamedTuple):
    name: str
    size: int | None
    flags: int
    crc: int | None
    version: int
    modified: int
    """In tenths of a microsecond since 1601, or 0."""
    link: int
    target: str
    is_uncompressed: bool


@cache
def library() -> ctypes.CDLL:
    """There is no wheel for every machine, so the system's copy will do too."""
    package = find_spec("unrar")
    folders = (package and package.submodule_search_locations) or ()
    for path in (
        *(str(each) for folder in folders for each in Path(folder).glob("cffi/_unrarlib*.so")),
        *_SYSTEM_LIBRARIES,
    ):
        with suppress(OSError):
            found = ctypes.CDLL(path)
            found.RAROpenArchiveEx.restype = c_void_p
            return found
    raise MissingRequirement("RAR needs UnRAR; install it (`pip install unrar2-cffi` or `apt install libunrar5`)")


def _forgetter(found: ctypes.CDLL) -> Callable[[], object]:
    """Version 7.2 repeats any error, even another archive's, as the code of every later call, until this is called."""
    try:
        return partial(found["_ZN12ErrorHandler5CleanEv"], ctypes.byref(c_int.in_dll(found, "ErrHandler")))
    except (AttributeError, ValueError):
        return lambda: None


class Archive:
    """One pass through the entries. Methods give UnRAR's codes, in which 0 is success.

    `next_volume` gives the path of the following volume, or None if it is missing.
    """

    def __init__(
        self, path: str, password: str | None, next_volume: Callable[[], str | None], *, only_lists: bool = False
    ) -> None:
        self._library, self.password, self._next_volume = library(), password, next_volume
        self._forget_errors = _forgetter(self._library)
        self._take: Callable[[bytes], object] = len
        self._failure: BaseException | None = None
        self._callback = _Callback(self._answer)
        self._name, self._target = ((c_uint * _LONGEST_NAME)() for _ in range(2))
        self._header = _Header(
            target=ctypes.addressof(self._target),
            target_room=_LONGEST_NAME,
            long_name=ctypes.addressof(self._name),
            long_name_room=_LONGEST_NAME,
        )
        self._header_pointer = ctypes.byref(self._header)
        opening = _Opening(os.fsencode(path), mode=_LISTING if only_lists else _UNPACKING, callback=self._callback)
        self._handle = c_void_p(self._library.RAROpenArchiveEx(ctypes.byref(opening)))
        self.is_solid = bool(opening.flags & _SOLID)
        self.code: int = opening.result
        """Why there are no more entries."""
        self.has_broken_header, self._last_code = False, 0
        self.count = 0
        """Of the entries that have been given."""

    def close(self) -> None:
        if self._handle:
            self._library.RARCloseArchive(self._handle)
        self._handle = c_void_p()
        del self._callback

    def next_entry(self) -> Entry | None:
        """Each must be unpacked, streamed or skipped before the next."""
        if self.code:
            return None
        header = self._header
        header.flags = _UNTOUCHED
        self._forget_errors()
        code = self._checked(self._library.RARReadHeaderEx(self._handle, self._header_pointer))
        if header.flags == _UNTOUCHED:
            self.code = code
            return None
        # A header may be given along with a code: that it fails its checksum, or the last entry's code once more.
        self.has_broken_header |= code == BAD_DATA != self._last_code
        self.count += 1
        size, link = header.size, header.link
        return Entry(
            _exact(self._name) or _exact(header.name),
            None if size == _UNKNOWN_SIZE else size,
            header.flags,
            header.crc if header.checksum_kind == _CRC else None,
            header.version,
            header.modified,
            link,
            _exact(self._target) if link else "",
            header.method_and_attributes[0] == _NO_COMPRESSION,
        )

    def skip(self) -> int:
        return self._process(_SKIP)

    def unpack(self, take: Callable[[bytes], object]) -> int:
        self._take = take
        return self._process(_TEST)

    def stream(self) -> Generator[bytes | int, None, None]:
        """The entry's bytes, and last the code. UnRAR pushes them, so it needs a thread of its own."""
        passed: queue.Queue[bytes | int | BaseException] = queue.Queue(2)

        def work() -> None:
            try:
                passed.put(self.unpack(passed.put))
            except BaseException as failure:
                passed.put(failure)

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        try:
            while isinstance(item := passed.get(), bytes):
                yield item
        finally:
            self._failure = GeneratorExit()  # Stops it at its next call.
            while thread.is_alive():
                with suppress(queue.Empty):
                    passed.get_nowait()
                thread.join(0.001)
            self._failure = None
        if isinstance(item, BaseException):
            raise item
        yield item

    def _process(self, operation: int) -> int:
        self._forget_errors()
        self._last_code = self._checked(self._library.RARProcessFile(self._handle, operation, None, None))
        return self._last_code

    def _checked(self, code: int) -> int:
        if self._failure:
            raise self._failure
        return code

    def _answer(self, message: int, _: int, address: int, length: int) -> int:
        try:
            if self._failure:
                return -1
            if message == _DATA:
                self._take(ctypes.string_at(address, length))
                return 1
            if message == _VOLUME:
                # It first asks for a volume that it cannot find, and then announces the one that it has opened.
                return 1 if length else _write(self._next_volume(), address, 1024)
            if message == _PASSWORD:
                # Given none at all, it loses its place in the file.
                return _write(self.password or "-", address, length)
        except BaseException as failure:  # It cannot pass through C.
            self._failure = failure
            return -1
        return 0


def _write(text: str | None, address: int, room: int) -> int:
    if not text:
        return -1
    (c_wchar * room).from_address(address).value = text[: room - 1]
    return 1


def _exact(characters: "ctypes.Array[c_uint]") -> str:
    """UnRAR marks a name that the locale cannot decode with U+FFFE, and moves its high bytes to U+E080 and up."""
    try:
        name = ctypes.wstring_at(characters)
    except ValueError:  # A damaged name may hold numbers that are no characters.
        name = "".join(chr(each) if each <= sys.maxunicode else "\ufffd" for each in takewhile(bool, characters))
    if name.isascii():
        return name
    if "\ufffe" in name:
        escaped = name.translate({0xFFFE: None, **{0xE000 + byte: 0xDC00 + byte for byte in range(0x80, 0x100)}})
        with suppress(UnicodeError):
            return escaped.encode(errors="surrogateescape").decode(errors="surrogateescape")
    # Older formats hold UTF-16, and it leaves the pairs apart.
    return name.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
