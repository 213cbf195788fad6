"""7z files, read as a stream: one entry after another out of each solid block."""

from collections.abc import Iterator, Mapping

from archiventory.containers import Container, ContainerFormat, Member, Signature
from archiventory.containers.formats.zip.volumes import first_piece
from archiventory.containers.registry import PROGRAMS

SIGNATURE = b"7z\xbc\xaf\x27\x1c"
DATA_OFFSET = 32


class SevenZip(ContainerFormat):
    """7-Zip's own format."""

    signatures = (Signature(SIGNATURE),)
    suffixes = (".7z", ".7z.001")
    types = ("application/x-7z-compressed",)
    only_holds = True
    volume_suffix = r"\.7z\.\d{3,5}"

    def prepare(self) -> Mapping[str, str]:
        return {"reader": "4"}

    def starts(self, container: Container) -> bool:
        return container.head.startswith(SIGNATURE) or bool(self._first_piece(container))

    def is_appended(self, container: Container) -> bool:
        from archiventory.containers.formats.sevenzip.programs import archive_start

        return container.head.startswith(PROGRAMS) and archive_start(container.source) is not None

    def is_document(self, container: Container) -> bool:
        first = self._first_piece(container)
        return bool(first and container.neighbour(first))

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.sevenzip.entries import read_7z
        from archiventory.containers.formats.sevenzip.programs import archive_start

        if container.head.startswith(SIGNATURE):
            return read_7z(container, 0)
        if first := self._first_piece(container):
            raise container.missing_volume(first)
        return read_7z(container, archive_start(container.source) or 0)

    def _first_piece(self, container: Container) -> str:
        return first_piece(container.name, self.suffixes)
