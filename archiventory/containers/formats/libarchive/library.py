"""libarchive, through ctypes: one archive's entries and their bytes, with every failure as an exception."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_ssize_t, c_void_p
from functools import cache
from typing import NamedTuple, Self

from identifiers import MissingRequirement
from identifiers.binary.readable import Cut, Damage, Readable

LIBRARY_VARIABLE = "ARCHIVENTORY_LIBARCHIVE"
_FIX = "install it (`apt install libarchive13`, `dnf install libarchive` or `brew install libarchive`)"
# Homebrew keeps its own off the search path. The last is the one that comes with macOS.
_ON_MACOS = (
    *(f"{prefix}/opt/libarchive/lib/libarchive.13.dylib" for prefix in ("/opt/homebrew", "/usr/local")),
    "/usr/lib/libarchive.2.dylib",
)
_OK, _EOF, _WARN, _FATAL = 0, 1, -20, -30
# Small enough that a header which the library has passed is still among the bytes that a remote file keeps.
_BLOCK_BYTES = 1 << 15
_RAW_NAMES = ("ar", "cpio")
_MOST_IDLE_CALLS = 1000

_Read = CFUNCTYPE(c_ssize_t, c_void_p, c_void_p, POINTER(c_char_p))
_Seek = CFUNCTYPE(c_int64, c_void_p, c_void_p, c_int64, c_int)
_FUNCTIONS = {
    "version_string": (c_char_p,),
    "read_new": (c_void_p,),
    **{f"read_support_format_{name}": (c_int, c_void_p) for name in ("7zip", "ar", "cab", "cpio", "lha", "xar")},
    "read_set_options": (c_int, c_void_p, c_char_p),
    "read_set_read_callback": (c_int, c_void_p, _Read),
    "read_set_seek_callback": (c_int, c_void_p, _Seek),
    "read_set_callback_data": (c_int, c_void_p, c_void_p),
    "read_open1": (c_int, c_void_p),
    "read_next_header": (c_int, c_void_p, c_void_p),
    "read_data_block": (c_int, c_void_p, c_void_p, c_void_p, c_void_p),
    "read_data_skip": (c_int, c_void_p),
    "read_free": (c_int, c_void_p),
    "filter_bytes": (c_int64, c_void_p, c_int),
    "format": (c_int, c_void_p),
    "error_string": (c_char_p, c_void_p),
    "clear_error": (None, c_void_p),
    "entry_pathname": (c_char_p, c_void_p),
    "entry_hardlink": (c_char_p, c_void_p),
    "entry_filetype": (ctypes.c_ushort, c_void_p),
    "entry_nlink": (ctypes.c_uint, c_void_p),
    "entry_size": (c_int64, c_void_p),
    "entry_mtime": (ctypes.c_long, c_void_p),
    "entry_mtime_is_set": (c_int, c_void_p),
}
"""The type of each one's result, and then those of its arguments."""


@cache
def library() -> ctypes.CDLL:
    chosen = os.environ.get(LIBRARY_VARIABLE)
    for name in [chosen] if chosen else _ON_MACOS if sys.platform == "darwin" else ["libarchive.so.13"]:
        try:
            loaded = ctypes.CDLL(name)
            for short_name, (result, *arguments) in _FUNCTIONS.items():
                function = getattr(loaded, f"archive_{short_name}")
                function.restype, function.argtypes = result, arguments
        except (OSError, AttributeError) as error:
            cause = str(error)
        else:
            return loaded
    raise MissingRequirement(f"cannot load libarchive ({cause}); {_FIX}, or set {LIBRARY_VARIABLE} to its path")


def version() -> str:
    return str(library().archive_version_string().decode().split()[1])


@cache
def _locales() -> tuple[Callable[[int | None], int], int | None]:
    """`uselocale`, and a UTF-8 locale for it: libarchive loses any name that the thread's locale cannot spell."""
    libc = ctypes.CDLL(None)
    libc.newlocale.restype, libc.newlocale.argtypes = c_void_p, (c_int, c_char_p, c_void_p)
    libc.uselocale.restype, libc.uselocale.argtypes = c_void_p, (c_void_p,)
    characters = 2 if sys.platform == "darwin" else 1  # LC_CTYPE_MASK
    made = (libc.newlocale(characters, name, None) for name in (b"C.UTF-8", b"en_US.UTF-8", b"UTF-8"))
    return libc.uselocale, next(filter(None, made), None)


class Entry(NamedTuple):
    name: bytes
    kind: int
    """As `stat.S_IFMT` gives it."""
    size: int
    seconds: int | None
    group: bytes | None
    """For one of several hard links, the name of the first."""
    complaint: str
    """What went wrong on the way to it, if anything."""


