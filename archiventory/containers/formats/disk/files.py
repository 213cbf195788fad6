"""What every file system's reader gives, the walk through its folders, and its files as members."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from archiventory.containers import Container, Damage, Member

FORK = ":rsrc"
"""Ends the key of a resource fork. Other streams have their own names after the colon."""
_SORTED_AT_ONCE = 10_000
_LONGEST_PATH = 1 << 15


class File(msgspec.Struct, gc=False):
    key: str
    size: int
    date: str
    place: int
    """Where its bytes start on the medium, as far as that is known."""
    chunks: Callable[[], Iterable[bytes]]
    packed_size: int = 0
    """For a compressed file. Another tree of its disc may list it by this size."""
    is_readable: bool = True
    is_special: bool = False
    """A link or device on a disc. It is no member, but another tree may list it as an empty file."""


class Folder(NamedTuple):
    name: str
    identity: Hashable
    handle: Any = None
    """Whatever else its reader needs to list it."""


def unreadable(name: str, damage: Damage) -> File:
    """A file of which little more than the name is known."""
    kind, cause = type(damage), str(damage)

    def chunks() -> Iterator[bytes]:
        yield b""
        raise kind(cause)

    return File(name, 0, "", 0, chunks, is_readable=False)


def special(name: str) -> File:
    return File(name, 0, "", 0, tuple, is_special=True)


def walk(
    container: Container, prefix: str, root: Folder, listing: Callable[[Folder], Iterable[File | Folder]]
) -> Iterator[File]:
    """`listing` gives files under their bare names. Its Damage costs only the rest of that folder."""
    waiting, seen, pulse = deque([(prefix, root)]), {root.identity}, container.allowance.watch.pulse
    while waiting:
        path, folder = waiting.popleft()
        try:
            for found in listing(folder):
                pulse()
                if isinstance(found, File):
                    found.key = path + found.key
                    yield found
                elif found.identity in seen:
                    container.note(("error", f"the folder {path}{found.name}/ leads to one that was read before"))
                elif len(path) > _LONGEST_PATH:
                    raise Damage("its folders lie too deep")
                else:
                    seen.add(found.identity)
                    waiting.append((f"{path}{found.name}/", found))
        except Damage as damage:
            container.note(("error", f"files may be missing from the folder {path or '/'}: {damage}"))


def members_of(container: Container, files: Iterable[File]) -> Iterator[Member]:
    """In the order of the medium, since a remote one is dear to seek in."""
    files = iter(files)
    while batch := sorted(islice(files, _SORTED_AT_ONCE), key=attrgetter("place")):
        for file in batch:
            facts = {"date": file.date} if file.date else {}
            yield container.entry(file.key, file.size, file.chunks(), facts, file.place)


def date_of(fields: Iterable[int], minutes_east: int | None) -> str:
    """From the year to the second. In UTC if the zone is known, and empty if there is no such time."""
    year, month, day, hour, minute, second = fields
    try:
        moment = datetime(year, month, day, hour, minute, second)
        if minutes_east is None:
            return moment.isoformat()
        return f"{(moment - timedelta(minutes=minutes_east)).isoformat()}Z"
    except (ValueError, OverflowError):
        return ""


def from_utf16(name: bytes) -> str:
    """Half of a surrogate pair becomes the escapes of its three bytes in UTF-8."""
    try:
        return name.decode("utf-16-be")
    except UnicodeDecodeError:
        text = name[: len(name) & ~1].decode("utf-16-be", "surrogatepass")
        return text.encode(errors="surrogatepass").decode(errors="surrogateescape")
