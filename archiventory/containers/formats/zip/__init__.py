"""ZIP files, on top of `identifiers.binary`, with recovery from damage."""

from collections.abc import Iterator, Mapping

from archiventory.containers import Container, ContainerFormat, Member, Signature
from archiventory.containers.formats.zip import split
from archiventory.containers.formats.zip.documents import is_encrypted_document
from archiventory.containers.formats.zip.salvage import has_entries_before, is_foreign, next_entry
from archiventory.containers.formats.zip.volumes import Volumes, chopped, first_piece
from archiventory.containers.registry import PROGRAMS
from archiventory.containers.streams.cursor import SEARCHED_BYTES
from identifiers.binary.readable import Readable
from identifiers.binary.zip_directory import END_SIGNATURE, LOCAL_SIGNATURE, TAIL_BYTES, Directory, find_directory

_STARTS = (LOCAL_SIGNATURE, END_SIGNATURE, b"PK\7\x08PK\3\4", b"PK00PK\3\4")


class Zip(ContainerFormat):
    """ZIP and WACZ. A ZIP that is a document, such as a DOCX, stays shut."""

    signatures = tuple(map(Signature, _STARTS))
    suffixes = (".zip", ".zipx", ".zip.001", ".wacz")
    types = ("application/zip", "application/x-wacz")
    only_holds = True
    volume_suffix = r"\.zipx?(?:\.\d{3,5})?|\.zx?\d{2,5}"
    endings = (END_SIGNATURE,)

    def prepare(self) -> Mapping[str, str]:
        return {"reader": "4"}

    def starts(self, container: Container) -> bool:
        return container.head.startswith(_STARTS) or self._is_known_by_name(container)

    def has_damaged_start(self, container: Container) -> bool:
        source = container.source
        return container.promised == self.name and bool(
            find_directory(source) or split.ended_by(container, None) or next_entry(source, 0, SEARCHED_BYTES)
        )

    def is_appended(self, container: Container) -> bool:
        source = container.source
        if not (directory := find_directory(source)) or not directory.count:
            return False
        from archiventory.containers.formats.zip.holders import holds_files

        is_program = container.head.startswith(PROGRAMS)
        if holds_files(container, is_program) or _goes_on_from_another(container):
            return False
        # A signed program has its certificates last.
        return is_program or not source.read(directory.zip_end, TAIL_BYTES).strip(b"\0\r\n\x1a ")

    def is_document(self, container: Container) -> bool:
        if first := first_piece(container.name, self.suffixes):
            return container.neighbour(first) is not None
        if last := split.last_name(container):
            return split.has_leader(container, last)
        source = container.source
        directory = _own_directory(source)
        if directory is None or has_entries_before(source, directory):
            return False
        is_document = container.options.is_document(source, container.name) or is_encrypted_document(source, directory)
        return is_document and not split.earlier_volumes(source)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.zip.entries import read_zip

        source, directory = self._whole(container)
        if isinstance(source, Volumes):
            source.note_gaps(container)
        return read_zip(container, source, directory)

    def _is_known_by_name(self, container: Container) -> bool:
        """Most volumes of a set start anywhere in its data."""
        return bool(first_piece(container.name, self.suffixes) or split.last_name(container))

    def _whole(self, container: Container) -> tuple[Readable, Directory | None]:
        """The file, or the set of volumes that it stands for."""
        source = container.source
        directory = _own_directory(source)
        if not directory or directory.shift:  # A whole ZIP is one under any name.
            if first := first_piece(container.name, self.suffixes):
                return Volumes([(first, None), (container.name, source)], 1), None
            if last := split.last_name(container):
                return split.without_last(container, last), None
            if pieces := chopped(container):
                return pieces, _own_directory(pieces)
        if volumes := split.ended_by(container, directory):
            found = find_directory(volumes) if split.earlier_volumes(source) else None
            return volumes, found and split.SplitDirectory(volumes, found)
        return source, directory


def _goes_on_from_another(container: Container) -> bool:
    """Whether it is a later piece of anything that was chopped up."""
    first = first_piece(container.name, ("",))
    return bool(first and container.neighbour(first))


def _own_directory(source: Readable) -> Directory | None:
    """The last directory of a cut ZIP can be that of a document in it."""
    directory = find_directory(source)
    return None if directory and is_foreign(source, directory) else directory
