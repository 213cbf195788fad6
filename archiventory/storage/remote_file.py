"""A seekable stream over downloads that can only be read forwards, and may break off."""

import contextlib
import io
import tempfile
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, BinaryIO

from isal.isal_zlib import crc32

from archiventory.storage.retries import network_cause, patiently
from archiventory.storage.store import CHANGED, Interruption, StorageError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

BLOCK_BYTES = 128 << 10
KEPT_BLOCKS = 64
# A new request takes about as long as reading this much.
REQUEST_BYTES = 2 << 20
# A ZIP is read in two places at once: its directory and its entries.
_OPEN_DOWNLOADS = 2
_FREE_REQUESTS = 8


@dataclass(eq=False)
class Download:
    """The rest of a file, from some offset."""

    read: Callable[[int], bytes]
    close: Callable[[], object]
    position: int
    """Of the next byte. It is 0 at first if the server cannot start elsewhere."""
    size: int | None
    """Of the whole file."""
    version: object
    """Differs once the file has been replaced. None if the server does not say."""
    honours_offsets: bool = True
    crc: int = 0
    """Of the bytes so far, where there is no version."""


def open_remote(download_from: Callable[[int], Download]) -> BinaryIO:
    return io.BufferedReader(_RemoteFile(download_from), BLOCK_BYTES)


class _RemoteFile(io.RawIOBase):
    """Keeps the latest blocks in memory. Once seeking has cost as much as the whole file, it copies that to disk."""

    def __init__(self, download_from: Callable[[int], Download]) -> None:
        self._download_from = download_from
        self._downloads: list[Download] = []
        self._blocks = OrderedDict[int, bytes]()
        self._copy: IO[bytes] | None = None
        self._position = self._jumps = 0
        self._furthest = 0, 0
        """Without a version, each download starts at 0, and must reach this position with this CRC."""
        self._first = first = patiently(lambda: download_from(0))
        self._downloads.append(first)
        self._size = first.size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END and self._size is None:
            self._copy_to_disk()
        position = offset + (0, self._position, self._size or 0)[whence]
        if position < 0:
            raise OSError(22, "Invalid argument")  # As a local file does.
        self._position = position
        return position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if self._size is not None and self._position >= self._size:
            return 0
        view, skip = memoryview(buffer).cast("B"), self._position % BLOCK_BYTES
        start = self._position - skip
        if not self._copy and start not in self._blocks and not self._download_near(start):
            self._jumps += 1
            spent = (self._jumps - _FREE_REQUESTS) * REQUEST_BYTES
            can_jump = self._first.honours_offsets and self._first.version is not None
            if not can_jump or self._size is None or spent > self._size:
                self._copy_to_disk()
        if self._copy:
            self._copy.seek(self._position)
            data = memoryview(self._copy.read(len(view)))
        else:
            data = memoryview(self._block(start))[skip : skip + len(view)]
        view[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        self._close_downloads(keep=0)
        self._blocks.clear()
        if self._copy:
            self._copy.close()
        super().close()

    def _copy_to_disk(self) -> None:
        try:
            with contextlib.ExitStack() as on_failure:
                copy = on_failure.enter_context(tempfile.TemporaryFile())
                while self._size is None or copy.tell() < self._size:
                    copy.write(self._block(copy.tell()))
                copy.flush()
                on_failure.pop_all()
        except OSError as error:
            raise StorageError(f"cannot keep a copy in {tempfile.gettempdir()}: {error.strerror}") from error
        self._copy = copy
        self._close_downloads(keep=0)
        self._blocks.clear()

    def _block(self, start: int) -> bytes:
        if start not in self._blocks:
            pieces: list[bytes] = []
            patiently(lambda: self._receive(start, pieces))
            self._keep(start, b"".join(pieces))
        self._blocks.move_to_end(start)
        return self._blocks[start]

    def _keep(self, start: int, block: bytes) -> None:
        self._blocks[start] = block
        if len(self._blocks) > KEPT_BLOCKS:
            self._blocks.popitem(last=False)

    def _receive(self, start: int, pieces: list[bytes]) -> None:
        """Add what a block still lacks to its pieces, which outlast an interruption."""
        offset = start + sum(map(len, pieces))
        download = self._download_near(offset) or self._new_download(offset)
        self._downloads = [*(other for other in self._downloads if other is not download), download]
        self._close_downloads(keep=_OPEN_DOWNLOADS)
        try:
            while download.position < offset:
                skipped = download.position
                data = self._read(download, min(offset - skipped, BLOCK_BYTES - skipped % BLOCK_BYTES))
                if not data:
                    return
                if len(data) == BLOCK_BYTES:
                    self._keep(skipped, data)
            while (wanted := start + BLOCK_BYTES - download.position) and (data := self._read(download, wanted)):
                pieces.append(data)
        except StorageError:
            self._downloads.pop().close()
            raise

    def _read(self, download: Download, count: int) -> bytes:
        """Nothing only at the true end of the file."""
        if self._size is not None and (count := min(count, self._size - download.position)) <= 0:
            return b""
        if download.version is None and download.position < self._furthest[0]:
            count = min(count, self._furthest[0] - download.position)
        try:
            data = download.read(count)
        except StorageError:
            raise
        except Exception as error:  # Each HTTP library has exceptions of its own for this.
            raise Interruption(f"the connection broke at byte {download.position} ({network_cause(error)})") from None
        if not data and self._size is not None:
            raise Interruption(f"the connection ended at byte {download.position} of {self._size}")
        if not data:
            self._size = download.position
        download.position += len(data)
        if download.version is None:
            self._compare(download, data)
        return data

    def _compare(self, download: Download, data: bytes) -> None:
        download.crc = crc32(data, download.crc)
        reached = download.position, download.crc
        if download.position > self._furthest[0]:
            self._furthest = reached
        elif (download.position == self._furthest[0] or not data) and reached != self._furthest:
            raise StorageError(CHANGED)

    def _download_near(self, offset: int) -> Download | None:
        near = (download for download in self._downloads if 0 <= offset - download.position <= REQUEST_BYTES)
        return max(near, key=lambda download: download.position, default=None)

    def _new_download(self, offset: int) -> Download:
        download = self._download_from(0 if self._first.version is None else offset)
        sizes = {download.size, self._first.size} - {None}
        if download.version != self._first.version or len(sizes) > 1:
            download.close()
            raise StorageError(CHANGED)
        return download

    def _close_downloads(self, keep: int) -> None:
        while len(self._downloads) > keep:
            self._downloads.pop(0).close()
