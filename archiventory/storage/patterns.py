"""Expands wildcards in a remote store as a shell does in local folders: `*`, `?`, `[a-z]` and `**`."""

import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase

from archiventory.storage.store import FileInfo, Interruption, NotFound, StorageError
from archiventory.storage.uris import public_uri

_WILDCARD = re.compile(r"[*?\[]")

Children = Callable[[str], Iterable[FileInfo]]
"""Lists one folder."""


def expand(pattern: str, children: Children) -> Iterator[FileInfo]:
    scheme, _, authority, *names = public_uri(pattern).rstrip("/").split("/")
    literal = next((count for count, name in enumerate(names) if _WILDCARD.search(name)), max(len(names) - 1, 0))
    folder = "/".join([scheme, "", authority, *names[:literal]])
    return _matches(folder, [name for name in names[literal:] if name], children) if names else iter(())


def listing(folder: str, children: Children) -> list[FileInfo]:
    """In order. A folder that may not be listed stands for itself, so that it is reported and the rest goes on."""
    try:
        return sorted(children(folder), key=lambda info: info.uri)
    except NotFound:
        return []
    except Interruption:
        raise
    except StorageError as error:
        return [FileInfo(folder, problem=f"cannot list this folder: {error}")]


def _matches(folder: str, names: list[str], children: Children) -> Iterator[FileInfo]:
    wanted, *rest = names
    if wanted == "**" and rest:
        yield from _matches(folder, rest, children)
    for info in listing(folder, children):
        name = info.uri.rpartition("/")[2]
        if info.problem:
            yield info
        elif fnmatchcase(name, wanted) and (wanted.startswith(".") or not name.startswith(".")):
            if not rest:
                yield info
            elif info.is_folder:
                yield from _matches(info.uri, names if wanted == "**" else rest, children)
