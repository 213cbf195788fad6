"""Expands what the user named into the files to scan."""

import contextlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from urllib.parse import unquote, urlsplit

import msgspec

from archiventory.errors import UsageError
from archiventory.inputs.lists import LIST_SUFFIXES, read_list
from archiventory.inputs.names import settle_names
from archiventory.inputs.source import STANDARD_INPUT, Source
from archiventory.rows import clean
from archiventory.storage import FileInfo, NotFound, Outage, StorageError, is_remote, public_uri, store_for
from archiventory.storage.local import local_path
from identifiers.binary.content import Content, spilling
from identifiers.tools.hash import digest

LITTER = re.compile(
    r"\.DS_Store|\._.*|\.Trash.*|\.fseventsd|\.Spotlight-V100|\.directory|lost\+found"
    r"|Thumbs\.db|desktop\.ini|\$RECYCLE\.BIN|System Volume Information",
    re.IGNORECASE,
)
"""What systems leave in a folder that holds nothing of anyone's."""
_WILDCARD = re.compile(r"[*?\[]")
_WEB = ("http://", "https://")
_LOOKUPS_AT_ONCE = 16


class Inputs(msgspec.Struct, frozen=True):
    paths: Sequence[str] = ()
    """Files, folders, globs and URIs."""
    lists: Sequence[str] = ()
    """Path lists, or folders of them."""
    base_uri: str = ""
    """What relative paths in lists are relative to, instead of the list."""
    on_hadoop: bool = False
    may_be_list: bool = True
    piped: Source | None = None
    """What the path `-` stands for."""

    def implied_list(self) -> str | None:
        """The only input, if it is to be taken as a path list."""
        is_alone = len(self.paths) == 1 and not self.lists
        if not (self.may_be_list and is_alone and self.paths[0].lower().endswith(LIST_SUFFIXES)):
            return None
        try:
            return None if store_for(self.paths[0]).stat(self.paths[0]).is_folder else self.paths[0]
        except StorageError:
            return None


@contextlib.contextmanager
def with_standard_input(inputs: Inputs) -> Iterator[Inputs]:
    """Readers need to seek, so what is piped in is copied to a private file for as long as this lasts."""
    if STANDARD_INPUT not in inputs.paths:
        yield inputs
        return
    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError("the input `-` reads standard input, but nothing is piped in")
    with tempfile.NamedTemporaryFile(prefix="archiventory-") as copy:
        with spilling():
            shutil.copyfileobj(sys.stdin.buffer, copy)
            copy.flush()
        if not copy.tell():
            raise UsageError("nothing came on standard input")
        sha256 = digest(Content(copy).chunks(), "sha256")
        yield msgspec.structs.replace(inputs, piped=Source("stdin", copy.name, copy.tell(), piped_digest=sha256))


def find_sources(inputs: Inputs, *, outside: str = "") -> list[Source]:
    """Each file once, with a unique name. Files in the folder `outside`, where output goes, are left out."""
    sources = find_unsettled(inputs, outside=outside)
    settle_names(sources)
    return sources


def find_unsettled(
    inputs: Inputs, *, outside: str = "", on_empty: Callable[[str], None] = lambda _: None
) -> list[Source]:
    """As `find_sources`, but with short names, which may clash. `on_empty` is given each folder that holds nothing."""
    implied = inputs.implied_list()
    paths, lists = ([], [implied]) if implied else (inputs.paths, inputs.lists)
    entries = [entry for uri in _list_files(lists) for entry in read_list(uri, inputs.base_uri, inputs.on_hadoop)]
    if not paths and not entries:
        raise UsageError(f"no path is listed in {', '.join(map(public_uri, lists))}" if lists else "name an input")
    found = [
        *([inputs.piped] if inputs.piped and path == STANDARD_INPUT else _expand_pattern(path) for path in paths),
        *_expand_entries(entries),
    ]
    if all(len(sources) == 1 and sources[0].missing for sources in found):
        hint = " (an input in HDFS starts with hdfs://)" if inputs.on_hadoop and paths else ""
        if implied:
            hint = f" ({public_uri(implied)} was read as a path list; `identify` examines the file itself)"
        raise UsageError(f"no input exists: {found[0][0].path}: {found[0][0].problem}{hint}")

    is_excluded = lies_in(outside)
    unique: dict[str, Source] = {}
    for named, sources in zip([*paths, *(spellings[0] for spellings in entries)], found, strict=True):
        is_empty = True
        for source in sources:
            if not (is_excluded(source.uri) or (source.size == 0 and _is_standard_output(source.uri))):
                unique.setdefault(source.uri, source)
                is_empty = is_empty and bool(LITTER.fullmatch(source.name.partition("/")[0]))
        if is_empty and _is_folder(named) and not is_excluded(f"{_whole(named)}/"):
            on_empty(_whole(named))
    return list(unique.values())


