"""The medium in an Expert Witness image, read by libewf."""

import bz2
import zlib
from collections.abc import Iterator
from contextlib import suppress
from string import ascii_uppercase

from archiventory.containers import Container, Cut, Damage, Member
from archiventory.containers.formats.disk.media import Blocks, FileObject, Library, Window
from archiventory.containers.formats.disk.signs import EWF, EWF2
from archiventory.containers.formats.disk.volumes import read_medium
from identifiers.binary.readable import Readable

_FIRST_SECTION, _SECTION_BYTES = 13, 76
_LAST_SECTION_2, _ENDINGS_2 = 64, {b"\x0d\0\0\0": b"next", b"\x0f\0\0\0": b"done"}
_MOST_SEGMENTS = 99 + 22 * 26 * 26
_BIGGEST_CHUNK = 128 << 20


def segment_name(name: str, number: int) -> str:
    """From the first one's name: E01 to E99, then EAA to EZZ, FAA and so on."""
    if number < 100:
        return f"{name[:-2]}{number:02}"
    first, rest = divmod(number - 100, 26 * 26)
    letters = ascii_uppercase[rest // 26] + ascii_uppercase[rest % 26]
    lead = name.rpartition(".")[2][:1] or "E"
    return name[:-3] + chr(ord(name[-3:][0]) + first) + (letters.lower() if lead.islower() else letters)


def _number(segment: Readable) -> int:
    head = segment.read(0, 16)
    return int.from_bytes(head[9:11] if head.startswith(EWF) else head[12:] if head.startswith(EWF2) else b"", "little")


def _first_name(container: Container) -> str:
    name, letters_on = container.name.rjust(3, "_"), max(0, _number(container.source) - 100) // (26 * 26)
    return f"{name[:-3]}{chr(max(33, ord(name[-3]) - letters_on))}01"


def follows_first_segment(container: Container) -> bool:
    first = container.neighbour(_first_name(container)) if _number(container.source) > 1 else None
    return first is not None and _number(first) == 1


def read_ewf(container: Container) -> Iterator[Member]:
    if _number(container.source) > 1:
        raise container.missing_volume(_first_name(container))
    yield from read_medium(container, _Medium(container, list(_segments(container))).blocks)


def _segments(container: Container) -> Iterator[Readable]:
    segment: Readable | None = container.source
    name = container.name
    for number in range(2, _MOST_SEGMENTS):
        assert segment
        ending, size = _ending(segment)
        container.allowance.watch.pulse()
        yield Window(segment, 0, size)
        if ending != b"next":
            if ending != b"done":
                container.note(("error", f"the segment {name} is cut short or damaged"))
            return
        segment = container.neighbour(name := segment_name(container.name, number))
        if segment is None or _number(segment) != number:
            container.note(("error", str(container.missing_volume(name))))
            return


def _ending(segment: Readable) -> tuple[bytes, int]:
    """The kind of its last section, and where the whole sections end. The library refuses half of one."""
    if segment.read(0, len(EWF2)) == EWF2:
        return _ENDINGS_2.get(segment.read(max(0, segment.size - _LAST_SECTION_2), 4), b""), segment.size
    at = _FIRST_SECTION
    while len(section := segment.read(at, _SECTION_BYTES)) == _SECTION_BYTES:
        if zlib.adler32(section[:72]) != int.from_bytes(section[72:], "little"):
            break
        if (kind := section[:16].rstrip(b"\0")) in (b"next", b"done"):
            return kind, at + _SECTION_BYTES
        if not at < (following := int.from_bytes(section[16:24], "little")) <= segment.size:
            break
        at = following
    return b"", at


class _Medium:
    """The library gives zeros for a chunk that fails its checksum. So zeros count only if what it read says so too."""

    def __init__(self, container: Container, segments: list[Readable]) -> None:
        import pyewf

        self._count, self._library, self._handle = container.allowance.count_unpacked, Library(), pyewf.handle()
        self._last_read, self._last_blank, self._bad = [b""], b"", set[int]()
        self._files = [FileObject(self._library, _Watched(segment, self._last_read)) for segment in segments]
        self._library.call(self._handle.open_file_objects, self._files)
        size, self._chunk = map(self._library.call, (self._handle.get_media_size, self._handle.get_chunk_size))
        if not 0 < self._chunk <= _BIGGEST_CHUNK:
            raise Cut("the image does not describe its medium")
        self.blocks = Blocks(size, self._chunk, self._load)

    def _load(self, at: int) -> bytes:
        wanted, data = min(self._chunk, self.blocks.size - at), b""
        if at not in self._bad:
            self._last_read[0] = b""
            self._count(wanted)
            try:
                data = self._library.call(self._handle.read_buffer_at_offset, wanted, at)
            except Damage:
                raise Cut("a chunk of the image is missing") from None
        if len(data) < wanted or (data == bytes(wanted) and not self._is_blank(self._last_read[0], wanted)):
            self._bad.add(at)  # The library would give its zeros again, without reading.
            raise Damage("a chunk of the image fails its checksum")
        return data

    def _is_blank(self, packed: bytes, size: int) -> bool:
        if not packed or packed == self._last_blank:
            return True
        zeros = bytes(size)
        is_blank = packed.startswith(zeros) and packed[size : size + 4] in (
            b"",
            zlib.adler32(zeros).to_bytes(4, "little"),
        )
        with suppress(zlib.error, OSError):
            decoder = bz2.BZ2Decompressor() if packed.startswith(b"BZh") else zlib.decompressobj()
            is_blank = is_blank or (decoder.decompress(packed, self._chunk + 1).startswith(zeros) and decoder.eof)
        self._last_blank = packed if is_blank else self._last_blank
        return is_blank


class _Watched:
    def __init__(self, segment: Readable, last_read: list[bytes]) -> None:
        self._segment, self._last_read, self.size = segment, last_read, segment.size

    def read(self, offset: int, length: int) -> bytes:
        data = self._last_read[0] = self._segment.read(offset, length)
        return data
