"""Archives that are known by their bytes but have no reader. A warning says that their files go unseen."""

import zlib
from collections.abc import Iterator, Mapping
from typing import ClassVar

from archiventory.containers import Container, ContainerFormat, Member, Signature
from archiventory.containers.member import warning

_LONGEST_ARJ_HEADER = 2600


class _Unread(ContainerFormat):
    title: ClassVar[str]

    def prepare(self) -> Mapping[str, str]:
        return {"reader": "1"}

    def starts(self, container: Container) -> bool:
        """Some of the signatures are words, with which a text could begin."""
        return super().starts(container) and b"\0" in container.head[:128]

    def members(self, container: Container) -> Iterator[Member]:
        container.note(warning(0, f"this {self.title} archive is not opened, as there is no reader for it"))
        return iter(())


class Arj(_Unread):
    """ARJ: recognised, but not opened."""

    title = "ARJ"
    signatures = (Signature(b"\x60\xea"),)
    types = ("application/x-arj",)

    def starts(self, container: Container) -> bool:
        """Two bytes prove little, so the first header's CRC must be right, or the name must agree."""
        size = int.from_bytes(container.head[2:4], "little")
        if not (super().starts(container) and 0 < size <= _LONGEST_ARJ_HEADER):
            return False
        header = container.source.read(4, size + 4)
        is_sound = zlib.crc32(header[:size]).to_bytes(4, "little") == header[size:]
        return is_sound or container.name.lower().endswith(".arj")


class StuffIt(_Unread):
    """StuffIt and StuffIt X: recognised, but not opened."""

    title = "StuffIt"
    signatures = tuple(map(Signature, (b"SIT!", b"StuffIt (c)1997", b"StuffIt!", b"StuffIt?")))
    types = ("application/x-stuffit", "application/x-stuffitx")


class Ace(_Unread):
    """ACE: recognised, but not opened."""

    title = "ACE"
    signatures = (Signature(b"**ACE**", 7),)
    types = ("application/x-ace-compressed",)
