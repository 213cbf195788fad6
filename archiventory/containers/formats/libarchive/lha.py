"""The members of an LHA archive. After a damaged header, reading starts again at the next one."""

import struct
from collections.abc import Iterator

from archiventory.containers.container import Container
from archiventory.containers.formats.libarchive.dos import dos_date, dos_name
from archiventory.containers.formats.libarchive.entries import Entries
from archiventory.containers.formats.libarchive.headers import LHA_LEVEL, next_lha_header
from archiventory.containers.formats.libarchive.library import LIBRARY_VARIABLE, Archive, Entry
from archiventory.containers.formats.single.codecs import next_not_zero
from archiventory.containers.member import Member, error, warning
from identifiers.binary.readable import Cut, Damage

# Any bytes are valid as this. A name that is not valid in the chosen character set ends libarchive's listing.
_EVERY_BYTE = b"hdrcharset=ISO-8859-1"
_UTC_EXTENSIONS = (0x41, 0x54)
"""The types of the extended headers that give a time as Windows and Unix do."""


class _LhaEntries(Entries):
    def key(self, entry: Entry, at: int) -> str:
        text = entry.name.decode(errors="surrogateescape")
        try:
            return dos_name(self.container, text.encode("latin-1"))
        except UnicodeEncodeError:  # The header gave its own code page.
            return text.replace("\\", "/").lstrip("/")

    def next_entry(self) -> Entry | None:
        try:
            return super().next_entry()
        except Damage as damage:
            if isinstance(damage, Cut) or not self.archive.lacks_options:
                raise
            self.container.allowance.may_pass = True
            raise Damage(
                "the header is damaged, or its name needs a libarchive that was built with iconv; "
                f"set {LIBRARY_VARIABLE} to the path of the system's own"
            ) from damage

    def date(self, entry: Entry, at: int) -> str:
        """libarchive would take the local time of levels 0 and 1 to be in this machine's zone."""
        header = self.container.source.read(at, self.start + self.archive.position - at)
        if _has_utc(header):
            return super().date(entry, at)
        time, day = struct.unpack_from("<HH", header, 15)
        return dos_date(day, time)


def _has_utc(header: bytes) -> bool:
    level, end = header[LHA_LEVEL], 2 + header[0]
    if level == 0:
        extension = header[24 + header[21] : end]
        return len(extension) == 12 and extension.startswith(b"U")
    while level == 1 and end < len(header) and header[end] not in _UTC_EXTENSIONS:
        end += int.from_bytes(header[end - 2 : end], "little") or len(header)
    return level > 1 or end < len(header)


def read_lha(container: Container, first: int) -> Iterator[Member]:
    source = container.source
    start: int | None = first
    while start is not None:
        with Archive("lha", source, start, _EVERY_BYTE) as archive:
            entries = _LhaEntries(container, archive, start)
            yield from entries
            end = max(entries.where() + 1, start + archive.position)  # After the end marker, if all is well.
        start = next_lha_header(source, end, source.size)
        if not entries.is_whole:
            continue
        # libarchive stops without a word at any zero, and at the end of the file.
        if start == end:
            container.note(warning(end, "more entries follow an end marker"))
        elif start is not None:
            container.note(error(end - 1, f"{start - end + 1} bytes that are no entry are skipped"))
        elif end > source.size:
            container.note(error(source.size, "the archive ends without its end marker"))
        elif source.read(end + 1, 2) in (b"-l", b"-p"):
            container.note(error(end - 1, "the last entry's header is damaged"))
        elif next_not_zero(source, end) < source.size:
            container.note(warning(end, "other bytes follow the end marker"))
