"""Disk images: raw, E01 and DMG.

signs       what a medium holds, told from a few of its bytes
media       bytes as the libraries need them: cached, joined, and behind a file object
files       the walk through folders, and files as members
partitions  MBR, GPT and APM
volumes     from a medium to the readers of its file systems
discs       the trees of an optical disc, merged
ewf, udif   the medium in an E01 or a DMG
iso9660, udf, hfs, libyal and sleuthkit read file systems.
"""

from collections.abc import Iterator, Mapping

from archiventory.containers import Container, ContainerFormat, Member, Signature
from archiventory.containers.formats.disk import signs


class Disk(ContainerFormat):
    """Raw disk images: MBR, GPT, APM; FAT, exFAT, NTFS, HFS, HFS+, ext."""

    signatures = (
        *map(Signature, (b"ER", b"\xeb", b"\xe9", b"XFSB", b"LUKS\xba\xbe")),
        Signature(b"NXSB", 32),
        Signature(signs.BOOT_MARK, 510),
        *(Signature(magic, 1024) for magic in (b"BD", b"H+\0\4", b"HX\0\5")),
        Signature(b"\x53\xef", 1080),
    )
    library = "The Sleuth Kit, libfsext, libfshfs, machfs"
    suffixes = (".img", ".ima", ".dd", ".dsk", ".hfs")
    shares_suffixes = True
    types = ("application/x-raw-disk-image",)

    def prepare(self) -> Mapping[str, str]:
        return {"reader": "1"}

    def starts(self, container: Container) -> bool:
        source = container.source
        # A boot sector that was saved alone is no image.
        return source.size > signs.SECTOR and bool(signs.partition_table(source) or signs.file_system(source))

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.disk.media import cached
        from archiventory.containers.formats.disk.volumes import read_medium

        return read_medium(container, cached(container.source))


class E01(ContainerFormat):
    """Expert Witness images: E01, Ex01 and S01, in one segment or many."""

    signatures = (Signature(signs.EWF), Signature(signs.EWF2))
    library = "libewf"
    suffixes = (".e01", ".ex01")
    types = ("application/x-ewf", "application/encase")
    volume_suffix = r"\.(?:ex?|s)\d\d|\.ex?[a-z]{2}"

    def prepare(self) -> Mapping[str, str]:
        return {"reader": "1"}

    def is_document(self, container: Container) -> bool:
        from archiventory.containers.formats.disk.ewf import follows_first_segment

        return follows_first_segment(container)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.disk.ewf import read_ewf

        return read_ewf(container)


class Dmg(ContainerFormat):
    """Apple disk images (UDIF): plain, zlib, bzip2, ADC, LZFSE and LZMA."""

    signatures = (Signature(signs.UDIF, -signs.SECTOR), Signature(signs.ENCRYPTED_DMG))
    library = "libmodi"
    suffixes = (".dmg",)
    types = ("application/x-apple-diskimage",)
    priority = 2  # It starts as its first block does: like a disk, a disc or a compressed file.

    def prepare(self) -> Mapping[str, str]:
        return {"reader": "1"}

    def starts(self, container: Container) -> bool:
        return signs.is_encrypted_dmg(container.source) or signs.has_own_udif_trailer(container.source)

    def has_damaged_start(self, container: Container) -> bool:
        """All that describes the image is at its end, so a cut one has only its name and a compressed block."""
        has_sign = signs.is_udif_block(container.head) or super().starts(container)
        return container.promised == self.name and has_sign

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.disk.udif import read_udif

        return read_udif(container)
