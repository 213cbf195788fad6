"""Images of optical discs. Their readers lie with those of disks, as each kind of image can hold the other."""

from collections.abc import Iterator, Mapping

from archiventory.containers import Container, ContainerFormat, Member, Signature
from archiventory.containers.formats.disk import signs


class Disc(ContainerFormat):
    """CD, DVD and Blu-ray images: ISO 9660, Joliet, Rock Ridge, UDF, and hybrids with HFS or HFS+."""

    signatures = (
        Signature(b"CD001", signs.DESCRIPTORS + 1),
        Signature(b"BEA01", signs.DESCRIPTORS + 1),
        Signature(signs.SYNC),
    )
    suffixes = (".iso", ".udf")
    types = ("application/x-iso9660-image", "application/x-udf-image")
    library = "pycdlib"
    priority = 1  # A disc leaves its start free, and a partition table may lie there.

    def prepare(self) -> Mapping[str, str]:
        return {"reader": "1"}

    def starts(self, container: Container) -> bool:
        return signs.is_disc(container.source) or bool(signs.raw_sector_header(container.source))

    def has_damaged_start(self, container: Container) -> bool:
        if container.promised != self.name or not container.head:
            return False
        source = container.source
        is_blank = not source.read(0, signs.DESCRIPTORS).strip(b"\0")
        return is_blank or signs.is_descriptor(source, signs.DESCRIPTORS + signs.DISC_SECTOR)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.disk.discs import RawSectors, disc_files
        from archiventory.containers.formats.disk.files import members_of
        from archiventory.containers.formats.disk.media import cached

        medium = cached(container.source)
        if header := signs.raw_sector_header(medium):
            medium = RawSectors(medium, header)
        return members_of(container, disc_files(container, medium, ""))
