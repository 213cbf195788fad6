"""The members of a ZIP: by its central directory, and by its local headers where that fails."""

import struct
from array import array
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

from isal.isal_zlib import crc32

from archiventory.containers.container import Container
from archiventory.containers.formats.zip.attributes import UNUSUAL, deserves_row
from archiventory.containers.formats.zip.dates import date_of
from archiventory.containers.formats.zip.methods import decode
from archiventory.containers.formats.zip.requirements import where_installed
from archiventory.containers.formats.zip.salvage import LocalWalk, has_entries_before, next_entry
from archiventory.containers.formats.zip.volumes import Volumes, before_gap
from archiventory.containers.member import Member, error, warning
from identifiers import Content, Payload
from identifiers.binary.content import CHUNK_BYTES
from identifiers.binary.readable import Readable
from identifiers.binary.zip_directory import Directory, Entry
from identifiers.binary.zip_entries import ENCRYPTED, STORED, data_start, local_entry, read_entry, read_small

if TYPE_CHECKING:
    from archiventory.containers.formats.zip.encryption import Unlocker

_UTF8 = 1 << 11
_UNICODE_PATH = 0x7075
_UNICODE_PATH_TAG = _UNICODE_PATH.to_bytes(2, "little")
_SMALLEST_ENTRY = 31
_LONGEST_DESCRIPTOR = 24
_OVERLAP_FACTOR, _FREE_OVERLAP = 4, 1 << 20


def read_zip(container: Container, source: Readable, directory: Directory | None) -> Iterator[Member]:
    return _Zip(container, source).members(directory)


