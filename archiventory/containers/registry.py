"""Finds the container formats, as tools are found, and tells which of them a file is."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from archiventory.containers.container import Container
from archiventory.containers.format import ContainerFormat, Signature
from archiventory.containers.streams.frames import COMPRESSIONS
from identifiers import Content, MissingRequirement, registry
from identifiers.binary.readable import Readable

CONTAINERS_GROUP = "archiventory.containers"
PROGRAMS = (b"MZ", b"\x7fELF", b"#!")
"""How the programs start that may carry an archive."""

UNREAD_TYPES = frozenset(
    f"application/{subtype}"
    for subtype in (
        *("vnd.rar", "x-rar", "x-rar-compressed", "x-iso9660-image", "x-apple-diskimage", "vnd.ms-cab-compressed"),
        *("x-cpio", "x-archive", "x-arj", "x-lha", "x-lzh-compressed", "x-stuffit", "x-stuffitx", "x-xar"),
        *("gzip", "x-gzip", "x-bzip", "x-bzip2", "x-xz", "x-lzma", "x-lzip", "x-lz4", "x-compress", "zstd"),
    )
)
"""Archives that no built-in format need recognise. One that stays shut is counted, since its files go unseen."""

_ENDING_BYTES = 1024
_LONGEST_SUFFIX = 24
_COMPRESSED_SUFFIXES = ("gz", "bz2", "xz", "zst", "zstd")


def installed() -> dict[str, str]:
    """Each installed format's name and import path."""
    if not (found := registry.installed(CONTAINERS_GROUP)):
        raise MissingRequirement("no container format is registered; install archiventory again with pip")
    return dict(sorted(found.items()))


def is_format(import_path: str) -> bool:
    found = registry.resolve(import_path)
    return isinstance(found, type) and issubclass(found, ContainerFormat)


def create(name: str, import_path: str, options: Mapping[str, Any]) -> ContainerFormat:
    """Import a format and check its options."""
    created: ContainerFormat = registry.instantiate(ContainerFormat, f"container {name}", import_path, options)
    created.name = name
    return created


def installed_formats() -> list[ContainerFormat]:
    """Their classes' attributes serve the views, so no options are needed."""
    return [create(name, import_path, {}) for name, import_path in installed().items()]


