"""The members of a tar file."""

import re
import stat
from collections.abc import Iterator

from archiventory.containers.container import Container
from archiventory.containers.formats.tar.blocks import BLOCK, LATER_HEADER, SIGNATURE_OFFSET, is_header
from archiventory.containers.formats.tar.fields import filled_out, number, pax_fields, seconds, sparse_map
from archiventory.containers.member import Member, error, utc_date, warning
from archiventory.containers.streams.cursor import Cursor
from identifiers.binary.readable import Cut, Damage

_RECORD_BYTES = 20 * BLOCK
_NOT_ZERO = re.compile(rb"[^\0]")
_EXTENSIONS = {b"x": None, b"X": None, b"L": b"path", b"K": b"linkpath"}
# Solaris's ACL and pax's global header. They can come between an entry and its extended header.
_PASSED_OVER = b"Ag"
_WITHOUT_DATA = b"123456"
# Besides links, devices and folders: GNU's folder listing, label and renames; Solaris's attributes; star's bare inode.
_NO_FILES = b"23456DVNEI" + _PASSED_OVER
_SPECIAL_MODES = (stat.S_IFDIR, stat.S_IFLNK, stat.S_IFCHR, stat.S_IFBLK, stat.S_IFIFO, stat.S_IFSOCK)


def read_tar(container: Container, cursor: Cursor) -> Iterator[Member]:
    while cursor.next_run():
        while _reach_header(container, cursor):
            start = cursor.keep = cursor.position
            try:
                member = _read_entry(container, cursor, start)
            except Damage as damage:
                container.note(error(cursor.where(start), damage))
                continue
            if member:
                member.is_checked_later = cursor.has_checksums
                yield member
        if cursor.trouble:
            container.note(cursor.trouble)


def _reach_header(container: Container, cursor: Cursor) -> bool:
    if is_header(cursor.peek(BLOCK)):
        return True
    start = cursor.keep = cursor.position
    where = cursor.where(start)
    if not cursor.search(_NOT_ZERO):
        if cursor.position - start < BLOCK and not cursor.trouble:
            # Where compression vouches for the end, the writer just left the marker out.
            container.note((error if cursor.is_plain else warning)(where, "the tar ends without its end marker"))
        return False
    zeros = cursor.position - start
    if is_header(cursor.peek(BLOCK)) and zeros >= 2 * BLOCK:
        container.note(warning(where, "more entries follow an end marker"))
        return True
    found = _search_header(cursor)
    skipped = cursor.position - start
    # What fills the last record after the end marker is undefined.
    if found or zeros < 2 * BLOCK or skipped > _RECORD_BYTES + BLOCK:
        container.note(error(where, f"{skipped} bytes that are no entry are skipped"))
    else:
        container.note(warning(where, "other bytes follow the end marker"))
    return found


def _search_header(cursor: Cursor) -> bool:
    while not is_header(cursor.peek(BLOCK)):
        cursor.fill(8 * BLOCK)
        match = LATER_HEADER.search(cursor.buffer, cursor.at + SIGNATURE_OFFSET + 1)
        if not match and cursor.run_end is not None:
            cursor.at = len(cursor.buffer)
            return False
        cursor.at = match.start() - SIGNATURE_OFFSET if match else len(cursor.buffer) - BLOCK
    return True


def _read_entry(container: Container, cursor: Cursor, start: int) -> Member | None:
    header, fields = _read_headers(container, cursor)
    kind, name = header[156:157], _name(header, fields)
    size = 0 if kind in _WITHOUT_DATA else number(fields.get(b"size", header[124:136]), b"size" in fields)
    if kind == b"1" and header.startswith(b"ustar\0", SIGNATURE_OFFSET) and _has_data(header, cursor):
        kind, size = b"0", number(header[124:136])
    elif (kind == b"I" or (kind in b"0\0" and name.endswith("/"))) and size and not _has_data(header, cursor):
        size = 0
    facts = {}
    if date := _date(header, fields):
        facts["date"] = date
    member, where = None, cursor.where(start)
    sparse = sparse_map(header, fields, cursor, container)
    end = cursor.position + size - (sparse.bytes_in_data if sparse else 0)
    if cursor.is_plain:
        facts["offset"], facts["length"] = str(start), str(end + -size % BLOCK - start)
    if kind == b"1":
        target = (fields.get(b"linkpath") or header[157:257]).partition(b"\0")[0].decode(errors="surrogateescape")
        member = Member(name, notes=(warning(where, f"the entry is a hard link to {target}"),))
    elif kind not in _NO_FILES and (size or not (name.endswith("/") or _is_special(header))):
        chunks = filled_out(sparse, cursor, end) if sparse else _data(cursor, end)
        member = container.entry(name, sparse.size if sparse else size, chunks, facts, where)
        if kind == b"M":
            facts["truncated"] = "cut"
            member.notes += (error(where, "the entry's start is in another volume"),)
    cursor.skip(max(0, end - cursor.position) + -size % BLOCK)
    return member


def _is_special(header: bytes) -> bool:
    """Writers that have no type for a folder, a socket or the like still give its whole mode."""
    try:
        return number(header[100:108]) & 0o170000 in _SPECIAL_MODES
    except Damage:
        return False


def _has_data(header: bytes, cursor: Cursor) -> bool:
    """pax lets a hard link bring its bytes, but some writers give a link or a folder a size without them."""
    following = cursor.peek(BLOCK)
    return bool(header[124:136].strip(b"0 \0") and following.strip(b"\0")) and not is_header(following)


def _read_headers(container: Container, cursor: Cursor) -> tuple[bytes, dict[bytes, bytes]]:
    """An entry's own header, and the fields that the headers before it give."""
    fields: dict[bytes, bytes] = {}
    room = container.limits.header_bytes
    while (kind := (header := cursor.read(BLOCK))[156:157]) in _EXTENSIONS or (fields and kind in _PASSED_OVER):
        size = number(header[124:136])
        if (room := room - size) < 0:
            cursor.skip(size + -size % BLOCK)
            raise container.header_too_big()
        data = cursor.read(size + -size % BLOCK)[:size]
        if key := _EXTENSIONS.get(kind):
            fields[key] = data
        elif kind in _EXTENSIONS:
            fields |= pax_fields(data)
        if not is_header(cursor.peek(BLOCK)):
            raise Damage("an extended header has no entry")
    return header, fields


def _name(header: bytes, fields: dict[bytes, bytes]) -> str:
    name = fields.get(b"GNU.sparse.name") or fields.get(b"path")
    if not name:
        name = header[:100]
        if header[345] and header.startswith(b"ustar\0", SIGNATURE_OFFSET):
            name = header[345:500].partition(b"\0")[0] + b"/" + name
    return name.partition(b"\0")[0].decode(errors="surrogateescape")


def _date(header: bytes, fields: dict[bytes, bytes]) -> str:
    try:
        return utc_date(seconds(fields.get(b"mtime", header[136:148]), b"mtime" in fields))
    except Damage:
        return ""


def _data(cursor: Cursor, end: int) -> Iterator[bytes]:
    yield from cursor.chunks(end - cursor.position)
    if cursor.position < end:
        raise Cut("the entry is cut short")
