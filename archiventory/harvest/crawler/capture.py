"""The WARC of a crawl."""

import io
import os
from datetime import datetime
from types import TracebackType

import msgspec
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from archiventory import __version__
from archiventory.errors import ArchiventoryError, UsageError
from archiventory.rows import clean
from archiventory.storage import is_remote
from archiventory.storage.local import local_path

USER_AGENT = f"archiventory/{__version__}"

Headers = list[tuple[str, str]]

# The body is recorded decoded, so these no longer describe it. They are kept under the names that Common Crawl uses.
_WIRE_HEADERS = ("content-encoding", "transfer-encoding", "content-length")


class Exchange(msgspec.Struct):
    """A request and its whole response."""

    url: str
    time: datetime
    request_line: str
    request_headers: Headers
    protocol: str
    status: int
    reason: str
    headers: Headers
    body: bytes

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key.lower() == name), "")


class Capture:
    """A context manager. The file is named `PATH.open` until the crawl has ended, and replaces nothing."""

    def __init__(self, path: str, start_url: str) -> None:
        if is_remote(path) or os.path.basename(path) in ("", "-"):
            raise UsageError("-o takes the name of a file on this machine")
        self.path = local_path(path)
        self._unfinished = f"{self.path}.open"
        for taken in filter(os.path.lexists, (self.path, self._unfinished)):
            raise UsageError(f"{taken} exists already; remove it or choose another name")
        try:
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            self._file = open(self._unfinished, "xb")  # noqa: SIM115
        except OSError as error:
            raise ArchiventoryError(f"cannot write {self.path}: {error.strerror}") from error
        self._writer = WARCWriter(self._file, gzip=path.lower().endswith(".gz"), warc_version="1.1")
        self._has_page = False
        fields = {"software": USER_AGENT, "format": "WARC File Format 1.1", "robots": "obey", "description": start_url}
        name = " ".join(clean(os.path.basename(self.path)).split())
        self._writer.write_record(self._writer.create_warcinfo_record(name, fields))

    def __enter__(self) -> "Capture":
        return self

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        with self._file:
            self._file.flush()
            os.fsync(self._file.fileno())
        if error is None:
            os.rename(self._unfinished, self.path)
        elif self._has_page:
            error.add_note(f"what was captured is in {self._unfinished}")
        else:
            os.unlink(self._unfinished)

    def note_page(self) -> None:
        """From now on the file is worth keeping, however the crawl ends."""
        self._has_page = True

    def write(self, exchange: Exchange) -> None:
        headers = [
            (f"X-Crawler-{name}" if name.lower() in _WIRE_HEADERS else name, value) for name, value in exchange.headers
        ]
        headers.append(("Content-Length", str(len(exchange.body))))
        response = self._writer.create_warc_record(
            exchange.url,
            "response",
            payload=io.BytesIO(exchange.body),
            length=len(exchange.body),
            http_headers=_Head(f"{exchange.status} {exchange.reason}", headers, exchange.protocol),
            warc_headers_dict={"WARC-Date": exchange.time.strftime("%Y-%m-%dT%H:%M:%SZ")},
        )
        request_head = _Head(exchange.request_line, exchange.request_headers)
        request = self._writer.create_warc_record(exchange.url, "request", http_headers=request_head)
        self._writer.write_request_response_pair(request, response)


class _Head(StatusAndHeaders):  # type: ignore[misc]
    """Keeps the bytes that the server sent, where warcio would rewrite or refuse those outside ASCII."""

    def compute_headers_buffer(self, header_filter: None = None) -> None:
        self.headers_buff = f"{self.to_str()}\r\n".encode(errors="surrogateescape")