class Formats:
    """The formats of one scan."""

    def __init__(self, formats: Iterable[ContainerFormat]) -> None:
        self._formats = sorted(formats, key=lambda format: (-format.priority, format.name))
        self._named = {format.name: format for format in self._formats}
        self._by_suffix = {suffix: format for format in reversed(self._formats) for suffix in format.suffixes}
        suffixes = "|".join(map(re.escape, self._by_suffix)) or "(?!)"
        compressed = "|".join(_COMPRESSED_SUFFIXES)
        self._suffix = re.compile(rf"({suffixes})(?:\.(?:{compressed}))?(?:\.open)?\Z", re.IGNORECASE | re.ASCII)
        self._last_suffixes = {
            suffix.rpartition(".")[2] for suffix in (*self._by_suffix, *_COMPRESSED_SUFFIXES, "open")
        }
        self._by_offset = defaultdict[int, dict[bytes, set[str]]](dict)
        for format in self._formats:
            starts = (Signature(start) for compression in COMPRESSIONS for start in compression.starts)
            for magic, offset in (*format.signatures, *(starts if format.may_be_compressed else ())):
                self._by_offset[offset].setdefault(magic, set()).add(format.name)
        self._magic = [(tuple(magic), offset, max(map(len, magic))) for offset, magic in self._by_offset.items()]
        self._any_start = _pattern_of({**self._by_offset, 0: [*self._by_offset[0], *PROGRAMS]})
        self._first_bytes = tuple(
            magic for magic, names in self._by_offset[0].items() if any(self._named[name].only_holds for name in names)
        )
        rare_starts = b"|".join(format.rare_start for format in self._formats if format.rare_start)
        self._rare_start = re.compile(rare_starts or b"(?!)", re.DOTALL)
        self._endings = [ending for format in self._formats for ending in format.endings]

    def promised_by(self, name: str) -> str:
        if name.rpartition(".")[2].lower() not in self._last_suffixes:
            return ""
        match = self._suffix.search(name, len(name) - _LONGEST_SUFFIX)
        return self._by_suffix[match[1].lower()].name if match else ""

    def only_holds(self, name: str) -> bool:
        return name in self._named and self._named[name].only_holds

    def is_promised_in_vain(self, container: Container) -> bool:
        """Of an input that no format opens. A later volume of a set starts as its name promises."""
        format = self._named.get(container.promised)
        return format is not None and (format.only_holds or not (format.shares_suffixes or format.starts(container)))

    def is_plain_input(self, content: Content, name: str) -> bool:
        """Whether no format need see this small file."""
        return self.is_plain(content, name) and not self._is_rare(content.read(), name)

    def is_plain(self, content: Content, name: str) -> bool:
        """The quick test, which nearly every member passes."""
        data = content.data
        if data is None or self._any_start.match(data) or name.rpartition(".")[2].lower() in self._last_suffixes:
            return False
        for ending in self._endings:  # noqa: SIM110  A generator would cost more than the search.
            if data.find(ending, -_ENDING_BYTES) >= 0:
                return False
        return True

    def _is_rare(self, head: bytes, name: str) -> bool:
        """A later volume of a set has no signature, only a number."""
        return name[-1:].isdigit() or self._rare_start.match(head) is not None

    def may_end(self, content: Content) -> bool:
        data = content.data
        return data is None or data.startswith(PROGRAMS) or any(end in data[-_ENDING_BYTES:] for end in self._endings)

    def detect(self, container: Container, *, is_input: bool = False) -> ContainerFormat | None:
        """The format to open the file with. Its name counts only where its bytes say nothing."""
        container.promised = self.promised_by(container.name)
        likely = self._likely(container.source, from_end=False) | ({container.promised} - {""})
        # A crawl is read straight through, and a look at its end would cost a remote store two more requests.
        if not (is_input and any(self.only_holds(name) and self._named[name].starts(container) for name in likely)):
            likely |= self._likely(container.source, from_end=True)
        if not (likely or (is_input and self._is_rare(container.head, container.name))):
            return None
        asked = [format for format in self._formats if format.name in likely or format.only_holds]
        found = next((format for format in asked if format.starts(container)), None) or _despite_damage(
            container, asked
        )
        return None if found is None or found.is_document(container) else found

    def _likely(self, source: Readable, *, from_end: bool) -> set[str]:
        names: set[str] = set()
        size = source.size
        for magic, offset, length in self._magic:
            at = size + offset if from_end else offset
            if (offset < 0) == from_end and 0 <= at < size and (data := source.read(at, length)).startswith(magic):
                known = self._by_offset[offset]
                names.update(*[known[data[:end]] for end in range(1, length + 1) if data[:end] in known])
        return names

    def detect_appended(self, container: Container) -> ContainerFormat | None:
        """What closes a container is just one of the things that it holds."""
        is_program = container.head.startswith(PROGRAMS)
        for format in () if container.head.startswith(self._first_bytes) else self._formats:
            if (is_program or format.endings) and format.is_appended(container):
                return None if format.is_document(container) else format
        return None


def _pattern_of(by_offset: Mapping[int, Iterable[bytes]]) -> re.Pattern[bytes]:
    """One match costs a third of what a test at each offset does."""

    def at(offset: int, magics: Iterable[bytes]) -> bytes:
        if offset < 0:
            return b"|".join(b".*+(?<=%s.{%d})" % (re.escape(magic), -offset - len(magic)) for magic in magics)
        return b".{%d}(?:%s)" % (offset, b"|".join(map(re.escape, magics)))

    rests = defaultdict(list)
    for magic in by_offset[0]:
        rests[magic[:1]].append(re.escape(magic[1:]))
    first = (b"%s(?:%s)" % (re.escape(byte), b"|".join(rest)) for byte, rest in rests.items())
    later = (at(offset, magics) for offset, magics in by_offset.items() if offset)
    return re.compile(b"|".join((*first, *later)), re.DOTALL)


def _despite_damage(container: Container, asked: Sequence[ContainerFormat]) -> ContainerFormat | None:
    promised = [format for format in asked if format.name == container.promised]
    for format in dict.fromkeys([*promised, *asked]):
        if format.has_damaged_start(container):
            return format
    return next((format for format in promised if format.may_be_compressed and container.unpacked_head[1]), None)
