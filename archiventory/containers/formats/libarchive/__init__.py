"""The formats that libarchive reads. It is loaded only when one of them is met."""

from collections.abc import Iterator, Mapping

from archiventory.containers import Container, ContainerFormat, Member, Signature
from archiventory.containers.formats.libarchive import headers

_DOS_PROGRAM = b"MZ"


class _Libarchive(ContainerFormat):
    library = "libarchive"

    def prepare(self) -> Mapping[str, str]:
        return {"reader": "1"}

    def _is_named_and_signed(self, container: Container) -> bool:
        """For a first header that is cut or damaged, where the signature alone proves little."""
        return container.promised == self.name and super().starts(container)


class Cab(_Libarchive):
    """Microsoft's cabinets: single, in sets, or self-extracting."""

    signatures = (Signature(headers.CAB_MAGIC[:4]),)
    suffixes = (".cab",)
    types = ("application/vnd.ms-cab-compressed",)
    volume_suffix = r"[^/]*\.cab"
    priority = -1  # In a self-extracting archive of another format, a cabinet is just one of the files.

    def starts(self, container: Container) -> bool:
        head = container.head
        return head.startswith(headers.CAB_MAGIC) or (super().starts(container) and head[24:26] == b"\3\1")

    def is_appended(self, container: Container) -> bool:
        return container.head.startswith(_DOS_PROGRAM) and any(headers.cabinets_in(container.source))

    def is_document(self, container: Container) -> bool:
        from archiventory.containers.formats.libarchive.cab import is_read_with_earlier

        return is_read_with_earlier(container)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.libarchive.cab import read_cab

        for start in [0] if self.starts(container) else headers.cabinets_in(container.source):
            yield from read_cab(container, start)


class Lha(_Libarchive):
    """LHA and LZH, self-extracting too."""

    signatures = (Signature(b"-lh", 2), Signature(b"-lz", 2), Signature(b"-pm", 2))
    suffixes = (".lzh", ".lha")
    types = ("application/x-lzh-compressed", "application/x-lha")
    priority = -2  # Its header is the weakest evidence in a program.

    def starts(self, container: Container) -> bool:
        return headers.is_lha(container.head) or self._is_named_and_signed(container)

    def has_damaged_start(self, container: Container) -> bool:
        return container.promised == self.name and self._first_header(container) is not None

    def is_appended(self, container: Container) -> bool:
        return container.head.startswith(_DOS_PROGRAM) and self._first_header(container) is not None

    def _first_header(self, container: Container) -> int | None:
        return headers.next_lha_header(container.source, 0, headers.LHA_STUB_BYTES)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.libarchive.lha import read_lha

        is_program = container.head.startswith(_DOS_PROGRAM) and not self.starts(container)
        return read_lha(container, (self._first_header(container) or 0) if is_program else 0)


class Cpio(_Libarchive):
    """cpio: binary, odc, newc and crc."""

    signatures = tuple(map(Signature, headers.TEXT_CPIO + headers.BINARY_CPIO))
    suffixes = (".cpio",)
    types = ("application/x-cpio",)

    def starts(self, container: Container) -> bool:
        return headers.is_cpio(container.head) or self._is_named_and_signed(container)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.libarchive.cpio import read_cpio

        return read_cpio(container)


class Rpm(_Libarchive):
    """RPM packages: the files of the payload."""

    signatures = (Signature(b"\xed\xab\xee\xdb"),)
    types = ("application/x-rpm",)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.libarchive.cpio import read_rpm

        return read_rpm(container)


class Ar(_Libarchive):
    """ar, as GNU, BSD and Microsoft write it."""

    signatures = (Signature(b"!<arch>\n"),)
    types = ("application/x-archive",)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.libarchive.ar import read_ar

        return read_ar(container)


class Deb(_Libarchive):
    """Debian packages."""

    signatures = (Signature(b"!<arch>\ndebian-binary"),)
    suffixes = (".deb",)
    types = ("application/vnd.debian.binary-package", "application/x-debian-package")
    priority = 1  # It is an ar too.

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.libarchive.ar import read_deb

        return read_deb(container)


class Xar(_Libarchive):
    """xar, and so the flat packages of macOS."""

    signatures = (Signature(b"xar!\0"),)
    types = ("application/x-xar",)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.libarchive.entries import read_xar

        return read_xar(container)
