"""libpff's C interface. The Python binding that brings it cannot reach attached messages."""

import ctypes
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from ctypes import CFUNCTYPE, POINTER, byref, c_int, c_int64, c_size_t, c_ssize_t, c_uint32, c_uint64, c_void_p
from functools import cache
from importlib.util import find_spec
from typing import Any

from identifiers import MissingRequirement
from identifiers.binary.content import CHUNK_BYTES
from identifiers.binary.readable import Damage, Readable

_READ_ONLY = _ANY_TYPE = 1
_Test = CFUNCTYPE(c_int, c_void_p, c_void_p)
_Open = CFUNCTYPE(c_int, c_void_p, c_int, c_void_p)
_Read = CFUNCTYPE(c_ssize_t, c_void_p, c_void_p, c_size_t, c_void_p)
_Seek = CFUNCTYPE(c_int64, c_void_p, c_int64, c_int, c_void_p)
_Size = CFUNCTYPE(c_int, c_void_p, POINTER(c_uint64), c_void_p)
_INDEX_PAGES = (0x8080, 0x8181)
_ANSI_TRAILER, _TRAILER, _LARGE_PAGE_TRAILER = map(struct.Struct, ("<HHII", "<HHIQ", "<HHIQ8x"))
FIRST_UNICODE_VERSION, FIRST_LARGE_PAGE_VERSION = 21, 36


@cache
def _library() -> ctypes.CDLL:
    if not (module := find_spec("pypff")) or not module.origin:
        raise MissingRequirement("PST needs libpff; install it (`pip install libpff-python`)")
    library = ctypes.CDLL(module.origin)
    library.libpff_attachment_data_read_buffer.restype = c_ssize_t
    return library


class Mailbox:
    """An open file. Items are pointers, which `item` frees. Every failure of the library is Damage."""

    def __init__(self, source: Readable, pulse: Callable[[], None]) -> None:
        self._library, self._source, self._pulse, self._position = _library(), source, pulse, 0
        self.version = int.from_bytes(source.read(10, 2), "little")
        self.bad_blocks = 0
        """How many of those read so far were cut or failed their checksum. libpff says nothing of either."""
        self._failure: BaseException | None = None
        self._handle, self.file = c_void_p(), c_void_p()
        agree = _Test(lambda *_: 1)
        self._callbacks = (
            *(None, None, _Open(lambda *_: 1), _Test(lambda *_: 0), _Read(self._read), None, _Seek(self._seek)),
            *(agree, agree, _Size(self._tell_size)),
        )

    def open(self) -> None:
        self._library.libbfio_handle_initialize(byref(self._handle), c_void_p(1), *self._callbacks, 0, None)
        self.call("file_initialize", byref(self.file))
        self.call("file_open_file_io_handle", self.file, self._handle, _READ_ONLY)

    def close(self) -> None:
        self._library.libpff_file_free(byref(self.file), None)
        self._library.libbfio_handle_free(byref(self._handle), None)
        del self._callbacks

    def call(self, name: str, *arguments: object) -> int:
        result: int = getattr(self._library, f"libpff_{name}")(*arguments, None)
        if self._failure:
            raise self._failure
        if result < 0:
            raise Damage("the mailbox's structure is damaged")
        return result

    def number(self, name: str, holder: c_void_p, kind: Any = c_int) -> int | None:
        value = kind()
        return int(value.value) if self.call(name, holder, byref(value)) else None

    @contextmanager
    def item(self, name: str, *arguments: object) -> Iterator[c_void_p]:
        item = c_void_p()
        if not self.call(name, *arguments, byref(item)) or not item:
            raise Damage("an item is missing from the mailbox")
        try:
            yield item
        finally:
            if self.file:  # A reader that is abandoned may be cleared up in any order.
                self._library.libpff_item_free(byref(item), None)

    def property(self, item: c_void_p, number: int) -> tuple[int, bytes] | None:
        """Its type and bytes. The item owns the record set and the entry."""
        records, entry = c_void_p(), c_void_p()
        self.call("item_get_record_set_by_index", item, 0, byref(records))
        if not self.call("record_set_get_entry_by_type", records, number, 0, byref(entry), _ANY_TYPE):
            return None
        size = self.number("record_entry_get_data_size", entry, c_size_t) or 0
        data = ctypes.create_string_buffer(size)
        if size:
            self.call("record_entry_get_data", entry, data, c_size_t(size))
        return self.number("record_entry_get_value_type", entry, c_uint32) or 0, data.raw

    def data(self, attachment: c_void_p, size: int) -> Iterator[bytes]:
        buffer = ctypes.create_string_buffer(min(size, CHUNK_BYTES))
        while size:
            count = self.call("attachment_data_read_buffer", attachment, buffer, c_size_t(min(size, CHUNK_BYTES)))
            if not count:
                raise Damage("the attachment is cut short")
            yield ctypes.string_at(buffer, count)
            size -= count

    def _read(self, _: int, address: int, size: int, __: int) -> int:
        try:
            self._pulse()
            data = self._source.read(self._position, size)
            self.bad_blocks += len(data) < size or self._fails_checksum(data, self._position)
            ctypes.memmove(address, data, len(data))
            self._position += len(data)
        except BaseException as failure:  # It cannot pass through C.
            self._failure = failure
            return -1
        return len(data)

    def _seek(self, _: int, offset: int, whence: int, __: int) -> int:
        position = offset + (0, self._position, self._source.size)[whence]
        self._position = max(0, position)
        return position if position >= 0 else -1

    def _tell_size(self, _: int, size: Any, __: int) -> int:
        size[0] = self._source.size
        return 1

    def _fails_checksum(self, data: bytes, offset: int) -> bool:
        """libpff reads each block or page at one go, with the trailer that [MS-PST] 2.2.2.7 and 2.2.2.8 describe."""
        is_ansi = self.version < FIRST_UNICODE_VERSION
        trailer = (
            _ANSI_TRAILER if is_ansi else _TRAILER if self.version < FIRST_LARGE_PAGE_VERSION else _LARGE_PAGE_TRAILER
        )
        if not offset or len(data) % 64 or not data:
            return False
        room = len(data) - trailer.size
        size, signature, *rest = trailer.unpack_from(data, room)
        crc, identifier = reversed(rest) if is_ansi else rest
        mixed = offset ^ identifier
        if trailer is _LARGE_PAGE_TRAILER and signature != (mixed ^ mixed >> 16) & 0xFFFF:
            return False  # Microsoft has not described this kind, so it is checked only where it looks like the others.
        checked = data[: room if size in _INDEX_PAGES else size]
        return not identifier or crc not in (0, zlib.crc32(checked, 0xFFFFFFFF) ^ 0xFFFFFFFF)


@contextmanager
def opened(source: Readable, pulse: Callable[[], None]) -> Iterator[Mailbox]:
    with closing(Mailbox(source, pulse)) as mailbox:
        mailbox.open()
        yield mailbox
