"""Parses a 7z header (7zFormat.txt in the LZMA SDK), keeping what it says of each entry packed until it is needed."""

import re
from array import array
from collections.abc import Iterator
from itertools import islice, repeat
from typing import NamedTuple

import msgspec

from identifiers.binary.readable import Damage

_END, HEADER, _ARCHIVE_PROPERTIES, _ADDITIONAL_STREAMS, _MAIN_STREAMS, _FILES = range(6)
_PACK_INFO, _UNPACK_INFO, _SUBSTREAMS, _SIZE, _CRC, _FOLDER, _UNPACK_SIZE, _STREAM_COUNT = range(6, 14)
_EMPTY_STREAM, _EMPTY_FILE, _ANTI, _NAME = range(14, 18)
_MODIFIED, _ATTRIBUTES, ENCODED_HEADER = 20, 21, 23
_HAS_UNIX_MODE = 0x8000
_MOST_CODERS = 64
# A few bytes of header can expand to any count, and each thing counted takes memory.
_MOST_ENTRIES, _MOST_BLOCKS, _MOST_UNSHARED_CODERS = 8_000_000, 2_000_000, 1_000_000
_UTF16_NAME = re.compile(rb"((?:[^\0].|\0[^\0]){0,32767}+)\0\0", re.DOTALL)
NO_CRC = -1


class Coder(NamedTuple):
    method: bytes
    properties: bytes


class Step(NamedTuple):
    coder: Coder
    output: int
    """Its number in the block."""
    inputs: "tuple[Step | int, ...]"
    """An earlier step, or the number of one of the block's packed streams."""

    def coders(self) -> Iterator[Coder]:
        yield self.coder
        for step in self.inputs:
            if isinstance(step, Step):
                yield from step.coders()


class Folder(msgspec.Struct, gc=False):
    """A solid block."""

    last_step: Step | None
    """None if the coders do not fit together."""
    packed_streams: int
    outputs: int
    main_output: int
    start: int = 0
    packed: tuple[int, ...] = ()
    """The sizes of its streams, which follow each other in the file."""
    sizes: tuple[int, ...] = ()
    crc: int = NO_CRC
    entries: int = 1


class File(NamedTuple):
    name: str
    has_data: bool
    modified: int | None
    """In units of 100 ns since 1601."""
    attributes: int
    """Those of Windows, and above them any Unix mode."""


