"""The attachments of an MSG file ([MS-OXMSG]): a compound file with a storage for each."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from archiventory.containers.container import Container
from archiventory.containers.formats.mail.outlook import (
    DATA,
    EMBEDDED_MESSAGE,
    METHOD,
    TEXT,
    UNICODE,
    Attachment,
    Message,
    Properties,
    attachment_member,
)
from archiventory.containers.member import Member
from identifiers.binary.ole2 import CompoundFile, Entry
from identifiers.binary.readable import Cut, Damage, Readable

_TABLE, _ATTACHMENT, _OBJECT = "__properties_version1.0", "__attach_version1.0_", "__substg1.0_3701000d"
_BINARY = 0x102
_ROW = struct.Struct("<HH4x8s")
_FIXED_BYTES = {2: 2, 3: 4, 0xB: 1, 0x14: 8, 0x40: 8}
_TOP_HEADER_BYTES, _EMBEDDED_HEADER_BYTES, _ATTACHMENT_HEADER_BYTES = 32, 24, 8
_OBJECT_FILES = ("contents", "package")


def may_be_message(source: Readable) -> bool:
    """False only for a compound file that is sound, and something else."""
    with suppress(Damage):
        return any(entry.path == _TABLE for entry in CompoundFile(source).entries())
    return True


def read_msg(container: Container) -> Iterator[Member]:
    message = _File(container).message("", _TOP_HEADER_BYTES, 0)
    for number, attachment in enumerate(message.attachments, 1):
        yield attachment_member(container, attachment, number)


class _Watched:
    """CompoundFile fills a last sector that is cut short with zeros."""

    def __init__(self, source: Readable) -> None:
        self._source, self.size, self.was_short = source, source.size, False

    def read(self, offset: int, length: int) -> bytes:
        self.was_short |= length > 0 and offset + length > self.size
        return self._source.read(offset, length)


class _File:
    def __init__(self, container: Container) -> None:
        self._container, self._source = container, _Watched(container.source)
        self._file = CompoundFile(self._source)
        self._storages: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
        try:
            for entry in self._file.entries():
                storage, _, name = entry.path.rpartition("/")
                self._storages[storage][name.lower()] = entry
        except Damage as damage:
            container.note(("error", f"attachments may be missing: {damage}"))
        if self._source.was_short:
            container.note(("error", "the message is cut short, so attachments may be missing"))

    def message(self, storage: str, header_bytes: int, code_page: int) -> Message:
        table = self._read(self._storages[storage].get(_TABLE))
        properties = self._properties(storage, table[header_bytes:], code_page)
        return Message(properties, self._attachments(storage, table, properties.code_page))

    def _attachments(self, storage: str, table: bytes, code_page: int) -> Iterator[Attachment]:
        found = [entry.path for name, entry in sorted(self._storages[storage].items()) if name.startswith(_ATTACHMENT)]
        for path in found:
            yield from self._attachment(path, code_page)
        if _TABLE not in self._storages[storage]:
            raise Damage("the message has no table of properties")
        if len(found) < (count := int.from_bytes(table[20:24], "little")):
            raise Damage(f"only {len(found)} of the message's {count} attachments are there")

    def _attachment(self, storage: str, code_page: int) -> Iterator[Attachment]:
        entries = self._storages[storage]
        properties = self._properties(storage, self._read(entries.get(_TABLE))[_ATTACHMENT_HEADER_BYTES:], code_page)
        inner = entries.get(_OBJECT)
        if data := entries.get(_stream_name(DATA, _BINARY)):
            yield Attachment(properties, self._chunks(data))
        elif not inner:
            yield Attachment(properties, None)
        elif inner.is_stream:
            yield Attachment(properties, self._chunks(inner))
        elif properties.number(METHOD) == EMBEDDED_MESSAGE or _TABLE in self._storages[inner.path]:
            yield Attachment(properties, self.message(inner.path, _EMBEDDED_HEADER_BYTES, code_page))
        else:
            yield from self._object(inner.path, properties)

    def _object(self, storage: str, properties: Properties) -> Iterator[Attachment]:
        """An OLE object is a storage. Some keep a whole file in one stream; of the others, each stream is given."""
        entries = self._storages[storage]
        if file := next((entries[name] for name in _OBJECT_FILES if name in entries and entries[name].is_stream), None):
            yield Attachment(properties, self._chunks(file))
            return
        waiting = list(entries.values())
        if not waiting:
            yield Attachment(properties, None)
        for entry in waiting:
            if entry.is_stream:
                yield Attachment(properties, self._chunks(entry), entry.path.removeprefix(storage))
            else:
                waiting += self._storages.pop(entry.path, {}).values()

    def _properties(self, storage: str, table: bytes, code_page: int) -> Properties:
        rows = _ROW.iter_unpack(table[: len(table) - len(table) % _ROW.size])
        fixed = {number: (kind, value[: _FIXED_BYTES[kind]]) for kind, number, value in rows if kind in _FIXED_BYTES}

        def find(number: int) -> tuple[int, bytes] | None:
            for kind in UNICODE, TEXT, _BINARY:
                if entry := self._storages[storage].get(_stream_name(number, kind)):
                    return kind, self._read(entry)
            return fixed.get(number)

        return Properties(find, code_page)

    def _read(self, entry: Entry | None) -> bytes:
        """A name or date that is lost must not cost the attachment."""
        try:
            data = self._file.read(entry).read() if entry else b""
        except Damage as damage:
            self._container.note(("error", f"a property of the message cannot be read: {damage}"))
            return b""
        self._container.allowance.count_unpacked(len(data))
        return data

    def _chunks(self, entry: Entry) -> Iterator[bytes]:
        self._source.was_short = False
        content = self._file.read(entry)
        yield from content.chunks()
        if self._source.was_short and content.read(max(0, content.size - 1)) == b"\0":
            raise Cut("the attachment is cut short")


def _stream_name(number: int, kind: int) -> str:
    return f"__substg1.0_{number:04x}{kind:04x}"
