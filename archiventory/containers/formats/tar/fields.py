"""The values in tar headers: numbers, pax records, and the maps of GNU's sparse files."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from archiventory.containers.container import Container
from archiventory.containers.formats.tar.blocks import BLOCK
from archiventory.containers.streams.cursor import Cursor
from identifiers.binary.content import CHUNK_BYTES
from identifiers.binary.readable import Cut, Damage

_OCTAL = re.compile(rb" *([0-7]*) *(?:\0|\Z)")
_DECIMAL = re.compile(rb"(\d{1,20})(?:\.\d*)?\Z")
_PAX_RECORD = re.compile(rb"(\d{1,9}) ([^=\n]{1,256})=")
_SPARSE_MAP = b"GNU.sparse.map"


def number(field: bytes, is_decimal: bool = False) -> int:
    if field.startswith(b"\x80") and not is_decimal:  # GNU's base 256
        return int.from_bytes(field[1:])
    match = (_DECIMAL if is_decimal else _OCTAL).match(field)
    if not match:
        raise Damage("a header holds an invalid number")
    return int(match[1] or b"0", 10 if is_decimal else 8)


def seconds(field: bytes, is_decimal: bool) -> int:
    """A time, which unlike any other number may be negative. A fraction is rounded down."""
    if field.startswith(b"\xff") and not is_decimal:
        return int.from_bytes(field, signed=True)
    if not field.lstrip().startswith(b"-"):
        return number(field, is_decimal)
    return -number(field.lstrip()[1:], is_decimal) - bool(field.partition(b".")[2].strip(b"0"))


def pax_fields(data: bytes) -> dict[bytes, bytes]:
    fields, regions, at = {}, [], 0
    while (record := _PAX_RECORD.match(data, at)) and (at := at + int(record[1])) > record.end():
        key, value = record[2], data[record.end() : at - 1]
        if key in (b"GNU.sparse.offset", b"GNU.sparse.numbytes"):
            regions.append(value)
        elif value:
            fields[key] = value
    return fields | {_SPARSE_MAP: b",".join(regions)} if regions else fields


class Sparse(NamedTuple):
    size: int
    regions: list[int]
    """The offset and the size of each part that is stored."""
    bytes_in_data: int = 0
    """How much of the entry's data this map took."""


def sparse_map(header: bytes, fields: dict[bytes, bytes], cursor: Cursor, container: Container) -> Sparse | None:
    """Reads any part of the map that follows the header."""
    start = cursor.position

    def next_block() -> bytes:
        if cursor.position - start >= container.limits.header_bytes:
            raise container.header_too_big()
        if len(block := cursor.read(BLOCK)) < BLOCK:
            raise Cut("a sparse file's map is cut short")
        return block

    if header[156:157] == b"S":
        table, goes_on = bytearray(header[386:482]), header[482]
        while goes_on:
            block = next_block()
            table += block[:504]
            goes_on = block[504]
        regions = [number(bytes(table[at : at + 12])) for at in range(0, len(table), 12) if table[at]]
        return Sparse(number(header[483:495]), regions)
    size = fields.get(b"GNU.sparse.realsize") or fields.get(b"GNU.sparse.size")
    if not size:
        return None
    if _SPARSE_MAP in fields:
        return Sparse(number(size, True), [number(value, True) for value in fields[_SPARSE_MAP].split(b",")])
    blocks = [next_block()]
    count, lines = 2 * number(blocks[0].partition(b"\n")[0], True), blocks[0].count(b"\n")
    while lines <= count:
        blocks.append(next_block())
        lines += blocks[-1].count(b"\n")
    regions = [number(line, True) for line in b"".join(blocks).split(b"\n")[1 : count + 1]]
    return Sparse(number(size, True), regions, cursor.position - start)


def filled_out(sparse: Sparse, cursor: Cursor, end: int) -> Iterator[bytes]:
    """The whole file, holes included."""
    at = 0
    for offset, size in [*zip(sparse.regions[::2], sparse.regions[1::2], strict=False), (sparse.size, 0)]:
        goal = cursor.position + size
        if not at <= offset <= sparse.size - size or goal > end:
            raise Damage("the sparse file's map is wrong")
        for hole in range(at, offset, CHUNK_BYTES):
            yield bytes(min(CHUNK_BYTES, offset - hole))
        yield from cursor.chunks(size)
        if cursor.position < goal:
            raise Cut("the entry is cut short")
        at = offset + size
