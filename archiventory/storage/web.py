"""Files on web servers. They can only be read, one by one."""

import contextlib
import re
import threading
from email.utils import parsedate_to_datetime
from http.client import responses
from typing import IO, BinaryIO

import requests
from urllib3.exceptions import HTTPError

from archiventory import __version__
from archiventory.storage.remote_file import Download, open_remote
from archiventory.storage.retries import CONNECT_SECONDS, SILENCE_SECONDS, network_cause, patiently
from archiventory.storage.store import CHANGED, FileInfo, Interruption, NotFound, StorageError, Store
from archiventory.storage.uris import public_uri

_PASSING = (408, 429, 500, 502, 503, 504)
_RANGE = re.compile(r"bytes[ =](?:(\d+)-\d+|\*)/(\d+|\*)", re.IGNORECASE)
_PAST_THE_END = 416


def status_error(status: int, cause: str) -> StorageError:
    return (NotFound if status in (404, 410) else Interruption if status in _PASSING else StorageError)(cause)


def extent(content_range: str | None, content_length: str | int | None) -> tuple[int, int | None]:
    """Where a response starts, and the size of the whole file."""
    if match := _RANGE.match(content_range or ""):
        return int(match[1] or 0), None if match[2] == "*" else int(match[2])
    return 0, int(str(content_length)) if str(content_length).isdecimal() else None


class WebStore(Store):
    def __init__(self) -> None:
        self._of_thread = threading.local()

    def stat(self, uri: str) -> FileInfo:
        # Not HEAD, for which a signed URL is not valid.
        with patiently(lambda: self._get(uri, "0-0")) as response:
            modified = None
            with contextlib.suppress(ValueError):
                modified = parsedate_to_datetime(response.headers.get("Last-Modified", "")).timestamp()
            if response.headers.get("Content-Length") == "1":
                with contextlib.suppress(requests.RequestException):
                    response.content  # noqa: B018  Once it is read, the connection can serve the next request.
            return FileInfo(public_uri(uri), _extent(response)[1], modified)

    def open(self, uri: str) -> BinaryIO:
        return open_remote(lambda offset: self._download(uri, offset))

    def put(self, uri: str, stream: IO[bytes]) -> None:
        raise StorageError(f"cannot write {public_uri(uri)}: write to a local path, hdfs:// or s3://")

    def _download(self, uri: str, offset: int) -> Download:
        response = self._get(uri, f"{offset}-")
        start, size = _extent(response)
        if response.status_code == _PAST_THE_END and offset:
            response.close()
            raise StorageError(CHANGED)
        if start > offset:
            response.close()
            raise StorageError(f"the server answered from byte {start}, not {offset}")
        version = response.headers.get("ETag"), response.headers.get("Last-Modified")
        # The raw bytes: a server may label a .warc.gz as gzip-encoded, and its offsets must stay true.
        return Download(
            response.raw.read,
            response.close,
            start,
            size,
            version if any(version) else None,
            response.status_code == 206,
        )

    def _get(self, uri: str, wanted: str) -> requests.Response:
        if not hasattr(self._of_thread, "session"):
            self._of_thread.session = requests.Session()
        session: requests.Session = self._of_thread.session
        headers = {
            "Range": f"bytes={wanted}",
            "Accept-Encoding": "identity",
            "User-Agent": f"archiventory/{__version__}",
        }
        try:
            response = session.get(uri, headers=headers, stream=True, timeout=(CONNECT_SECONDS, SILENCE_SECONDS))
        except (requests.ConnectionError, requests.Timeout) as error:
            cause = network_cause(error)
            kind = StorageError if "CERTIFICATE_VERIFY_FAILED" in cause else Interruption
            raise kind(f"cannot reach the server: {cause}") from None
        except requests.TooManyRedirects:
            raise StorageError("the server redirects without end") from None
        except (requests.RequestException, HTTPError, ValueError):
            raise StorageError("the URL is not valid; in a password, write / ? # as %2F %3F %23") from None
        status = response.status_code
        if status not in (200, 203, 206, _PAST_THE_END):
            response.close()
            raise status_error(status, f"HTTP {status} {responses.get(status, '')}".strip())
        return response


def _extent(response: requests.Response) -> tuple[int, int | None]:
    if response.status_code == _PAST_THE_END:  # How many servers answer for an empty file.
        return 0, 0
    return extent(response.headers.get("Content-Range"), response.headers.get("Content-Length"))
