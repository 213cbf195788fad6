"""Reads only the named members of an input: by seeking where offsets are known, and else no further than needed."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import asdict, replace

from archiventory.containers import Member
from archiventory.containers.reading import Reading
from archiventory.errors import UsageError
from archiventory.extraction.choice import spellings
from archiventory.inputs.source import Source, container_of, prefixes
from archiventory.rows import escape

NUMBER = r"#[0-9]+(/|$)"
"""What tells a repeated name apart, at any depth of an identifier."""


class PickedSource(Source):
    wanted: frozenset[str] = frozenset()
    offsets: dict[str, int] = {}
    """Of records that are wanted, or that may hold a member that is."""
    renumbered: frozenset[str] = frozenset()
    """Wanted identifiers, less their numbers, where those may have been counted otherwise. All that fit are read."""


def unnumbered(identifier: str) -> str:
    return re.sub(NUMBER, r"\1", identifier)


def by_input(identifiers: Sequence[str], names: Collection[str]) -> dict[str, set[str]]:
    """All that the typed identifiers may mean, under the names of the inputs."""
    wanted = defaultdict(set)
    for typed in identifiers:
        for identifier in spellings(typed):
            wanted[container_of(identifier, names)].add(identifier)
    if wanted and names and wanted.keys().isdisjoint(names):
        given, name = escape(identifiers[0]), escape(min(names))
        raise UsageError(
            f"{given} is no identifier of these inputs: one starts with an input's name, as in {name}/...; "
            "from `query`, select the column identifier"
        )
    return wanted


def picked(source: Source, wanted: Collection[str], offsets: Mapping[str, int]) -> PickedSource:
    around = {place: offsets[place] for place in places_of(wanted) if place in offsets}
    return PickedSource(**asdict(source), wanted=frozenset(wanted), offsets=around)


def places_of(identifiers: Iterable[str]) -> set[str]:
    """The identifiers, and all that could be those of members that hold them."""
    return {place for identifier in identifiers for place in (identifier, *prefixes(identifier))}


def pick(source: PickedSource, read_from: Callable[[int], Reading]) -> Iterator[Member]:
    """The wanted members in the input, and the errors of whatever holds them."""
    unmet, by_record = set(source.wanted) - {source.name}, defaultdict(set)
    for identifier in unmet:
        places = (identifier, *reversed(list(prefixes(identifier))))
        by_record[next((place for place in places if place in source.offsets), None)].add(identifier)
    if None not in by_record:
        for record in sorted(filter(None, by_record), key=source.offsets.__getitem__):
            for member in _among(_of_record(read_from(source.offsets[record]), record), by_record[record]):
                unmet.discard(member.identifier)
                yield member
    if unmet:
        yield from _among(read_from(0), unmet, source.renumbered)


def _among(members: Iterable[Member], wanted: set[str], renumbered: Collection[str] = ()) -> Iterator[Member]:
    holders = {prefix + end for identifier in wanted for prefix in prefixes(identifier) for end in ("", "/")}
    awaits_checksum = False
    for member in members:
        if member.identifier in wanted or (renumbered and unnumbered(member.identifier) in renumbered):
            wanted.discard(member.identifier)
            yield member
        elif member.identifier not in holders:
            continue
        elif errors := tuple(note for note in member.notes if note[0] == "error"):
            yield Member("", notes=errors, identifier=member.identifier)
        awaits_checksum |= member.is_checked_later
        if not (wanted or renumbered or awaits_checksum):
            return


def _of_record(reading: Reading, record: str) -> Iterator[Member]:
    """A record and the members inside it; nothing if another lies at its offset, or it cannot be checked alone."""
    members = iter(reading)
    first = next(members, None)
    # A reading that starts midway does not know that this record is a repeat, and so gives it no number.
    if first is None or first.is_checked_later or not re.fullmatch(rf"{re.escape(first.identifier)}(#\d+)?", record):
        return
    yield replace(first, identifier=record)
    for member in members:
        if member.depth <= first.depth:
            return
        yield replace(member, identifier=record + member.identifier.removeprefix(first.identifier))
