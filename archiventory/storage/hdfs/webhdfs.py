"""One cluster, through its REST API."""

import contextlib
import posixpath
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, BinaryIO

import requests
from hdfs import HdfsError, InsecureClient

from archiventory.storage import patterns
from archiventory.storage.hdfs.paths import normal, path_of, root_of, unfinished
from archiventory.storage.remote_file import Download, open_remote
from archiventory.storage.retries import CONNECT_SECONDS, SILENCE_SECONDS, network_cause, patiently, send_patiently
from archiventory.storage.store import FileInfo, NotFound, Outage, StorageError, Store

_DOWN = ("StandbyException", "RetriableException", "SafeModeException", "ConnectException", "SocketTimeoutException")
_NO_REPLICA = "No active nodes contain this block"
_NO_DATANODE = ("Failed to find datanode", "could only be", _NO_REPLICA)


class _Client(InsecureClient):  # type: ignore[misc]
    def resolve(self, hdfs_path: str) -> str:
        """The library's own would read the newest file in place of one named #LATEST."""
        return hdfs_path

    def replace(self, source: str, target: str) -> None:
        """Atomic, unlike `rename`, which refuses a target that exists."""
        self._rename(source, destination=target, renameoptions="OVERWRITE")

    def has_datanodes(self) -> bool:
        query = {"qry": "Hadoop:service=NameNode,name=FSNamesystemState"}
        state = self._request("GET", f"{self._urls[0]}/jmx", params=query)
        return bool(re.search(r'"NumLiveDataNodes" *: *[1-9]', state.text))


class WebHdfs(Store):
    def __init__(self, addresses: Sequence[str], user: str) -> None:
        self._addresses, self._user = addresses, user
        self._of_thread = threading.local()

    def probe(self) -> None:
        with self._client() as client:
            client.status("/")

    def stat(self, uri: str) -> FileInfo:
        return _info(normal(uri), self._call(lambda client: client.status(path_of(uri))))

    def walk(self, folder: str) -> Iterator[FileInfo]:
        for info in patterns.listing(normal(folder), self._children):
            yield from self.walk(info.uri) if info.is_folder else [info]

    def glob(self, pattern: str) -> Iterator[FileInfo]:
        return patterns.expand(pattern, self._children)

    def open(self, uri: str) -> BinaryIO:
        return open_remote(lambda offset: self._download(path_of(uri), offset))

    def put(self, uri: str, stream: IO[bytes]) -> None:
        draft = path_of(unfinished(uri))

        def send() -> None:
            with self._client() as client:
                client.write(draft, iter(lambda: stream.read(1 << 20), b""), overwrite=True)
                client.replace(draft, path_of(uri))

        send_patiently(stream, send)

    def delete(self, uri: str) -> None:
        self._call(lambda client: client.delete(path_of(uri)))

    def delete_tree(self, uri: str) -> None:
        self._call(lambda client: client.delete(path_of(uri), recursive=True))

    def move(self, source: str, target: str) -> bool:
        self._call(lambda client: client.makedirs(posixpath.dirname(path_of(target))))
        try:
            self._call(lambda client: client.replace(path_of(source), path_of(target)))
        except StorageError as error:
            if "encryption zone" not in str(error):
                raise
            return False
        return True

    def make_private_folder(self, uri: str) -> None:
        self._call(lambda client: client.makedirs(path_of(uri), permission="700"))

    def _children(self, folder: str) -> Iterator[FileInfo]:
        path = path_of(folder)
        for name, status in self._call(lambda client: client.list(path, status=True)):
            yield _info(root_of(folder) + posixpath.join(path, name), status)

    def _download(self, path: str, offset: int) -> Download:
        with self._client() as client:
            reading = contextlib.ExitStack()
            status = client.status(path)
            if status["type"] == "DIRECTORY":
                raise StorageError("Is a directory")
            try:
                body = reading.enter_context(client.read(path, offset=offset))
            except HdfsError as error:
                # One lost file must not fail every attempt at a job.
                if _NO_REPLICA in str(error) and client.has_datanodes():
                    raise StorageError("no running DataNode has its data; see `hdfs fsck`") from None
                raise
        # The NameNode's length leaves out the last block of a file that was never closed.
        size = status["length"] if body.length_remaining is None else offset + body.length_remaining
        return Download(body.read, reading.close, offset, size, (status.get("fileId"), status["modificationTime"]))

    def _call(self, action: Callable[[Any], Any]) -> Any:
        def attempt() -> Any:
            with self._client() as client:
                return action(client)

        return patiently(attempt)

    @contextlib.contextmanager
    def _client(self) -> Iterator[Any]:
        if not hasattr(self._of_thread, "client"):
            session = requests.Session()
            session.trust_env = False  # Like Hadoop's own client, which ignores http_proxy.
            urls = ";".join(f"http://{address}" for address in self._addresses)
            timeout = CONNECT_SECONDS, SILENCE_SECONDS
            self._of_thread.client = _Client(urls, self._user, session=session, timeout=timeout)
        where = " and ".join(self._addresses)
        try:
            yield self._of_thread.client
        except HdfsError as error:
            raise _translated(error, where) from None
        except (requests.JSONDecodeError, KeyError):
            raise StorageError(f"{where} does not answer as WebHDFS does") from None
        except requests.RequestException as error:
            raise Outage(f"cannot reach HDFS at {where}, or its DataNode: {network_cause(error)}") from None
        except UnicodeError:
            raise NotFound("names in HDFS are UTF-8") from None


def _translated(error: HdfsError, where: str) -> StorageError:
    if isinstance(error.message, bytes):  # A page from the web server, not an answer from HDFS.
        kind = StorageError if b"404" in error.message else Outage
        return kind(f"{where} does not answer as WebHDFS does")
    cause = str(error.message).partition("\n")[0]
    if error.exception == "FileNotFoundException" or cause.endswith("is not a directory."):
        return NotFound("No such file or directory")
    if error.exception in _DOWN or any(sign in cause for sign in _NO_DATANODE):
        return Outage(f"HDFS at {where} is not available: {cause}")
    return StorageError(cause)


def _info(uri: str, status: Any) -> FileInfo:
    if status["type"] == "DIRECTORY":
        return FileInfo(uri, is_folder=True)
    return FileInfo(uri, status["length"], status["modificationTime"] / 1000)
