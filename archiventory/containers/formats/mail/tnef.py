"""The attachments in TNEF ([MS-OXTNEF]): a row of attributes, each with a length and a checksum.

No library is used. tnefparse strips the zeros from the end of an attachment, and POI ignores the checksums; both
give up the whole file at the first damage, or say nothing of it.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from archiventory.containers.container import Container
from archiventory.containers.formats.mail.outlook import DATA, TEXT, UNICODE, Attachment, Properties, attachment_member
from archiventory.containers.member import Member, error
from identifiers.binary.readable import Cut, Damage, Readable, chunks_of

_ATTRIBUTE = struct.Struct("<BH2xI")
_FIRST_ATTRIBUTE, _CHECKSUM_BYTES = 6, 2
_MESSAGE_LEVEL, _ATTACHMENT_LEVEL = 1, 2
_BYTES, _TITLE, _NEW_ATTACHMENT, _PROPERTIES, _CODE_PAGE = 0x800F, 0x8010, 0x9002, 0x9005, 0x9007
_SHORT_NAME = 0x3704
_OBJECT, _MULTIPLE, _FIRST_NAMED, _GUID_BYTES = 0xD, 0x1000, 0x8000, 16
_FIXED_BYTES = {1: 4, 2: 4, 3: 4, 4: 4, 5: 8, 6: 8, 7: 8, 0xA: 4, 0xB: 4, 0x14: 8, 0x40: 8, 0x48: 16}
_VARIABLE = (_OBJECT, TEXT, UNICODE, 0x102)
_LONGEST_PROPERTY = 1 << 16


class _Value(NamedTuple):
    kind: int
    start: int
    size: int
    damage: Damage | None
    """Of the attribute that it lies in."""


def read_tnef(container: Container) -> Iterator[Member]:
    source, code_page, count = container.source, 0, 0
    values: dict[int, _Value] = {}
    seen: set[int] = set()
    try:
        for level, number, value in _attributes(container):
            if number == _CODE_PAGE:
                code_page = int.from_bytes(source.read(value.start, 4), "little")
            if level != _ATTACHMENT_LEVEL:
                continue
            # An attribute's number has no checksum, so the one that parts two attachments may be lost.
            if seen and (number == _NEW_ATTACHMENT or (number in seen and number in (_BYTES, _TITLE, _PROPERTIES))):
                yield _member(container, values, code_page, count := count + 1)
                values, seen = {}, set()
            seen.add(number)
            _take(container, values, number, value)
    except Damage as damage:
        container.note(("error", f"attachments may be missing: {damage}"))
    if seen:
        yield _member(container, values, code_page, count + 1)


def _attributes(container: Container) -> Iterator[tuple[int, int, _Value]]:
    source, at = container.source, _FIRST_ATTRIBUTE
    while (header := source.read(at, _ATTRIBUTE.size)).strip(b"\r\n\0") or source.size - at > _ATTRIBUTE.size:
        if len(header) < _ATTRIBUTE.size:
            raise Cut("the file is cut short")
        level, number, size = _ATTRIBUTE.unpack(header)
        if level not in (_MESSAGE_LEVEL, _ATTACHMENT_LEVEL):
            if not any(chunk.strip(b"\r\n\0") for chunk in chunks_of(source, at, source.size)):
                return
            raise Damage(f"an attribute is damaged, at byte {at}")
        start, damage = at + _ATTRIBUTE.size, None
        if (at := start + size + _CHECKSUM_BYTES) > source.size:
            yield level, number, _Value(TEXT, start, size, Cut("the attachment is cut short"))
            raise Cut("the file is cut short")
        container.allowance.watch.pulse()
        total = sum(map(sum, chunks_of(source, start, start + size)))
        # Some writers get the checksums of the message's own attributes wrong, which costs no member.
        if level == _ATTACHMENT_LEVEL and total & 0xFFFF != int.from_bytes(source.read(start + size, 2), "little"):
            damage = Damage("the attachment fails its checksum")
        yield (
            _ATTACHMENT_LEVEL if number in (_BYTES, _NEW_ATTACHMENT) else level,
            number,
            _Value(TEXT, start, size, damage),
        )
    if at == _FIRST_ATTRIBUTE:
        raise Cut("the file is cut short")


def _take(container: Container, values: dict[int, _Value], number: int, attribute: _Value) -> None:
    if number == _BYTES:
        values[DATA] = attribute
    elif attribute.damage and not isinstance(attribute.damage, Cut):
        container.note(error(attribute.start, "an attribute of an attachment fails its checksum"))
    if number == _TITLE:
        values[_SHORT_NAME] = attribute
    elif number == _PROPERTIES:
        try:
            for each, value in _properties(container.source, attribute):
                if value.size or each not in values:
                    values[each] = value
        except Damage as damage:
            container.note(error(attribute.start, damage))


def _properties(source: Readable, attribute: _Value) -> Iterator[tuple[int, _Value]]:
    at, end = attribute.start, min(attribute.start + attribute.size, source.size)

    def number() -> int:
        nonlocal at
        if (at := at + 4) > end:
            raise Damage("the properties of an attachment are cut short")
        return int.from_bytes(source.read(at - 4, 4), "little")

    for _ in range(number()):
        name, tag = divmod(number(), 1 << 16)
        if name >= _FIRST_NAMED:
            at += _GUID_BYTES
            is_text, length = number(), number()
            at += length + -length % 4 if is_text else 0
        kind = tag & ~_MULTIPLE
        if kind not in _VARIABLE and kind not in _FIXED_BYTES:
            raise Damage("a property of an attachment is of an unknown type")
        count = number() if tag & _MULTIPLE or kind in _VARIABLE else 1
        for _ in range(min(count, (end - at) // 4 + 1)):
            size = _FIXED_BYTES.get(kind) or number()
            skipped = min(size, _GUID_BYTES) if kind == _OBJECT else 0  # It says which kind of object follows.
            yield name, _Value(kind, at + skipped, size - skipped, attribute.damage)
            at += size + -size % 4


def _member(container: Container, values: dict[int, _Value], code_page: int, number: int) -> Member:
    """An attached message is TNEF again, and is opened in its turn."""

    def find(name: int) -> tuple[int, bytes] | None:
        value = values.get(name)
        return value and (value.kind, container.source.read(value.start, min(value.size, _LONGEST_PROPERTY)))

    def chunks(value: _Value) -> Iterator[bytes]:
        yield from container.chunks(value.start, value.size)
        if value.damage:
            raise value.damage

    content = chunks(values[DATA]) if DATA in values else None
    return attachment_member(container, Attachment(Properties(find, code_page), content), number)
