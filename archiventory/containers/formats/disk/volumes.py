"""From a medium, through its partitions, to the readers of its file systems."""

from collections.abc import Iterator
from typing import Protocol

from archiventory.containers import Container, Damage, Member
from archiventory.containers.formats.disk import signs
from archiventory.containers.formats.disk.files import File, members_of
from archiventory.containers.formats.disk.hfs import Hfs
from archiventory.containers.formats.disk.libyal import HfsPlus, RareExt
from archiventory.containers.formats.disk.media import Window, check_length
from identifiers.binary.readable import Readable

_SWAP = b"SWAPSPACE2"


class _Reader(Protocol):
    volume_bytes: int

    def files(self, container: Container, prefix: str) -> Iterator[File]: ...


def read_medium(container: Container, medium: Readable) -> Iterator[Member]:
    for prefix, volume in _volumes(container, medium):
        yield from members_of(container, _files(container, volume, prefix))


def _volumes(container: Container, medium: Readable) -> Iterator[tuple[str, Window]]:
    if signs.is_disc(medium) or not signs.partition_table(medium):
        yield "", Window(medium, 0, medium.size)
        return
    from archiventory.containers.formats.disk.partitions import checked_partitions

    try:
        found, claimed, trouble = checked_partitions(medium)
    except Damage as damage:
        raise Damage(f"the partition table cannot be read: {damage}") from None
    for cause in trouble:
        container.note(("error", cause))
    check_length(container, medium, claimed, "the image")
    if not found:
        container.note(("warning", "the partition table is empty"))
    for number, partition in enumerate(found, 1):
        yield f"partition {number}/" if len(found) > 1 else "", Window(medium, *partition)


def _files(container: Container, volume: Window, prefix: str) -> Iterator[File]:
    what = prefix.rstrip("/") or "the image"
    try:
        if signs.is_disc(volume):
            from archiventory.containers.formats.disk.discs import disc_files

            for file in disc_files(container, volume, prefix):
                file.place += volume.start
                yield file
        elif signs.file_system(volume):
            yield from volume_files(container, volume, prefix)
        elif not volume.size:
            container.note(("error", f"{what} has no bytes to read"))
        elif volume.read(4096 - len(_SWAP), len(_SWAP)) != _SWAP:
            # Beside others, such a partition is most often a boot loader's, or reserved.
            container.note(("warning" if prefix else "error", f"{what} has no file system that can be read"))
    except Damage as damage:
        container.note(("error", f"{what} cannot be read: {damage}"))


def volume_files(container: Container, volume: Window, prefix: str) -> Iterator[File]:
    """Of any file system but a disc's. Their places are those on the whole medium."""
    kind = signs.file_system(volume)
    what = f"the {kind} volume" + (f" in {prefix.rstrip('/')}" if prefix else "")
    try:
        if not (system := _reader(kind, volume)):
            container.note(("error", f"{prefix.rstrip('/') or 'the image'} holds {kind}, which is not read"))
            return
        check_length(container, volume, system.volume_bytes, what)
        for file in system.files(container, prefix):
            file.place += volume.start if file.place else 0
            yield file
    except Damage as damage:
        container.note(("error", f"{what} cannot be read in full: {damage}"))


def _reader(kind: str, volume: Window) -> _Reader | None:
    if kind == "HFS":
        return Hfs(volume)
    if kind == "HFS+":
        return HfsPlus(volume)
    if kind == "ext" and RareExt.is_needed(volume):
        return RareExt(volume)
    from archiventory.containers.formats.disk.sleuthkit import FILE_SYSTEMS

    return FILE_SYSTEMS[kind](volume) if kind in FILE_SYSTEMS else None
