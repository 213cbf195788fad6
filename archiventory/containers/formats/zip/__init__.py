"""ZIP files, on top of `identifiers.binary`, with recovery from damage."""

from collections.abc import Iterator, Mapping

from archiventory.containers import Container, ContainerFormat, Member, Signature
from archiventory.containers.formats.zip.salvage import has_entries_before, is_foreign, next_entry
from archiventory.containers.registry import PROGRAMS
from archiventory.containers.streams.cursor import SEARCHED_BYTES
from identifiers.binary.readable import Readable
from identifiers.binary.zip_directory import END_SIGNATURE, LOCAL_SIGNATURE, TAIL_BYTES, Directory, find_directory

_STARTS = (LOCAL_SIGNATURE, END_SIGNATURE, b"PK\7\x08PK\3\4", b"PK00PK\3\4")
_OLE2 = b"\xd0\xcf\x11\xe0"


class Zip(ContainerFormat):
    """ZIP and WACZ. A ZIP that is a document, such as a DOCX, stays shut."""

    signatures = tuple(map(Signature, _STARTS))
    suffixes = (".zip", ".wacz")
    types = ("application/zip", "application/x-wacz")
    only_holds = True
    endings = (END_SIGNATURE,)

    def prepare(self) -> Mapping[str, str]:
        return {"reader": "3"}

    def starts(self, container: Container) -> bool:
        return container.head.startswith(_STARTS)

    def has_damaged_start(self, container: Container) -> bool:
        source = container.source
        return container.promised == self.name and bool(find_directory(source) or next_entry(source, 0, SEARCHED_BYTES))

    def is_appended(self, container: Container) -> bool:
        source = container.source
        if container.head.startswith(_OLE2) or not (directory := find_directory(source)) or not directory.count:
            return False
        # A signed program has its certificates last.
        is_program = container.head.startswith(PROGRAMS)
        return is_program or not source.read(directory.zip_end, TAIL_BYTES).strip(b"\0\r\n\x1a ")

    def is_document(self, container: Container) -> bool:
        source = container.source
        directory = _own_directory(source)
        is_whole = directory is not None and not has_entries_before(source, directory)
        return is_whole and container.options.is_document(source, container.name)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.zip.entries import read_zip

        return read_zip(container, container.source, _own_directory(container.source))


def _own_directory(source: Readable) -> Directory | None:
    """The last directory of a cut ZIP can be that of a document in it."""
    directory = find_directory(source)
    return None if directory and is_foreign(source, directory) else directory
