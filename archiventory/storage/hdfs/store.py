"""Chooses, for each cluster, how to reach it."""

import threading
from collections.abc import Iterator
from typing import IO, BinaryIO

from archiventory.storage.hdfs.paths import path_of, root_of
from archiventory.storage.hdfs.shell import HadoopShell
from archiventory.storage.hdfs.site import Site, hadoop_program
from archiventory.storage.hdfs.webhdfs import WebHdfs
from archiventory.storage.retries import patiently
from archiventory.storage.store import FileInfo, Outage, StorageError, Store
from archiventory.storage.uris import public_uri, scheme_of, split


class HdfsStore(Store):
    def __init__(self) -> None:
        self._site = Site()
        self._lock = threading.Lock()
        self._clusters: dict[str, Store] = {}

    def stat(self, uri: str) -> FileInfo:
        return self._cluster(uri).stat(uri)

    def walk(self, folder: str) -> Iterator[FileInfo]:
        return self._cluster(folder).walk(folder)

    def glob(self, pattern: str) -> Iterator[FileInfo]:
        return self._cluster(pattern).glob(pattern)

    def open(self, uri: str) -> BinaryIO:
        return self._cluster(uri).open(uri)

    def put(self, uri: str, stream: IO[bytes]) -> None:
        try:
            self._cluster(uri).put(uri, stream)
        except StorageError as error:
            raise type(error)(f"cannot write {public_uri(uri)}: {error}") from error

    def delete(self, uri: str) -> None:
        self._cluster(uri).delete(uri)

    def delete_tree(self, uri: str) -> None:
        if path_of(uri) == "/":
            raise StorageError("the root of HDFS is not for removing")
        self._cluster(uri).delete_tree(uri)

    def move(self, source: str, target: str) -> bool:
        return self._root(source) == self._root(target) and self._cluster(source).move(source, target)

    def make_private_folder(self, uri: str) -> None:
        self._cluster(uri).make_private_folder(uri)

    def environment(self) -> dict[str, str]:
        # Spark's executors run under YARN's own account.
        return {"HADOOP_USER_NAME": self._site.user}

    def _root(self, uri: str) -> str:
        root = root_of(uri)
        return root + self._site.default_authority if root == "hdfs://" else root

    def _cluster(self, uri: str) -> Store:
        root = self._root(uri)

        def connect() -> Store:
            with self._lock:
                if root not in self._clusters:
                    self._clusters[root] = self._choose(root)
                return self._clusters[root]

        return patiently(connect)

    def _choose(self, root: str) -> Store:
        site, authority = self._site, split(root)[0]
        if scheme_of(root) == "webhdfs":
            return WebHdfs([authority], site.user)
        if root == "hdfs://":
            raise StorageError("no NameNode is known for hdfs:///; set HADOOP_CONF_DIR to Hadoop's configuration")
        addresses = site.web_addresses(authority) if scheme_of(root) == "hdfs" else []
        failure = StorageError(site.obstacle or f"Hadoop's configuration does not describe {root}")
        if addresses and not site.obstacle:
            web = WebHdfs(addresses, site.user)
            try:
                web.probe()
                return web
            except StorageError as error:
                failure = error
        if not (program := hadoop_program()):
            if isinstance(failure, Outage):
                raise failure
            raise StorageError(
                f"{failure}, and there is no `hadoop` command; set HADOOP_HOME and HADOOP_CONF_DIR, "
                "or name the NameNode's web port, as in webhdfs://HOST:9870/PATH"
            )
        shell = HadoopShell(program)
        if isinstance(failure, Outage):
            shell.probe(root)  # If HDFS is down, the slower way must not stay chosen.
        return shell
