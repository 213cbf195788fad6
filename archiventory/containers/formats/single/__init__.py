"""Single compressed files. Each has one member, which may be a container in its turn."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

from archiventory.containers import Container, ContainerFormat, Member, Signature
from archiventory.containers.formats.single import codecs
from archiventory.containers.formats.single.codecs import Codec
from archiventory.containers.member import utc_date

_READ_DIRECTLY = ("tar", "warc", "arc")
_ENDINGS = {
    **dict.fromkeys(("gz", "gzip", "z", "bz", "bz2", "bzip2", "xz", "lzma", "zst", "zstd", "lz4", "lz"), ""),
    **dict.fromkeys(("tgz", "taz", "tz", "tbz", "tbz2", "tb2", "txz", "tlz", "tzst", "tlz4"), ".tar"),
    "svgz": ".svg",
    "emz": ".emf",
    "wmz": ".wmf",
    "cpgz": ".cpio",
}
"""What each suffix becomes once the file is unpacked."""
_GZIP_HEADER_BYTES = 10
_HAS_EXTRA, _HAS_NAME = 4, 8
_LONGEST_NAME = 4096


def _signatures(*magics: bytes) -> tuple[Signature, ...]:
    return tuple(map(Signature, magics))


class _Compressed(ContainerFormat):
    priority = -1  # A tar or a crawl is read straight from its compression.
    codec: ClassVar[Codec]

    def prepare(self) -> Mapping[str, str]:
        return {"reader": "1"}

    def starts(self, container: Container) -> bool:
        """What may be a tar or a crawl with a damaged start waits until those formats have been asked."""
        may_be_other = container.compression and (container.promised in _READ_DIRECTLY or container.unpacked_head[1])
        return not may_be_other and self._is_mine(container)

    def has_damaged_start(self, container: Container) -> bool:
        is_other = container.promised in _READ_DIRECTLY and container.compression and container.unpacked_head[1]
        return not is_other and self._is_mine(container)

    def _is_mine(self, container: Container) -> bool:
        is_named = _without_suffix(container.name) is not None
        return self.codec.starts(container.head) or (is_named and container.head.startswith(self.codec.magic))

    def _stored(self, container: Container) -> tuple[str, dict[str, str]]:
        """The name and the facts that the file itself gives."""
        return "", {}

    def members(self, container: Container) -> Iterator[Member]:
        stored_name, facts = self._stored(container)
        name = container.name.rpartition("/")[2]
        key = _without_suffix(name) or stored_name or name or "data"
        yield container.entry(key, 0, codecs.unpack(container, self.codec), facts)


def _without_suffix(name: str) -> str | None:
    stem, _, suffix = name.rpartition(".")
    return stem + _ENDINGS[suffix.lower()] if stem and suffix.lower() in _ENDINGS else None


class Gzip(_Compressed):
    """A file compressed by gzip."""

    library = "ISA-L"
    codec = codecs.GZIP
    signatures = _signatures(codec.magic)
    types = ("application/gzip", "application/x-gzip")

    def _stored(self, container: Container) -> tuple[str, dict[str, str]]:
        head = container.head
        if len(head) < _GZIP_HEADER_BYTES:
            return "", {}
        at = _GZIP_HEADER_BYTES + (2 + int.from_bytes(head[10:12], "little") if head[3] & _HAS_EXTRA else 0)
        name, end, _ = (container.source.read(at, _LONGEST_NAME) if head[3] & _HAS_NAME else b"").partition(b"\0")
        seconds = int.from_bytes(head[4:8], "little")
        last_step = name.decode(errors="surrogateescape").rpartition("/")[2]
        return last_step if end else "", {"date": utc_date(seconds)} if seconds else {}


class Bzip2(_Compressed):
    """A file compressed by bzip2."""

    library = "libbz2"
    codec = codecs.BZIP2
    signatures = _signatures(codec.magic)
    types = ("application/x-bzip2",)


class Xz(_Compressed):
    """A file compressed by xz."""

    library = "liblzma"
    codec = codecs.XZ
    signatures = _signatures(codec.magic)
    types = ("application/x-xz",)


class Lzma(_Compressed):
    """A file compressed by lzma, the forerunner of xz."""

    library = "liblzma"
    codec = codecs.LZMA
    signatures = _signatures(codec.magic)
    suffixes = (".lzma", ".tlz")  # Only the usual settings give the signature.
    types = ("application/x-lzma",)


class Lz4(_Compressed):
    """A file compressed by lz4, in frames or the legacy form."""

    library = "liblz4"
    codec = codecs.LZ4
    signatures = _signatures(codec.magic, codecs.LEGACY_LZ4, *codecs.SKIPPABLE)
    types = ("application/x-lz4",)

    def _is_mine(self, container: Container) -> bool:
        return self.codec.starts(codecs.first_frame(container.source))


class Zstd(_Compressed):
    """A file compressed by zstd."""

    library = "libzstd"
    codec = codecs.ZSTD
    signatures = _signatures(codec.magic, *codecs.SKIPPABLE)
    types = ("application/zstd",)

    def _is_mine(self, container: Container) -> bool:
        if container.head.startswith(codecs.SKIPPABLE):
            return not codecs.LZ4.starts(codecs.first_frame(container.source))
        return self.codec.starts(container.head)


class Lzip(_Compressed):
    """A file compressed by lzip."""

    library = "liblzma"
    codec = codecs.LZIP
    signatures = _signatures(codec.magic)
    types = ("application/x-lzip",)


class Compress(_Compressed):
    """A .Z file, made by Unix's compress."""

    library = "ncompress"
    codec = codecs.COMPRESS
    signatures = _signatures(codec.magic)
    types = ("application/x-compress",)