class Parser:
    """Reads the parts of a header in their order. Raises Damage."""

    def __init__(self, data: bytes, data_at: int = 0) -> None:
        """`data_at` is the byte of the file from which the header counts."""
        self._data, self._at, self._data_at = data, 0, data_at
        self.folders: list[Folder] = []
        self.sizes, self.crcs = array("q"), array("q")
        """Of each entry that has data."""

    def take(self, size: int) -> bytes:
        self._at += size
        if self._at > len(self._data):
            raise Damage("the header is cut short")
        return self._data[self._at - size : self._at]

    def number(self) -> int:
        first = self.take(1)[0]
        if first < 0x80:
            return first
        more = 8 - (first ^ 0xFF).bit_length()
        value = int.from_bytes(self.take(more), "little") | (first & 0x7F >> more) << 8 * more
        if value >> 62:
            raise Damage("the header holds an impossible number")
        return value

    def _count(self, most: int, things: str) -> int:
        if (count := self.number()) > len(self._data):
            raise Damage(f"the header counts more {things} than it holds")
        if count > most:
            raise Damage(f"the header counts too many {things}")
        return count

    def _next_is(self, wanted: int) -> bool:
        found = self._data[self._at : self._at + 1] == bytes((wanted,))
        self._at += found
        return found

    def _expect(self, wanted: int) -> None:
        if not self._next_is(wanted):
            raise Damage("the header is not laid out as 7z requires")

    def optional_numbers(self, count: int, width: int, may_be_external: bool = False) -> Iterator[int | None]:
        defined = repeat(True, count) if self.take(1)[0] else _bits(self.take((count + 7) // 8))
        if may_be_external:
            self._expect(0)
        return (int.from_bytes(self.take(width), "little") if bit else None for bit in islice(defined, count))

    def _crcs(self, count: int) -> Iterator[int]:
        if not self._next_is(_CRC):
            return repeat(NO_CRC, count)
        return iter(array("q", (NO_CRC if crc is None else crc for crc in self.optional_numbers(count, 4))))

    def read_streams(self) -> None:
        at, packed = 0, array("q")
        if self._next_is(_PACK_INFO):
            at, count = self.number(), self._count(_MOST_ENTRIES, "streams")
            self._expect(_SIZE)
            packed = array("q", (self.number() for _ in range(count)))
            self._crcs(count)
            self._expect(_END)
        if self._next_is(_UNPACK_INFO):
            self._read_folders()
        remaining = iter(packed)
        for folder in self.folders:
            folder.start, folder.packed = self._data_at + at, tuple(islice(remaining, folder.packed_streams))
            at += sum(folder.packed)
        has_substreams = self._next_is(_SUBSTREAMS)
        self._read_substreams()
        if has_substreams:
            self._expect(_END)
        self._expect(_END)

    def _read_folders(self) -> None:
        self._expect(_FOLDER)
        count = self._count(_MOST_BLOCKS, "blocks")
        self._expect(0)
        chains: dict[Step | None, Step | None] = {}
        coders = 0
        for _ in range(count):
            self.folders.append(folder := self._folder())
            coders += folder.outputs * (folder.last_step not in chains)
            folder.last_step = chains.setdefault(folder.last_step, folder.last_step)  # a million folders share a few
            # Encrypted blocks share none, as each has an initialisation vector of its own.
            if coders > _MOST_UNSHARED_CODERS:
                raise Damage("the header counts too many sets of coders")
        self._expect(_UNPACK_SIZE)
        for folder in self.folders:
            folder.sizes = tuple(self.number() for _ in range(folder.outputs))
        for folder, crc in zip(self.folders, self._crcs(count), strict=True):
            folder.crc = crc
        self._expect(_END)

    def _folder(self) -> Folder:
        coders, inputs, outputs = [], 0, 0
        for _ in range(self._count(_MOST_CODERS, "coders")):
            flags = self.take(1)[0]
            method = self.take(flags & 0x0F)
            own_inputs = range(inputs, inputs := inputs + (self.number() if flags & 0x10 else 1))
            outputs += self.number() if flags & 0x10 else 1
            coders.append((Coder(method, self.take(self.number()) if flags & 0x20 else b""), own_inputs))
        if not 0 < outputs <= inputs <= _MOST_CODERS:
            raise Damage("a block has an impossible set of coders")
        feeds = {self.number(): self.number() for _ in range(outputs - 1)}
        unfed = [number for number in range(inputs) if number not in feeds]
        count = inputs - outputs + 1
        packed = [self.number() for _ in range(count)] if count > 1 else unfed
        main, *unused = sorted(set(range(outputs)).difference(feeds.values()))

        def step(output: int) -> Step:
            coder, own = coders[output]
            return Step(
                coder, output, tuple(step(feeds[each]) if each in feeds else packed.index(each) for each in own)
            )

        # With each output used once, no loop can be reached from the main one.
        is_tree = len(coders) == outputs and not unused and sorted(packed) == unfed
        return Folder(step(main) if is_tree else None, count, outputs, main)

    def _read_substreams(self) -> None:
        if self._next_is(_STREAM_COUNT):
            room = _MOST_ENTRIES
            for folder in self.folders:
                folder.entries = self._count(room, "entries")
                room -= folder.entries
        self._next_is(_SIZE)
        for folder in (folder for folder in self.folders if folder.entries):
            sizes = array("q", (self.number() for _ in range(folder.entries - 1)))
            if (last := folder.sizes[folder.main_output] - sum(sizes)) < 0:
                raise Damage("the entries are bigger than their block")
            self.sizes += sizes
            self.sizes.append(last)
        known = [folder.entries == 1 and folder.crc != NO_CRC for folder in self.folders]
        crcs = self._crcs(len(self.sizes) - sum(known))
        for folder, is_known in zip(self.folders, known, strict=True):
            self.crcs.extend((folder.crc,) if is_known else islice(crcs, folder.entries))

    def read_files(self) -> Iterator[File]:
        """Reads a whole header, after its first byte. Folders of the file system are left out."""
        if self._next_is(_ARCHIVE_PROPERTIES):
            self._properties()
        if self._next_is(_MAIN_STREAMS):
            self.read_streams()
        if self._next_is(_END):
            return iter(())
        self._expect(_FILES)
        return _files(self._count(_MOST_ENTRIES, "entries"), self._properties())

    def _properties(self) -> dict[int, bytes]:
        found = ((kind, self.take(self.number())) for kind in iter(self.number, _END))
        return {kind: value for kind, value in found if kind <= _ATTRIBUTES}


def _files(count: int, properties: dict[int, bytes]) -> Iterator[File]:
    no_data, is_file, is_deletion = (_bits(properties.get(kind, b"")) for kind in (_EMPTY_STREAM, _EMPTY_FILE, _ANTI))
    times, all_attributes = (
        Parser(properties[kind]).optional_numbers(count, width, True) if kind in properties else repeat(None)
        for kind, width in ((_MODIFIED, 8), (_ATTRIBUTES, 4))
    )
    names, at = properties.get(_NAME, b""), 1
    for modified in islice(times, count):
        match = _UTF16_NAME.match(names, at)
        name, at = (match[1].decode("utf-16-le", "surrogatepass"), match.end()) if match else ("", len(names))
        has_data, attributes = not next(no_data), next(all_attributes) or 0
        if has_data or next(is_file) > next(is_deletion):
            yield File(name, has_data, modified, attributes if attributes & _HAS_UNIX_MODE else attributes & 0xFFFF)


def _bits(data: bytes) -> Iterator[bool]:
    """Endless: false after the data."""
    for byte in data:
        yield from (bool(byte & 0x80 >> shift) for shift in range(8))
    yield from repeat(False)
