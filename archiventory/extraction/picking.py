"""Reads only the named members of an input: by seeking where offsets are known, and else no further than needed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from archiventory.containers import Reading
from archiventory.containers.member import Member, ReadOptions
from archiventory.inputs.source import Source, prefixes


class PickedSource(Source):
    wanted: frozenset[str] = frozenset()
    offsets: dict[str, int] = {}
    """Of records that are wanted, or that may hold a member that is."""

    def read(self, stream: BinaryIO, options: ReadOptions) -> Reading:
        return _Picking(self, stream, options)


class _Picking(Reading):
    def __init__(self, source: PickedSource, stream: BinaryIO, options: ReadOptions) -> None:
        super().__init__(source.name, stream, options)
        self._picked, self._picked_stream, self._picked_options = source, stream, options
        self._unmet = set(source.wanted)

    def __iter__(self) -> Iterator[Member]:
        offsets, by_record = self._picked.offsets, defaultdict(set)
        for identifier in self._unmet:
            places = (identifier, *reversed(list(prefixes(identifier))))
            by_record[next((place for place in places if place in offsets), None)].add(identifier)
        if None not in by_record:
            for record in sorted(filter(None, by_record), key=offsets.__getitem__):
                yield from self._pick(self._seek(record), by_record[record])
        if self._unmet:
            self._picked_stream.seek(0)
            yield from self._pick(super().__iter__(), set(self._unmet))

    def _pick(self, members: Iterable[Member], wanted: set[str]) -> Iterator[Member]:
        """The wanted members, and the trouble of whatever holds them."""
        holders = {prefix + end for identifier in wanted for prefix in prefixes(identifier) for end in ("", "/")}
        for member in members:
            if member.identifier in wanted:
                wanted.remove(member.identifier)
                self._unmet.remove(member.identifier)
                yield member
                if not wanted:
                    return
            elif member.identifier in holders and (
                errors := tuple(note for note in member.notes if note[0] == "error")
            ):
                yield Member(member.identifier, notes=errors)

    def _seek(self, record: str) -> Iterator[Member]:
        """A record and the members inside it; nothing if another lies at its offset."""
        source = self._picked
        members = iter(Reading(source.name, self._picked_stream, self._picked_options, start=source.offsets[record]))
        first = next(members, None)
        # A reading that starts midway does not know that this record is a repeat, and so gives it no number.
        if first is None or not re.fullmatch(rf"{re.escape(first.identifier)}(#\d+)?", record):
            return
        yield Member(record, first.payload, first.notes)
        for member in members:
            is_next_record = member.payload and "depth" not in member.payload.facts
            if is_next_record or not f"{member.identifier}/".startswith(f"{first.identifier}/"):
                return
            yield Member(record + member.identifier.removeprefix(first.identifier), member.payload, member.notes)