def _is_folder(uri: str) -> bool:
    try:
        return store_for(uri).stat(uri).is_folder
    except StorageError:
        return False


def _whole(uri: str) -> str:
    return public_uri(uri) if is_remote(uri) else local_path(uri)


def lies_in(folder: str) -> Callable[[str], bool]:
    """A test of a source's URI, which sees through links to folders. Nothing lies in a folder that is not there."""
    try:
        top = store_for(folder).stat(folder).uri if folder else ""
    except NotFound:
        top = ""
    if not top or is_remote(top):
        return lambda uri: bool(top) and uri.startswith(top.rstrip("/") + "/")
    status = os.stat(top)

    @cache
    def is_inside(path: str) -> bool:
        with contextlib.suppress(OSError, ValueError):
            return os.path.samestat(os.stat(path), status) and os.path.realpath(path) == os.path.realpath(top)
        return False

    return lambda uri: uri.startswith(f"{top}/") or is_inside(uri.rpartition("/")[0] or "/")


def _is_standard_output(uri: str) -> bool:
    """As in `archiventory . > rows.tsv`."""
    with contextlib.suppress(OSError, ValueError):
        return os.path.samestat(os.stat(uri), os.fstat(1))
    return False


def _list_files(lists: Iterable[str]) -> Iterator[str]:
    for uri in lists:
        try:
            info = store_for(uri).stat(uri)
        except StorageError as error:
            raise UsageError(f"cannot read path list {public_uri(uri)}: {error}") from error
        if info.is_folder:
            # As in Hadoop, such names are bookkeeping: _SUCCESS, .crc files, .DS_Store.
            yield from (file.uri for file in store_for(uri).walk(uri) if _base_name(file.uri)[0] not in "._")
        else:
            yield uri if is_remote(uri) else info.uri


def _expand_entries(entries: list[list[str]]) -> Iterable[list[Source]]:
    if not any(is_remote(spellings[0]) for spellings in entries):
        return map(_expand_entry, entries)
    from concurrent.futures import ThreadPoolExecutor

    threads = ThreadPoolExecutor(_LOOKUPS_AT_ONCE)
    try:
        return list(threads.map(_expand_entry, entries))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _expand_entry(spellings: list[str]) -> list[Source]:
    """Never as a glob: a missing `a[1].zip` must not become `a1.zip`."""
    first = _expand(spellings[0])
    if _is_missing(first):
        return next((sources for sources in map(_expand, spellings[1:]) if _exists(sources)), first)
    return first


def _expand_pattern(uri: str) -> list[Source]:
    literal = _expand(uri)
    if not _is_missing(literal) or not _WILDCARD.search(uri) or uri.lower().startswith(_WEB):
        return literal
    return [source for info in store_for(uri).glob(uri) for source in _sources(info)] or literal


def _exists(sources: list[Source]) -> bool:
    return len(sources) != 1 or sources[0].size is not None


def _is_missing(sources: list[Source]) -> bool:
    return len(sources) == 1 and sources[0].missing


def _expand(uri: str) -> list[Source]:
    if not is_remote(uri):
        uri = local_path(uri)
    try:
        info = store_for(uri).stat(uri)
    except NotFound as error:
        return [Source(_base_name(uri), uri, problem=str(error), missing=True)]
    except Outage:
        raise
    except StorageError:
        # Opening it will try again, and say why if it fails.
        return [Source(_base_name(uri), uri)]
    # Only the URL as it was given has the credentials.
    return _sources(info._replace(uri=uri) if uri.lower().startswith(_WEB) else info)


def _sources(info: FileInfo) -> list[Source]:
    if not info.is_folder:
        return [Source(_base_name(info.uri), info.uri, info.size, info.modified, info.problem)]
    start = len(info.uri.rstrip("/")) + 1
    return [
        Source(clean(file.uri[start:]) or _base_name(file.uri), file.uri, file.size, file.modified, file.problem)
        for file in store_for(info.uri).walk(info.uri)
    ]


def _base_name(uri: str) -> str:
    if uri.lower().startswith(_WEB):
        name = unquote(urlsplit(public_uri(uri)).path.rpartition("/")[2], errors="surrogateescape")
    else:
        name = public_uri(uri).rstrip("/").rpartition("/")[2]
    return clean(name or public_uri(uri))
