"""Mail. Each message is a member, and so is each attachment.

headers  how mail is told from other text
mbox     the messages of an mbox
mime     the attachments of a message
outlook  Outlook's messages, and how they are written as EML; `msg`, `pst` and `tnef` read them
"""

from collections.abc import Iterator, Mapping

from archiventory.containers import Container, ContainerFormat, Member, Signature
from archiventory.containers.formats.mail.headers import FIRST_FIELDS, is_message, is_saved_page, starts_mbox

_OLE2 = bytes.fromhex("D0CF11E0A1B11AE1")
_MSG_NAMES = tuple(
    name.encode("utf-16-le") for name in ("__substg1.0_", "__properties_v", "__nameid_v", "__attach_v", "__recip_v")
)
_DIRECTORY_ENTRY_BYTES = 128


class _Mail(ContainerFormat):
    def prepare(self) -> Mapping[str, str]:
        return {"reader": "1"}


class Mbox(_Mail):
    """An mbox mailbox. Its members are its messages."""

    signatures = (Signature(b"From "),)
    suffixes = (".mbox", ".mbx")
    types = ("application/mbox",)

    def starts(self, container: Container) -> bool:
        return starts_mbox(container.source)

    def has_damaged_start(self, container: Container) -> bool:
        from archiventory.containers.formats.mail.mbox import has_message

        return container.promised == self.name and has_message(container.source)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.mail.mbox import read_mbox

        return read_mbox(container)


class Eml(_Mail):
    """One message. Its members are its attachments. A web page that is saved as MHTML stays shut."""

    signatures = tuple(map(Signature, FIRST_FIELDS))
    suffixes = (".eml",)
    types = ("message/rfc822",)

    def starts(self, container: Container) -> bool:
        # Under a mailbox's name, it may be the first of many.
        return container.promised != "mbox" and is_message(container.source, container.promised == self.name)

    def has_damaged_start(self, container: Container) -> bool:
        from archiventory.containers.formats.mail.mbox import has_message

        source = container.source
        if container.promised == "mbox":
            return is_message(source, False) and not has_message(source)
        return container.promised == self.name and b"\ncontent-type:" in source.read(0, 1 << 14).lower()

    def is_document(self, container: Container) -> bool:
        return container.promised != self.name and is_saved_page(container.source, container.name)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.mail.mime import read_message

        return read_message(container)


class Msg(_Mail):
    """A message that Outlook has saved. Its members are its attachments."""

    signatures = (Signature(_OLE2),)
    suffixes = (".msg",)
    shares_suffixes = True
    types = ("application/vnd.ms-outlook",)

    def starts(self, container: Container) -> bool:
        """Every old Office file is asked, so only the first names in the directory are looked at."""
        names = _first_directory_entries(container)
        return any(names.startswith(_MSG_NAMES, at) for at in range(0, len(names), _DIRECTORY_ENTRY_BYTES))

    def has_damaged_start(self, container: Container) -> bool:
        if container.promised != self.name or not container.head.startswith(_OLE2):
            return False
        from archiventory.containers.formats.mail.msg import may_be_message

        return may_be_message(container.source)

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.mail.msg import read_msg

        return read_msg(container)


class Pst(_Mail):
    """Outlook's PST and OST mailboxes. Their members are their messages, written as EML."""

    signatures = (Signature(b"!BDN"),)
    library = "libpff"
    suffixes = (".pst", ".ost")
    types = ("application/vnd.ms-outlook-pst",)

    def starts(self, container: Container) -> bool:
        return container.head.startswith(b"!BDN") and container.head[8:10] in (b"SM", b"SO")

    def has_damaged_start(self, container: Container) -> bool:
        head = container.head
        return container.promised == self.name and (head.startswith(b"!BDN") or head[8:10] in (b"SM", b"SO"))

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.mail.pst import read_pst

        return read_pst(container)


class Tnef(_Mail):
    """TNEF, known as winmail.dat. Its members are its attachments."""

    signatures = (Signature(bytes.fromhex("789F3E22")),)
    suffixes = (".tnef",)
    types = ("application/vnd.ms-tnef", "application/ms-tnef")

    def members(self, container: Container) -> Iterator[Member]:
        from archiventory.containers.formats.mail.tnef import read_tnef

        return read_tnef(container)


def _first_directory_entries(container: Container) -> bytes:
    head = container.head
    if not head.startswith(_OLE2) or head[30:31] not in (b"\x09", b"\x0c"):
        return b""
    return container.source.read((int.from_bytes(head[48:52], "little") + 1) << head[30], 4 * _DIRECTORY_ENTRY_BYTES)
