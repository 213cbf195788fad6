"""Turns libarchive's entries into members. Each format's reader adds what the library leaves unchecked."""

import stat
from collections import defaultdict
from collections.abc import Iterator

from archiventory.containers.container import Container
from archiventory.containers.formats.libarchive.library import Archive, Entry
from archiventory.containers.member import Member, error, utc_date, warning
from identifiers import Content, Payload
from identifiers.binary.content import MEMORY_BYTES
from identifiers.binary.readable import Damage

_KEPT_BYTES = 2 * MEMORY_BYTES


class Entries:
    """One pass over one archive. As it stands, it reads xar."""

    has_checksums = True

    def __init__(self, container: Container, archive: Archive, start: int = 0) -> None:
        self.container, self.archive, self.start = container, archive, start
        self.is_whole = False
        """Whether the library came to the archive's end."""
        self._links = _Links()

    def key(self, entry: Entry, at: int) -> str | None:
        """None for an entry that is only part of the archive's own structure."""
        return entry.name.decode(errors="surrogateescape").lstrip("/")

    def date(self, entry: Entry, at: int) -> str:
        return "" if entry.seconds is None else utc_date(entry.seconds)

    def chunks(self, entry: Entry, at: int) -> Iterator[bytes]:
        return self.archive.chunks(entry.size, has_checksum=self.has_checksums)

    def next_entry(self) -> Entry | None:
        """Raises Damage for an end or a header that the library wrongly accepts."""
        return self.archive.next_entry()

    def shares_bytes(self) -> bool:
        """Whether only one of several hard links brings the bytes."""
        return True

    def where(self) -> int:
        return self.start + self.archive.header_at

    def __iter__(self) -> Iterator[Member]:
        container = self.container
        while True:
            try:
                entry = self.next_entry()
            except Damage as damage:
                container.note(error(self.where(), damage))
                break
            if entry is None:
                self.is_whole = True
                break
            at = self.where()
            if entry.complaint:
                container.note(error(at, f"the archive is damaged ({entry.complaint})"))
            # An entry of another kind that has bytes is a file whose mode is damaged.
            is_file = entry.kind != stat.S_IFLNK and (entry.size or entry.kind in (0, stat.S_IFREG))
            if is_file and (key := self.key(entry, at)) is not None:
                yield from self._members(entry, key, at)
            container.allowance.watch.pulse()
        yield from self._links.left_over(self.is_whole, self.where())

    def _members(self, entry: Entry, key: str, at: int) -> Iterator[Member]:
        facts = {"date": date} if (date := self.date(entry, at)) else {}
        group = entry.group if entry.group is not None and self.shares_bytes() else None
        if group is not None and not entry.size:
            yield from self._links.without_bytes(group, key, facts, at)
            return
        member = self.container.entry(key, entry.size, self.chunks(entry, at), facts, at)
        if group is not None:
            yield from self._links.with_bytes(group, member)
        yield member


class _Links:
    """Hard links without bytes. In cpio they come before the one that has them, and in xar after it."""

    def __init__(self) -> None:
        self._waiting: defaultdict[bytes, list[tuple[str, dict[str, str]]]] = defaultdict(list)
        self._originals: dict[bytes, Member] = {}
        self._room = _KEPT_BYTES

    def without_bytes(self, group: bytes, key: str, facts: dict[str, str], at: int) -> Iterator[Member]:
        if not (original := self._originals.get(group)):
            self._waiting[group].append((key, facts))
        elif original.payload or original.notes:
            yield twin(original, key, facts)
        else:
            yield Member(key, notes=(warning(at, f"the entry is a hard link to {original.key}"),))

    def with_bytes(self, group: bytes, member: Member) -> list[Member]:
        twins = [twin(member, key, facts) for key, facts in self._waiting.pop(group, ())]
        size = member.payload.content.size if member.payload else 0
        if twins or size > self._room:
            self._originals[group] = Member(member.key)
        else:
            self._originals[group], self._room = twin(member, member.key, {}), self._room - size
        return twins

    def left_over(self, is_whole: bool, at: int) -> Iterator[Member]:
        """In a whole archive, these are links to an empty file."""
        for links in self._waiting.values():
            for key, facts in links:
                if is_whole:
                    yield Member(key, Payload(Content(b""), key, False, facts))
                else:
                    yield Member(key, notes=(error(at, "the entry is a hard link whose bytes were not reached"),))


def twin(original: Member, key: str, facts: dict[str, str]) -> Member:
    """A member with the same bytes, and the same trouble."""
    if not (payload := original.payload):
        return Member(key, notes=original.notes)
    if "truncated" in payload.facts:
        facts = {**facts, "truncated": payload.facts["truncated"]}
    return Member(key, Payload(payload.content, key, False, facts), original.notes)


def read_xar(container: Container) -> Iterator[Member]:
    with Archive("xar", container.source) as archive:
        yield from Entries(container, archive)
