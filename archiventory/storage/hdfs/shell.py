"""One cluster, through `hadoop fs`, which knows Kerberos and certificates but starts a JVM for every call."""

import contextlib
import locale
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import IO, BinaryIO

from archiventory.storage import patterns
from archiventory.storage.hdfs.paths import normal, path_of, root_of, unfinished
from archiventory.storage.remote_file import Download, open_remote
from archiventory.storage.retries import patiently
from archiventory.storage.store import FileInfo, Interruption, NotFound, Outage, StorageError, Store

# Owners may hold spaces, and names newlines.
_ENTRY = re.compile(
    r"^([-dl])[-rwxtT]{9}[ +][^\n]*? (\d+) (\d{4}-\d\d-\d\d \d\d:\d\d) (.*?)\n(?=[-dl][-rwxtT]{9}[ +]|\Z)",
    re.MULTILINE | re.DOTALL,
)
_OF_ONE_FILE = re.compile(
    "Permission denied|Is a directory|File exists|not a valid DFS filename|quota|encryption zone"
    "|Checksum error|UnknownHost|Block locations: +Dead nodes"  # The last: no DataNode has the block.
)
_LOOKUPS_BEFORE_LISTING = 3
_LISTING_SECONDS = 60


class HadoopShell(Store):
    def __init__(self, program: str) -> None:
        self._program = program
        # Java decodes its arguments by the locale, and prints times in the zone.
        self._environment = (
            os.environ | {"TZ": "UTC"} | ({} if locale.getencoding() == "UTF-8" else {"LC_ALL": "C.UTF-8"})
        )
        self._lock = threading.Lock()
        self._lookups: dict[str, int] = {}
        self._listed: dict[str, tuple[float, FileInfo]] = {}

    def probe(self, root: str) -> None:
        self._attempt("-ls", "-d", f"{root}/")

    def stat(self, uri: str) -> FileInfo:
        """A long list of paths would take a JVM each, so a folder that is asked about often is listed once."""
        folder = normal(uri).rpartition("/")[0]
        with self._lock:
            if not (info := self._recent(uri)):
                self._lookups[folder] = self._lookups.get(folder, 0) + 1
                if self._lookups[folder] > _LOOKUPS_BEFORE_LISTING:
                    self._lookups[folder] = 0
                    listing = patterns.listing(f"{folder}/", self._list)
                    self._listed |= {found.uri: (time.monotonic(), found) for found in listing if not found.problem}
                    info = self._recent(uri)
        return info or self._list(uri, "-d")[0]

    def walk(self, folder: str) -> Iterator[FileInfo]:
        try:
            return iter(sorted(info for info in self._list(folder, "-R") if not info.is_folder))
        except Interruption:
            raise
        except StorageError:  # Some folder in there may not be listed.
            listing = patterns.listing(normal(folder), self._list)
            return (file for info in listing for file in (self.walk(info.uri) if info.is_folder else [info]))

    def glob(self, pattern: str) -> Iterator[FileInfo]:
        return patterns.expand(pattern, self._list)

    def open(self, uri: str) -> BinaryIO:
        return open_remote(lambda _offset: self._download(uri))

    def put(self, uri: str, stream: IO[bytes]) -> None:
        # `-put` writes NAME._COPYING_ first, which Hive would read unless NAME is hidden.
        is_hidden = uri.rpartition("/")[2].startswith("_")
        # From a pipe, `hadoop` would store half a file as complete if we were killed.
        with tempfile.TemporaryFile() as whole:
            shutil.copyfileobj(stream, whole)
            whole.flush()
            self._change("-put", "-f", "-", _literal(uri if is_hidden else unfinished(uri)), stdin=whole)
        if not is_hidden:
            self._replace(unfinished(uri), uri)

    def delete(self, uri: str) -> None:
        self._change("-rm", "-f", "-skipTrash", _literal(uri))

    def delete_tree(self, uri: str) -> None:
        self._change("-rm", "-r", "-f", "-skipTrash", _literal(uri))

    def move(self, source: str, target: str) -> bool:
        self._change("-mkdir", "-p", _literal(normal(target).rpartition("/")[0]))
        try:
            self._replace(source, root_of(source) + path_of(target))
        except StorageError as error:
            if "encryption zone" not in str(error):
                raise
            return False
        return True

    def make_private_folder(self, uri: str) -> None:
        self._change("-mkdir", "-p", _literal(uri))
        self._change("-chmod", "700", _literal(uri))

    def _replace(self, source: str, target: str) -> None:
        try:
            self._change("-mv", _literal(source), _literal(target))
        except StorageError as error:
            if "File exists" not in str(error):
                raise
            self.delete(target)
            self._change("-mv", _literal(source), _literal(target))

    def _recent(self, uri: str) -> FileInfo | None:
        when, info = self._listed.get(normal(uri), (0, None))
        return info if time.monotonic() - when < _LISTING_SECONDS else None

    def _list(self, uri: str, *options: str) -> list[FileInfo]:
        text = patiently(lambda: self._attempt("-ls", *options, _literal(uri)))
        return [_info(root_of(uri), entry) for entry in _ENTRY.finditer(text)]

    def _change(self, *args: str, stdin: IO[bytes] | None = None) -> None:
        self._listed, self._lookups = {}, {}
        patiently(lambda: self._attempt(*args, stdin=stdin))

    def _attempt(self, *args: str, stdin: IO[bytes] | None = None) -> str:
        if stdin:
            os.lseek(stdin.fileno(), 0, os.SEEK_SET)
        with self._running(*args, stdin=stdin) as read:
            return os.fsdecode(b"".join(iter(lambda: read(1 << 20), b"")))

    def _download(self, uri: str) -> Download:
        size, modified, kind = self._attempt("-stat", "%b/%Y/%F", _literal(uri)).splitlines()[-1].split("/")
        if kind == "directory":
            raise StorageError("Is a directory")
        reading = contextlib.ExitStack()
        read = reading.enter_context(self._running("-cat", _literal(uri)))
        return Download(read, reading.close, 0, int(size), modified, honours_offsets=False)

    @contextlib.contextmanager
    def _running(self, *args: str, stdin: IO[bytes] | None = None) -> Iterator[Callable[[int], bytes]]:
        """Gives a function that reads the command's output, and at its end raises the command's failure."""
        with (
            tempfile.TemporaryFile() as log,
            subprocess.Popen(
                [self._program, "fs", *args],
                stdin=stdin or subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                env=self._environment,
            ) as process,
        ):

            def read(count: int) -> bytes:
                data = process.stdout.read(count) if process.stdout else b""
                if not data and process.wait():
                    log.seek(0)
                    raise _failure(args[0], log.read().decode(errors="replace"))
                return data

            try:
                yield read
            finally:
                process.kill()


def _literal(uri: str) -> str:
    """`hadoop fs` takes every path as a pattern, and would read `a1` for `a[1]`."""
    if ":" in path_of(uri):
        raise NotFound("no name in HDFS has a colon")
    return root_of(uri) + re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path_of(uri))


def _failure(option: str, log: str) -> StorageError:
    own = re.search(rf"^-?{option[1:]}: (.*)", log, re.MULTILINE | re.DOTALL)
    text = own[1].strip() if own else log.strip().rpartition("\n")[2]
    if re.search("(No such file or directory|is not a directory\\.)$", text, re.MULTILINE):
        return NotFound("No such file or directory")
    cause = text.partition("\n")[0] or "it gave no reason"
    return (StorageError if _OF_ONE_FILE.search(text) else Outage)(f"`hadoop fs {option}` failed: {cause}")


def _info(root: str, entry: re.Match[str]) -> FileInfo:
    kind, size, minute, name = entry.groups()
    uri = root + (name if name.startswith("/") else path_of(name))
    if kind == "d":
        return FileInfo(uri, is_folder=True)
    return FileInfo(uri, int(size), datetime.fromisoformat(minute).replace(tzinfo=UTC).timestamp())
