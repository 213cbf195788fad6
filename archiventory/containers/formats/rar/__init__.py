"""RAR files, which RARLAB's UnRAR library unpacks."""

from collections.abc import Iterator, Mapping

from archiventory.containers import Container, ContainerFormat, Member, Signature
from archiventory.containers.formats.rar.blocks import END_MARKERS, OLDEST, RAR4, RAR5, find_start, layout_of
from archiventory.containers.formats.rar.volumes import Volumes
from archiventory.containers.registry import PROGRAMS
from identifiers.binary.readable import chunks_of

_OTHER_ARCHIVES = (b"PK\3\4", b"7z\xbc\xaf\x27\x1c\0", b"MSCF\0\0\0\0")


class Rar(ContainerFormat):
    """RAR, of every version: solid, encrypted, in volumes or self-extracting."""

    signatures = (Signature(RAR4), Signature(RAR5), Signature(OLDEST))
    suffixes = (".rar",)
    types = ("application/vnd.rar", "application/x-rar", "application/x-rar-compressed")
    library = "UnRAR"
    volume_suffix = r"(?:\.part\d+(?:of\d+)?|\d*)\.(?:rar|exe|sfx)|\.[r-z]\d\d|(?:\.rar)?\.\d{3}"
    endings = END_MARKERS
    priority = 1  # Or a ZIP that is stored last in a self-extracting RAR would be taken for the program's own.

    def prepare(self) -> Mapping[str, str]:
        return {"reader": "1"}

    def starts(self, container: Container) -> bool:
        head = container.head
        # The oldest signature is printable. The length of a short header follows it.
        return head.startswith((RAR4, RAR5)) or (head.startswith(OLDEST) and head[5:6] < b"\t" and head[6:7] < b" ")

    def has_damaged_start(self, container: Container) -> bool:
        source = container.source
        return container.promised == self.name and (find_start(source) is not None or _has_end_marker(container))

    def is_appended(self, container: Container) -> bool:
        is_last = _has_end_marker(container)
        if not (is_last or container.head.startswith(PROGRAMS)) or not (start := find_start(container.source)):
            return False
        # Other self-extractors keep a RAR that they hold as it is, since it does not compress.
        return is_last or not any(
            other in chunk for chunk in chunks_of(container.source, 0, start) for other in _OTHER_ARCHIVES
        )

    def is_document(self, container: Container) -> bool:
        volumes = Volumes(container, layout_of(container.source, 0))
        return volumes.own > 0 and volumes.open(0) is not None

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.rar.entries import read_rar

        return read_rar(container, 0 if self.starts(container) else find_start(container.source) or 0)


def _has_end_marker(container: Container) -> bool:
    return container.source.read(max(0, container.source.size - 8), 8).endswith(END_MARKERS)
