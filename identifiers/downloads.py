"""The download cache. A file is fetched once and checked against its pinned SHA-256; after that it is only read."""

import contextlib
import os
import sys
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from identifiers.tool import MissingRequirement

CACHE_VARIABLE = "ARCHIVENTORY_CACHE"
MIRROR_VARIABLE = "ARCHIVENTORY_MAVEN_MIRROR"
_CHUNK_BYTES = 1 << 18
_TIMEOUT_SECONDS = 60
_PARALLEL_DOWNLOADS = 6

_may_fetch = ContextVar("may_fetch", default=True)


def cache_dir() -> Path:
    """The cache folder, which may not exist yet."""
    if chosen := os.environ.get(CACHE_VARIABLE):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_cache_path("archiventory")


@contextlib.contextmanager
def cached_only() -> Iterator[None]:
    """Inside this, whatever is not in the cache is reported as missing instead of being fetched."""
    token = _may_fetch.set(False)
    try:
        yield
    finally:
        _may_fetch.reset(token)


def ensure_may_fetch() -> None:
    """Call before any download."""
    if not _may_fetch.get():
        raise MissingRequirement("not fetched yet; run `archiventory tools --fetch`")


def fetch_maven(coordinate: str, sha256: str) -> Path:
    """The cached jar of `group:artifact:version`."""
    return fetch_maven_all({coordinate: sha256})[0]


def fetch_maven_all(pins: Mapping[str, str]) -> list[Path]:
    """The cached jars of several coordinates, each with its SHA-256."""
    folder = cache_dir() / "maven"
    paths = {coordinate: folder / _repository_path(coordinate).rpartition("/")[2] for coordinate in pins}
    if not all(map(os.path.isfile, paths.values())):
        ensure_may_fetch()
        with locked(folder):
            _download_all({name: (path, pins[name]) for name, path in paths.items() if not path.is_file()})
    return list(paths.values())


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder of the cache, and keep other processes from writing to it meanwhile."""
    from filelock import FileLock

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            yield
    except OSError as error:
        raise MissingRequirement(
            f"cannot write to the cache: {error}; set {CACHE_VARIABLE} to a folder that you can write to"
        ) from error


def _repository_path(coordinate: str) -> str:
    group, artifact, version = coordinate.split(":")
    return f"{group.replace('.', '/')}/{artifact}/{version}/{artifact}-{version}.jar"


def _download_all(wanted: Mapping[str, tuple[Path, str]]) -> None:
    from concurrent.futures import ThreadPoolExecutor

    from tqdm import tqdm

    if not wanted:
        return
    repository = _repository()
    what = next(iter(wanted)) if len(wanted) == 1 else f"{len(wanted)} jars"
    print(f"archiventory: fetching {what}, needed only this once", file=sys.stderr)
    pool = ThreadPoolExecutor(_PARALLEL_DOWNLOADS)
    try:
        done = pool.map(lambda coordinate: _download(repository, coordinate, *wanted[coordinate]), wanted)
        for _ in tqdm(done, total=len(wanted), unit="jar", leave=False, disable=None):
            pass
    finally:
        pool.shutdown(cancel_futures=True)


def _download(repository: str, coordinate: str, path: Path, sha256: str) -> None:
    import hashlib

    partial = path.with_suffix(".partial")
    try:
        with partial.open("w+b") as file:
            _copy(repository, coordinate, file)
            file.seek(0)
            found = hashlib.file_digest(file, "sha256").hexdigest()
            os.fsync(file.fileno())
        if found != sha256:
            raise MissingRequirement(
                f"the download of {coordinate} has SHA-256 {found}, not {sha256}, and was discarded; "
                f"try again, or set {MIRROR_VARIABLE} to another Maven repository"
            )
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _copy(repository: str, coordinate: str, file: IO[bytes]) -> None:
    import requests
    from requests.adapters import HTTPAdapter
    from urllib3 import Retry

    url = f"{repository.rstrip('/')}/{_repository_path(coordinate)}"
    retries = Retry(total=3, backoff_factor=0.2, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False)
    try:
        with requests.Session() as session:
            session.mount(repository, HTTPAdapter(max_retries=retries))
            response = session.get(url, stream=True, timeout=_TIMEOUT_SECONDS)
            response.raise_for_status()
            file.writelines(response.iter_content(_CHUNK_BYTES))
    except requests.RequestException as error:
        # The exception's own text would show a password in the mirror's URL.
        cause = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
        raise MissingRequirement(
            f"cannot fetch {coordinate} from {requests.utils.urldefragauth(repository)} ({cause}); check the network, "
            f"set {MIRROR_VARIABLE} to a Maven mirror's URL, or copy another machine's cache to {cache_dir()}"
        ) from error


def _repository() -> str:
    """Our own setting, else the mirror of Maven Central in Maven's settings, else Maven Central."""
    from xml.etree import ElementTree

    from jgo.constants import MAVEN_CENTRAL_URL

    if chosen := os.environ.get(MIRROR_VARIABLE):
        return chosen
    settings = os.path.expanduser("~/.m2/settings.xml")
    try:
        mirrors = ElementTree.parse(settings).findall("{*}mirrors/{*}mirror") if os.path.isfile(settings) else []
    except (OSError, ElementTree.ParseError) as error:
        raise MissingRequirement(f"cannot read {settings}: {error}; mend it, or set {MIRROR_VARIABLE}") from error
    # As in Maven, a mirror of exactly `central` comes before any that matches it by pattern.
    for mirror in sorted(mirrors, key=lambda mirror: mirror.findtext("{*}mirrorOf", "").strip() != "central"):
        patterns = {pattern.strip() for pattern in mirror.findtext("{*}mirrorOf", "").split(",")}
        if patterns & {"central", "*", "external:*"} and "!central" not in patterns:
            return mirror.findtext("{*}url", "").strip()
    return str(MAVEN_CENTRAL_URL)
