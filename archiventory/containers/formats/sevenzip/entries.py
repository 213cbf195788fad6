"""The members of a 7z file."""

import struct
from collections.abc import Iterable, Iterator

from archiventory.containers.container import Container
from archiventory.containers.formats.sevenzip import DATA_OFFSET
from archiventory.containers.formats.sevenzip.blocks import Blocks, with_crc_check
from archiventory.containers.formats.sevenzip.header import ENCODED_HEADER, HEADER, Parser
from archiventory.containers.formats.zip.attributes import UNUSUAL, deserves_row
from archiventory.containers.formats.zip.dates import windows_date
from archiventory.containers.formats.zip.volumes import Volumes, chopped
from archiventory.containers.limits import TooBig
from archiventory.containers.member import Member, error, warning
from identifiers.binary.readable import Cut, Damage, Encrypted, chunks_of

_START = struct.Struct("<12xQQI")
_LONGEST_HEADER = 256 << 20
_LONGEST_CERTIFICATES = 128 << 10
_TRIED_ENTRIES = 16


def read_7z(container: Container, start: int) -> Iterator[Member]:
    source, at, data_at = container.source, start, start + DATA_OFFSET
    try:
        if source.size < data_at:
            raise Cut("the file is cut short")
        offset, size, crc = _START.unpack(source.read(start, DATA_OFFSET))
        if data_at + offset + size > source.size and (pieces := chopped(container)):
            pieces.note_gaps(container)
            source = pieces
        at = min(data_at + offset, source.size)
        if not size and source.size == data_at:
            return
        if not size or at + size > source.size:
            if isinstance(source, Volumes):
                source.note_early_end(container)
            raise Cut("the file ends before its header")
        if start and (rest := source.size - at - size) > _LONGEST_CERTIFICATES:
            container.note(warning(at + size, f"{rest} bytes after the program's 7z are not read"))
        blocks = Blocks(container, source)
        header = _header(blocks, _whole(chunks_of(source, at, at + size), size, crc), data_at)
        yield from _members(container, blocks, header)
    except Damage as damage:
        container.allowance.is_locked |= isinstance(damage, Encrypted)
        container.note(error(at, f"the 7z file's entries cannot be listed: {damage}"))


def _header(blocks: Blocks, data: bytes, data_at: int) -> Parser:
    parser = Parser(data, data_at)
    kind = parser.number()
    if kind == ENCODED_HEADER:
        parser.read_streams()
        if len(parser.sizes) == len(parser.folders) == 1:
            size, crc = parser.sizes[0], parser.crcs[0]
            block = blocks.open(parser.folders[0], [(size, crc)], is_header=True)
            parser = Parser(_whole(block.read(0, size), size, crc), data_at)
            kind = parser.number()
    if kind != HEADER:
        raise Damage("the header is of an unknown kind")
    return parser


def _whole(chunks: Iterable[bytes], size: int, crc: int) -> bytes:
    if size > _LONGEST_HEADER:
        raise TooBig(f"the header is over {_LONGEST_HEADER} bytes")
    return b"".join(with_crc_check(chunks, crc, "the header"))


def _members(container: Container, blocks: Blocks, header: Parser) -> Iterator[Member]:
    files = header.read_files()
    streams = _streams(blocks, header)
    for file in files:
        stream = next(streams, None) if file.has_data else (0, (), 0)
        if stream is None:
            raise Damage("the header lists more entries than it has data for")
        size, chunks, where = stream
        date = windows_date(file.modified)
        member = container.entry(file.name or "-", size, chunks, {"date": date} if date else {}, where)
        if not file.attributes & UNUSUAL or deserves_row(member, file.attributes):
            yield member


def _streams(blocks: Blocks, header: Parser) -> Iterator[tuple[int, Iterable[bytes], int]]:
    """Each entry's size, its bytes, and the offset of its block."""
    first, sizes, crcs = 0, header.sizes, header.crcs
    for folder in header.folders:
        numbers = range(first, first + folder.entries)
        block, at = blocks.open(folder, ((sizes[each], crcs[each]) for each in numbers[:_TRIED_ENTRIES])), 0
        for number in numbers:
            yield sizes[number], with_crc_check(block.read(at, sizes[number]), crcs[number], "the entry"), folder.start
            at += sizes[number]
        first += folder.entries