class _Zip:
    def __init__(self, container: Container, source: Readable) -> None:
        self._container, self._source = container, source
        self._walk = LocalWalk(source, container)
        self._small_bytes = min(CHUNK_BYTES, container.limits.member_bytes)
        self._is_set = isinstance(source, Volumes)

    def members(self, directory: Directory | None) -> Iterator[Member]:
        source, container = self._source, self._container
        if directory and directory.shift > 0 and directory.shift % (1 << 32) == 0:
            container.note(
                warning(directory.start, "the ZIP is over 4 GiB without ZIP64, so its local headers are read")
            )
            yield from self._unlisted(0, directory.start)
            return
        if directory and has_entries_before(source, directory):
            yield from self._unlisted(0, directory.shift)
            if self._walk.at > directory.shift:
                directory = None
            else:
                container.note(warning(directory.shift, "another ZIP follows the first"))
        if directory:
            yield from self._listed(directory)
        else:
            yield from self._unlisted(self._walk.at, source.size)
            if isinstance(source, Volumes):
                source.note_early_end(container)
            container.note(error(source.size, "the ZIP ends without a central directory, so entries may be missing"))

    def _listed(self, directory: Directory) -> Iterator[Member]:
        source, spans, count = self._source, _Spans(), 0
        room = _OVERLAP_FACTOR * source.size + _FREE_OVERLAP
        is_doubtful = False
        for entry in directory:
            count += 1
            start = data_start(source, entry.offset)
            if start is None and directory.shift and (start := data_start(source, entry.offset - directory.shift)):
                entry.offset -= directory.shift
            if start and not entry.compressed_size and self._has_data(entry.offset, start):
                self._container.note(warning(entry.offset, "the central directory calls an entry empty that is not"))
                is_doubtful = True
                continue
            if start is not None:
                if (end := start + entry.compressed_size) > source.size:
                    end = source.size
                spans.add(entry.offset, end)
                room -= end - start if end > start else 0
            is_doubtful |= start is None
            if room < 0:
                cause = "the entry's data is shared with too many others, as in a ZIP bomb"
                yield Member(self._name(entry), notes=(error(entry.offset, cause),))
            elif (member := self._member(entry, start)) and (
                not entry.attributes & UNUSUAL or deserves_row(member, entry.attributes)
            ):
                yield member
        if directory.damaged_at is not None:
            self._container.note(error(directory.damaged_at, "the central directory is damaged"))
        is_doubtful |= directory.damaged_at is not None or count < directory.count
        yield from self._between(spans, directory, is_doubtful)
        if count < directory.count and directory.damaged_at is None:
            self._container.note(
                warning(directory.start, f"the central directory has {count} of {directory.count} entries")
            )

    def _has_data(self, offset: int, start: int) -> bool:
        """A directory entry that is wiped with zeros describes an empty file, with the right CRC."""
        local = local_entry(self._source, offset)
        return bool(local and local.compressed_size) or self._source.read(start, 2) not in (b"PK", b"\0\0")

    def _between(self, spans: "_Spans", directory: Directory, is_doubtful: bool) -> Iterator[Member]:
        for start, end in spans.gaps(directory.shift if directory.has_prefix else 0, directory.start):
            if is_doubtful:
                yield from self._unlisted(start, end)
            elif entry := next_entry(self._source, start, start + _LONGEST_DESCRIPTOR + 1):
                cause = f"the central directory leaves out {self._name(entry)!r}, which counts as deleted"
                self._container.note(warning(entry.offset, cause))

    def _unlisted(self, start: int, end: int) -> Iterator[Member]:
        for entry, data_at, is_checkable in self._walk.entries(start, end):
            if member := self._member(entry, data_at, is_checkable):
                if member.notes:
                    self._walk.doubt_size(data_at)
                elif member.payload and not is_checkable and entry.method == STORED:  # nothing vouches for its end
                    member.payload.facts = {**member.payload.facts, "truncated": "cut"}
                    member.notes = (error(entry.offset, "the entry is cut short, or its descriptor is lost"),)
                yield member

    def _member(self, entry: Entry, start: int | None, verify: bool = True) -> Member | None:
        name = self._name(entry)
        if not entry.size and name.endswith(("/", "\\")):
            return None
        source, facts = self._source, {}
        if self._is_set:  # where an offset would point into no one file
            source = before_gap(source, entry.offset)
        elif entry.offset >= 0:
            facts["offset"] = str(entry.offset)
            if start is not None:
                facts["length"] = str(start - entry.offset + entry.compressed_size)
        if date := date_of(entry):
            facts["date"] = date
        data = read_small(source, entry, start) if start and entry.size <= self._small_bytes else None
        if data is not None:
            return Member(name, Payload(Content(data), name, False, facts))
        collect = partial(self._collect, entry, name, facts)
        if entry.flags & ENCRYPTED and start is not None:
            return self._unlocker.member(source, entry, start, verify, collect)
        return collect(read_entry(source, entry, start, verify, decode))

    def _collect(self, entry: Entry, name: str, facts: dict[str, str], chunks: Iterable[bytes]) -> Member:
        container = self._container
        return container.entry(name, entry.size, where_installed(container, chunks), dict(facts), entry.offset)

    @cached_property
    def _unlocker(self) -> "Unlocker":
        from archiventory.containers.formats.zip.encryption import Unlocker

        return Unlocker(self._container)

    def _name(self, entry: Entry) -> str:
        raw = entry.name
        field = entry.extra_field(_UNICODE_PATH) if entry.extra and entry.extra.find(_UNICODE_PATH_TAG) >= 0 else b""
        if len(field) > 5 and field[:5] == struct.pack("<BI", 1, crc32(raw)):  # or else the name has changed since
            return field[5:].decode(errors="surrogateescape")
        raw = raw.rstrip(b"\0")
        try:
            return raw.decode()
        except UnicodeDecodeError:
            return raw.decode(
                "utf-8" if entry.flags & _UTF8 else self._container.options.zip_code_page, "surrogateescape"
            )


class _Spans:
    """The parts of the file that entries take up."""

    def __init__(self) -> None:
        self._starts, self._ends = array("q"), array("q")

    def add(self, start: int, end: int) -> None:
        if self._ends and 0 <= start - self._ends[-1] < _SMALLEST_ENTRY:
            self._ends[-1] = end
        else:
            self._starts.append(start)
            self._ends.append(end)

    def gaps(self, at: int, stop: int) -> Iterator[tuple[int, int]]:
        for start, end in [*sorted(zip(self._starts, self._ends, strict=True)), (stop, stop)]:
            if min(start, stop) - at >= _SMALLEST_ENTRY:
                yield at, min(start, stop)
            at = max(at, end)
