"""tar files: V7, ustar, pax and GNU, with long names and sparse files."""

from collections.abc import Iterator, Mapping

from archiventory.containers import Container, ContainerFormat, Member, Signature
from archiventory.containers.formats.tar.blocks import BLOCK, LATER_HEADER, SIGNATURE, SIGNATURE_OFFSET, is_header
from archiventory.containers.streams.cursor import cursor_in, has_later_record


class Tar(ContainerFormat):
    """tar: V7, ustar, pax and GNU."""

    signatures = (Signature(SIGNATURE, SIGNATURE_OFFSET),)
    suffixes = (".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst")
    types = ("application/x-tar", "application/x-gtar")
    only_holds = True
    rare_start = rb".{148} {0,7}[0-7]"  # The oldest kind has only its checksum.
    may_be_compressed = True
    priority = 2  # It starts with a name, which can look like any signature. Its checksum is better evidence.

    def prepare(self) -> Mapping[str, str]:
        return {"reader": "2"}

    def starts(self, container: Container) -> bool:
        if is_header(container.head):
            container.compression = None
            return True
        head = container.unpacked_head[0]
        is_empty = container.promised == self.name and head.startswith(bytes(2 * BLOCK))
        return is_empty or bool(container.compression and is_header(head))

    def has_damaged_start(self, container: Container) -> bool:
        return container.promised == self.name and has_later_record(container, LATER_HEADER)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.tar.entries import read_tar

        return read_tar(container, cursor_in(container))
