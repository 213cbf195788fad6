"""Tells files from folders, links and devices by the Windows attributes and Unix mode that ZIP and 7z record."""

import re
import stat

from archiventory.containers.member import Member

_LONGEST_LINK = 4096
_FOLDER, _DEVICE, _REPARSE_POINT = 0x10, 0x40, 0x400
_WITHOUT_DATA = (stat.S_IFDIR, stat.S_IFCHR, stat.S_IFBLK, stat.S_IFIFO, stat.S_IFSOCK)
_PATH = re.compile(rb"[^\0\n]*\0?")
UNUSUAL = _FOLDER | _DEVICE | _REPARSE_POINT | 0x7000 << 16
"""Attributes with none of these bits are those of a file."""


def deserves_row(member: Member, attributes: int) -> bool:
    """The upper 16 bits of the attributes are the Unix mode, or zero.

    The marks alone would lose data: `zip` marks what it reads from a pipe as a pipe, Windows makes reparse points of
    files that are kept in a cloud, and no checksum covers a ZIP's attributes.
    """
    if member.notes or not member.payload:
        return True
    kind, content = stat.S_IFMT(attributes >> 16), member.payload.content
    if kind == stat.S_IFREG or content.size > _LONGEST_LINK:
        return True
    if kind == stat.S_IFLNK or attributes & _REPARSE_POINT:
        return not _is_target(content.read())
    return content.size > 0 or not (kind in _WITHOUT_DATA or attributes & (_FOLDER | _DEVICE))


def _is_target(data: bytes) -> bool:
    """A path, or a REPARSE_DATA_BUFFER: a tag, the length of what follows the first 8 bytes, and two spare bytes."""
    is_reparse_data = len(data) >= 8 and data[3] >= 0x80 and int.from_bytes(data[4:6], "little") == len(data) - 8
    return is_reparse_data or _PATH.fullmatch(data) is not None
