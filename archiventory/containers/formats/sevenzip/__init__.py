"""7z files, read as a stream: one entry after another out of each solid block."""

from collections.abc import Iterator, Mapping

from archiventory.containers import Container, ContainerFormat, Member, Signature

_SIGNATURE = b"7z\xbc\xaf\x27\x1c"


class SevenZip(ContainerFormat):
    """7-Zip's own format."""

    signatures = (Signature(_SIGNATURE),)
    suffixes = (".7z",)
    types = ("application/x-7z-compressed",)
    only_holds = True

    def prepare(self) -> Mapping[str, str]:
        return {"reader": "3"}

    def starts(self, container: Container) -> bool:
        return container.head.startswith(_SIGNATURE)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.sevenzip.entries import read_7z

        return read_7z(container, container.source)