class Archive:
    """Reads `data` from `start` on; offsets count from there. Only the one format is tried, and no compression."""

    def __init__(self, format: str, data: Readable | Iterator[bytes], start: int = 0, options: bytes = b"") -> None:
        self._library = library()
        self._format, self._options, self._data, self._start, self._at = format, options, data, start, start
        self._callbacks = _Read(self._read), _Seek(self._seek)
        self._block = b""
        self._failure: BaseException | None = None
        self._has_ended = False
        self.damage: Damage | None = None
        """What ended `data` early. It is raised only if the library needed more."""
        self._entry, self._buffer, self._size, self._offset = c_void_p(), c_void_p(), c_size_t(), c_int64()
        self._results = byref(self._buffer), byref(self._size), byref(self._offset)
        self._is_open = self._is_in_entry = self.lacks_options = False
        self.header_at = 0
        """Where the last header that was asked for begins. The library will not tell once it has failed."""
        self._entry_result = byref(self._entry)

    def __enter__(self) -> Self:
        if not (handle := self._library.archive_read_new()):
            raise MemoryError
        self._handle = c_void_p(handle)
        return self

    def __exit__(self, *_: object) -> None:
        self._library.archive_read_free(self._handle)
        del self._callbacks  # They refer back to this object, and would keep its data alive.

    @property
    def position(self) -> int:
        """How many bytes the library has finished with."""
        return max(0, int(self._library.archive_filter_bytes(self._handle, 0))) if self._is_open else 0

    @property
    def variant(self) -> int:
        """One of the ARCHIVE_FORMAT constants."""
        return int(self._library.archive_format(self._handle))

    def skip(self) -> None:
        """Pass the rest of the entry, so that `header_at` is that of the next."""
        if self._is_in_entry:
            self._is_in_entry = False
            if self._library.archive_read_data_skip(self._handle) == _FATAL:
                raise self._error()
            self.header_at = self._library.archive_filter_bytes(self._handle, 0)

    def next_entry(self) -> Entry | None:
        """None at the end. After Damage there are no more."""
        if self._is_open and self._format in _RAW_NAMES:
            return self._next_entry()
        use_locale, utf8 = _locales()
        before = use_locale(utf8)
        try:
            if not self._is_open:
                self._open()
            return self._next_entry()
        finally:
            use_locale(before)

    def _open(self) -> None:
        library, handle = self._library, self._handle
        if getattr(library, f"archive_read_support_format_{self._format}")(handle) != _OK:
            raise MissingRequirement(f"this libarchive was built without {self._format}; {_FIX}")
        # A build without iconv refuses a character set, but can go on without one.
        if self._options and library.archive_read_set_options(handle, self._options) != _OK:
            self.lacks_options = True
            library.archive_clear_error(handle)
        library.archive_read_set_read_callback(handle, self._callbacks[0])
        if not isinstance(self._data, Iterator):
            library.archive_read_set_seek_callback(handle, self._callbacks[1])
        library.archive_read_set_callback_data(handle, None)
        if library.archive_read_open1(handle) != _OK or self._failure:
            raise self._error()
        self._is_open = True

    def _next_entry(self) -> Entry | None:
        library, handle, entry = self._library, self._handle, self._entry
        self.skip()
        self._is_in_entry = True
        status = library.archive_read_next_header(handle, self._entry_result)
        if self._failure or status not in (_OK, _EOF, _WARN):
            raise self._error()
        if status == _EOF:
            return None
        name = library.archive_entry_pathname(entry) or b""
        group = library.archive_entry_hardlink(entry) or (name if library.archive_entry_nlink(entry) > 1 else None)
        seconds = library.archive_entry_mtime(entry)
        return Entry(
            name,
            library.archive_entry_filetype(entry),
            library.archive_entry_size(entry),
            seconds if seconds or library.archive_entry_mtime_is_set(entry) else None,
            group,
            "" if status == _OK else self._message() or "the header is damaged",
        )

    def chunks(self, size: int, *, has_checksum: bool = True) -> Iterator[bytes]:
        """The entry's bytes, which must be `size` in all. A wrong checksum shows only on the call after the last."""
        read, buffer, length = self._library.archive_read_data_block, self._buffer, self._size
        idle = 0
        while size or has_checksum:
            buffer.value, length.value = None, 0  # The xar reader writes into any buffer that it finds here.
            status = read(self._handle, *self._results)
            # For a wrong checksum or an unknown method LHA only warns.
            if self._failure or status not in (_OK, _EOF):
                raise self._error()
            if status == _EOF:
                break
            if length.value > size:
                raise Damage("the entry is longer than its header says")
            if length.value:
                size, idle = size - length.value, 0
                yield ctypes.string_at(buffer, length.value)
            elif (idle := idle + 1) > _MOST_IDLE_CALLS:
                raise Damage("the compressed data is damaged")
        if size:
            raise Damage("the entry is shorter than its header says")

    def _message(self) -> str:
        return str((self._library.archive_error_string(self._handle) or b"").decode(errors="replace").strip(" .\n"))

    def _error(self) -> BaseException:
        message = self._message()
        self._library.archive_clear_error(self._handle)
        if failure := self._failure or (self.damage if self._has_ended else None):
            return failure
        # Its messages for a cut vary with format and version, and some are empty.
        if self._has_ended and (not message or "truncated" in message.lower()):
            return Cut("the archive is cut short")
        if message.startswith("Unsupported"):
            return Damage(f"libarchive cannot read it ({message})")
        return Damage(f"the archive is damaged ({message or 'libarchive gives no cause'})")

    def _read(self, _handle: int, _client: int, buffer: "ctypes._Pointer[c_char_p]") -> int:
        """No exception can pass through C, so it waits here."""
        try:
            if isinstance(self._data, Iterator):
                self._block = next(filter(None, self._data), b"")
            else:
                self._block = self._data.read(self._at, _BLOCK_BYTES)
        except Damage as damage:
            self.damage, self._block = damage, b""
        except BaseException as failure:
            self._failure = failure
            return _FATAL
        self._at += len(self._block)
        self._has_ended = not self._block
        buffer[0] = self._block
        return len(self._block)

    def _seek(self, _handle: int, _client: int, offset: int, whence: int) -> int:
        assert not isinstance(self._data, Iterator)
        self._at = max(self._start, offset + (self._start, self._at, self._data.size)[whence])
        self._has_ended = False
        return self._at - self._start
