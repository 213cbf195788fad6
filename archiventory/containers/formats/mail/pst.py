"""The messages of a PST or OST file ([MS-PST])."""

from collections.abc import Iterator
from contextlib import ExitStack
from ctypes import c_uint32, c_uint64, c_void_p
from functools import partial

from archiventory.containers.container import Container
from archiventory.containers.formats.mail.libpff import FIRST_UNICODE_VERSION, Mailbox, opened
from archiventory.containers.formats.mail.outlook import (
    EMBEDDED_MESSAGE,
    METHOD,
    Attachment,
    Message,
    Properties,
    failing,
    message_member,
)
from archiventory.containers.member import Member
from identifiers.binary.readable import Damage

_KIND_BITS, _FOLDER, _MESSAGE = 0x1F, 2, 4
_DISPLAY_NAME, _MESSAGE_COUNT = 0x3001, 0x3602
_DEEPEST = 100
_BAD_BLOCK = "a block is cut short or fails its checksum"


def read_pst(container: Container) -> Iterator[Member]:
    head = container.head
    is_unicode = int.from_bytes(head[10:12], "little") >= FIRST_UNICODE_VERSION
    if int.from_bytes(head[184:192] if is_unicode else head[168:172], "little") > container.source.size:
        container.note(("error", "the mailbox is cut short, so messages may be missing"))
    with opened(container.source, container.allowance.watch.pulse) as mailbox:
        yield from _Walk(container, mailbox).members()
        if mailbox.bad_blocks:
            container.note(("error", f"in the mailbox, {_BAD_BLOCK}, so messages may be missing or wrong"))


class _Walk:
    """Follows the index of items. The tables that folders keep of their contents are only a copy of that."""

    def __init__(self, container: Container, mailbox: Mailbox) -> None:
        self._container, self._mailbox = container, mailbox

    def members(self) -> Iterator[Member]:
        mailbox = self._mailbox
        with mailbox.item("file_get_root_folder", mailbox.file) as root:
            yield from self._folder(root, "", 0)
        for index in range(mailbox.number("file_get_number_of_orphan_items", mailbox.file) or 0):
            with mailbox.item("file_get_orphan_item_by_index", mailbox.file, index) as item:
                yield from self._item(item, "orphans/", 0)

    def _identifier(self, item: c_void_p) -> int:
        return self._mailbox.number("item_get_identifier", item, c_uint32) or 0

    def _item(self, item: c_void_p, path: str, depth: int) -> Iterator[Member]:
        identifier = self._identifier(item)
        if identifier & _KIND_BITS == _MESSAGE:
            yield self._member(item, f"{path}{identifier}.eml")
        elif identifier & _KIND_BITS == _FOLDER:
            try:
                name = self._properties(item).text(_DISPLAY_NAME).replace("/", "_")
            except Damage as damage:
                self._container.note(("error", f"the name of folder {identifier} cannot be read: {damage}"))
                name = ""
            yield from self._folder(item, f"{path}{name or identifier}/", depth + 1)

    def _folder(self, folder: c_void_p, path: str, depth: int) -> Iterator[Member]:
        mailbox, count = self._mailbox, 0
        try:
            if depth > _DEEPEST:
                raise Damage(f"folders are nested over {_DEEPEST} deep")
            for index in range(mailbox.number("item_get_number_of_sub_items", folder) or 0):
                with mailbox.item("item_get_sub_item", folder, index) as item:
                    count += self._identifier(item) & _KIND_BITS == _MESSAGE
                    yield from self._item(item, path, depth)
            if count < (stated := self._properties(folder).number(_MESSAGE_COUNT)):
                # In an OST it can be the server's count, of which only the newer messages are kept.
                self._container.note(("warning", f"the folder /{path} has only {count} of its {stated} messages"))
        except Damage as damage:
            self._container.note(("error", f"messages of the folder /{path} may be missing: {damage}"))

    def _member(self, item: c_void_p, key: str) -> Member:
        bad_blocks = self._mailbox.bad_blocks
        try:
            member = message_member(self._container, key, self._message(item, 0))
        except Damage as damage:
            return Member(key, notes=(("error", f"the message cannot be read: {damage}"),))
        if self._mailbox.bad_blocks > bad_blocks and all(kind != "error" for kind, _ in member.notes):
            member.notes += (("error", _BAD_BLOCK),)
        return member

    def _properties(self, item: c_void_p, code_page: int = 0) -> Properties:
        return Properties(partial(self._mailbox.property, item), code_page)

    def _message(self, item: c_void_p, code_page: int) -> Message:
        properties = self._properties(item, code_page)
        return Message(properties, self._attachments(item, properties.code_page))

    def _attachments(self, message: c_void_p, code_page: int) -> Iterator[Attachment]:
        """Each is good until the next is asked for."""
        for index in range(self._mailbox.number("message_get_number_of_attachments", message) or 0):
            with ExitStack() as items:
                yield self._attachment(items, message, index, code_page)

    def _attachment(self, items: ExitStack, message: c_void_p, index: int, code_page: int) -> Attachment:
        mailbox, bad_blocks, properties = self._mailbox, self._mailbox.bad_blocks, Properties(lambda _: None)
        try:
            item = items.enter_context(mailbox.item("message_get_attachment", message, index))
            properties = self._properties(item, code_page)
            if properties.number(METHOD) == EMBEDDED_MESSAGE:
                inner = items.enter_context(mailbox.item("attachment_get_item", item))
                return Attachment(properties, self._message(inner, code_page))
            size = mailbox.number("attachment_get_data_size", item, c_uint64)
        except Damage as damage:
            return Attachment(properties, failing(damage))
        return Attachment(properties, None if size is None else self._chunks(item, size, bad_blocks))

    def _chunks(self, attachment: c_void_p, size: int, bad_blocks: int) -> Iterator[bytes]:
        yield from self._mailbox.data(attachment, size)
        if self._mailbox.bad_blocks > bad_blocks:
            raise Damage(_BAD_BLOCK)
