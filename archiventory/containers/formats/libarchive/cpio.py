"""The members of a cpio archive, and of an RPM package, whose payload is one."""

import re
import struct
import zlib
from collections.abc import Iterator

from archiventory.containers.container import HEAD_BYTES, Container
from archiventory.containers.formats.libarchive.entries import Entries
from archiventory.containers.formats.libarchive.headers import BINARY_CPIO, TEXT_CPIO, is_cpio
from archiventory.containers.formats.libarchive.library import Archive, Entry
from archiventory.containers.formats.single import codecs
from archiventory.containers.member import Member, error, warning
from identifiers.binary.readable import Cut, Damage, Readable, chunks_of, occurrences

_HEADER = re.compile(rb"07070[12][0-9a-fA-F]{104}|070707[0-7]{70}|070727[0-9a-fA-Fmns]{109}:|\xc7\x71|\x71\xc7")
_LONGEST_HEADER = 116
_NEWC, _CRC = 0x10004, 0x10005
_SUM_AT = 102
_TRAILER_BYTES = {0x10001: 87, _NEWC: 124, _CRC: 124}
_RPM_LEAD_BYTES = 96
_RPM_HEADER = b"\x8e\xad\xe8\x01"


class _Entries(Entries):
    has_checksums = False

    def shares_bytes(self) -> bool:
        return self.archive.variant in (_NEWC, _CRC)


class _BareEntries(_Entries):
    """libarchive checks neither the sums nor the binary magic, and its search for a header can pass good ones."""

    has_bad_header = False

    def next_entry(self) -> Entry | None:
        self.archive.skip()
        header = self.container.source.read(self.where(), _LONGEST_HEADER)
        if not _HEADER.match(header):
            self.has_bad_header = True
            raise Cut("the archive is cut short") if len(header) < _LONGEST_HEADER else Damage("the header is damaged")
        return super().next_entry()

    def chunks(self, entry: Entry, at: int) -> Iterator[bytes]:
        chunks = super().chunks(entry, at)
        if self.archive.variant != _CRC:
            return chunks
        return _summed(chunks, int(self.container.source.read(at + _SUM_AT, 8), 16))


def _summed(chunks: Iterator[bytes], expected: int) -> Iterator[bytes]:
    total = 0
    for chunk in chunks:
        # From zero, the low half of Adler-32 is the plain sum of up to 256 bytes. It is far faster than `sum`.
        total += sum([zlib.adler32(chunk[at : at + 256], 0) & 0xFFFF for at in range(0, len(chunk), 256)])
        yield chunk
    if expected and total & 0xFFFFFFFF != expected:  # Some writers leave the field empty.
        raise Damage("the entry's checksum is wrong")


def read_cpio(container: Container) -> Iterator[Member]:
    """Archives may follow one another, as in an initramfs."""
    source, start = container.source, 0
    while True:
        with Archive("cpio", source, start) as archive:
            entries = _BareEntries(container, archive, start)
            yield from entries
            end = start + archive.position
        if entries.has_bad_header and (start := _next_header(source, entries.where() + 1)):
            continue
        if not entries.is_whole or (start := codecs.next_not_zero(source, end)) == source.size:
            return
        head = source.read(start, codecs.START_BYTES)
        if head.startswith(TEXT_CPIO + BINARY_CPIO):
            continue
        if any(codec.starts(head) for codec in codecs.ALL):
            size = source.size - start
            yield container.entry("appended", size, container.chunks(start, size), where=start)
        else:
            container.note(warning(start, "other bytes follow the end marker"))
        return


def _next_header(source: Readable, start: int) -> int:
    """Of the same kind as the first; 0 if there is none."""
    magic = source.read(0, 2) if source.read(0, 2) in BINARY_CPIO else source.read(0, 6)
    found = occurrences(source, re.compile(re.escape(magic)), start, source.size)
    return next((at for at in found if is_cpio(source.read(at, HEAD_BYTES))), 0)


class _PayloadEntries(_Entries):
    def where(self) -> int:
        """An offset in the unpacked payload would mean nothing in the file."""
        return self.start

    def next_entry(self) -> Entry | None:
        archive = self.archive
        entry = archive.next_entry()
        # libarchive says that it skipped bytes only if they lead to another entry.
        if not entry and (size := _TRAILER_BYTES.get(archive.variant)) and archive.position - archive.header_at > size:
            raise Damage(f"{archive.position - archive.header_at - size} bytes that are no entry are skipped")
        return entry


def read_rpm(container: Container) -> Iterator[Member]:
    """Not through libarchive's filters: they pass over a cut, and may start other programs."""
    source = container.source
    signature_end = _after_header(source, _RPM_LEAD_BYTES)
    start = _after_header(source, signature_end + -signature_end % 8)
    head = source.read(start, codecs.START_BYTES)
    codec = next((codec for codec in codecs.ALL if codec.starts(head)), None)
    chunks = codecs.unpack(container, codec, start) if codec else chunks_of(source, start, source.size)
    payload = _counted(container, chunks)
    with Archive("cpio", payload) as archive:
        entries = _PayloadEntries(container, archive, start)
        for member in entries:
            member.is_checked_later = bool(codec)
            yield member
        if entries.is_whole and archive.damage:
            container.note(error(start, archive.damage))
    for _ in payload:  # Its checksum comes after the last entry.
        pass


def _counted(container: Container, chunks: Iterator[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        container.allowance.count_unpacked(len(chunk))
        yield chunk


def _after_header(source: Readable, at: int) -> int:
    if len(header := source.read(at, 16)) == 16:
        magic, count, size = struct.unpack(">4s4xII", header)
        if magic != _RPM_HEADER:
            raise Damage(f"the package's header at byte {at} is damaged")
        if (end := int(at + 16 + 16 * count + size)) < source.size:
            return end
    raise Cut("the package ends before its files begin")
