"""Containers that are known by their bytes but have no reader. A warning says that their files go unseen."""

import zlib
from collections.abc import Iterator, Mapping

from archiventory.containers import Container, ContainerFormat, Member, Signature
from archiventory.containers.member import warning

_ARJ = Signature(b"\x60\xea")
_LONGEST_ARJ_HEADER = 2600
_TITLES = {
    _ARJ: "ARJ archive",
    Signature(b"**ACE**", 7): "ACE archive",
    Signature(b"ALZ\1"): "ALZ archive",
    Signature(b"EGGA\0\1"): "EGG archive",
    Signature(b"ISc("): "InstallShield cabinet",
    **dict.fromkeys(map(Signature, (b"SIT!", b"StuffIt (c)1997", b"StuffIt!", b"StuffIt?")), "StuffIt archive"),
    Signature(b"ZOO "): "ZOO archive",
    Signature(b"MSWIM\0\0\0"): "WIM image",
    **dict.fromkeys(map(Signature, (b"hsqs", b"sqsh")), "SquashFS image"),
    Signature(b"conectix"): "VHD image",
    Signature(b"vhdxfile"): "VHDX image",
    Signature(b"KDMV"): "VMDK image",
    Signature(b"QFI\xfb"): "QCOW image",
}


class Unread(ContainerFormat):
    """Recognised, but not opened: ARJ, ACE, ALZ, EGG, InstallShield, StuffIt, ZOO, WIM, SquashFS, virtual disks."""

    signatures = tuple(_TITLES)
    types = ("application/x-arj", "application/x-ace-compressed", "application/x-stuffit", "application/x-stuffitx")

    def prepare(self) -> Mapping[str, str]:
        return {"reader": "1"}

    def starts(self, container: Container) -> bool:
        """Some of the signatures are words, with which a text could begin."""
        if not (super().starts(container) and b"\0" in container.head[:128]):
            return False
        return _is_arj(container) if _ARJ.is_in(container.source) else True

    def members(self, container: Container) -> Iterator[Member]:
        title = next(title for signature, title in _TITLES.items() if signature.is_in(container.source))
        container.note(warning(0, f"this {title} is not opened, as there is no reader for it"))
        return iter(())


def _is_arj(container: Container) -> bool:
    """Two bytes prove little, so the first header's CRC must be right, or the name must agree."""
    size = int.from_bytes(container.head[2:4], "little")
    header = container.source.read(4, size + 4)
    is_sound = zlib.crc32(header[:size]).to_bytes(4, "little") == header[size:]
    return 0 < size <= _LONGEST_ARJ_HEADER and (is_sound or container.name.lower().endswith(".arj"))
