"""The members of a 7z file."""

import struct
from collections.abc import Iterable, Iterator

from isal.isal_zlib import crc32

from archiventory.containers.container import Container
from archiventory.containers.formats.sevenzip.coders import DATA_OFFSET, Block
from archiventory.containers.formats.sevenzip.header import ENCODED_HEADER, HEADER, NO_CRC, Parser
from archiventory.containers.formats.zip.attributes import UNUSUAL, deserves_row
from archiventory.containers.formats.zip.dates import windows_date
from archiventory.containers.limits import TooBig
from archiventory.containers.member import Member, error
from identifiers.binary.readable import Cut, Damage, Readable, chunks_of

_START = struct.Struct("<12xQQI")
_LONGEST_HEADER = 256 << 20


def read_7z(container: Container, source: Readable) -> Iterator[Member]:
    at = 0
    try:
        if source.size < DATA_OFFSET:
            raise Cut("the file is cut short")
        offset, size, crc = _START.unpack(source.read(0, DATA_OFFSET))
        at = min(DATA_OFFSET + offset, source.size)
        if not size and source.size == DATA_OFFSET:
            return
        if not size or at + size > source.size:
            raise Cut("the file ends before its header")
        yield from _members(container, source, _header(source, _whole(chunks_of(source, at, at + size), size, crc)))
    except Damage as damage:
        container.note(error(at, f"the 7z file's entries cannot be listed: {damage}"))


def _header(source: Readable, data: bytes) -> Parser:
    parser = Parser(data)
    kind = parser.number()
    if kind == ENCODED_HEADER:
        parser.read_streams()
        if len(parser.sizes) == len(parser.folders) == 1:
            size = parser.sizes[0]
            parser = Parser(_whole(Block(parser.folders[0], source).read(0, size), size, parser.crcs[0]))
            kind = parser.number()
    if kind != HEADER:
        raise Damage("the header is of an unknown kind")
    return parser


def _whole(chunks: Iterable[bytes], size: int, crc: int) -> bytes:
    if size > _LONGEST_HEADER:
        raise TooBig(f"the header is over {_LONGEST_HEADER} bytes")
    return b"".join(_checked(chunks, crc, "the header"))


def _checked(chunks: Iterable[bytes], wanted: int, what: str) -> Iterator[bytes]:
    crc = 0
    for chunk in chunks:
        crc = crc32(chunk, crc)
        yield chunk
    if wanted not in (crc, NO_CRC):
        raise Damage(f"{what} fails its CRC check")


def _members(container: Container, source: Readable, header: Parser) -> Iterator[Member]:
    files = header.read_files()
    streams = _streams(container, header)
    for file in files:
        stream = next(streams, None) if file.has_data else (0, (), 0)
        if stream is None:
            raise Damage("the header lists more entries than it has data for")
        size, chunks, where = stream
        date = windows_date(file.modified)
        member = container.entry(file.name or "-", size, chunks, {"date": date} if date else {}, where)
        if not file.attributes & UNUSUAL or deserves_row(member, file.attributes):
            yield member


def _streams(container: Container, header: Parser) -> Iterator[tuple[int, Iterable[bytes], int]]:
    """Each entry's size, its bytes, and the offset of its block."""
    described = zip(header.sizes, header.crcs, strict=True)
    for folder in header.folders:
        block, at = Block(folder, container.source, container.allowance.count_unpacked), 0
        for _, (size, crc) in zip(range(folder.entries), described, strict=False):
            yield size, _checked(block.read(at, size), crc, "the entry"), DATA_OFFSET + folder.start
            at += size
