"""Finds the clues of all signatures at once, with Hyperscan, leaving a few candidates to check exactly."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

import hyperscan
import msgspec

from identifiers.pronom.clues import NEAR_BYTES, Clue, first_clue, second_clue
from identifiers.pronom.model import Signature, SignatureError
from identifiers.pronom.subject import Subject

_FLAGS = hyperscan.HS_FLAG_DOTALL | hyperscan.HS_FLAG_SINGLEMATCH
_MAGIC_BYTES = (32, 256)
_SMALLEST_FAMILY = 3
_LONGEST_SCAN_BYTES = 32 << 20
_LONG_EXPRESSION = 256


class Zone(msgspec.Struct, array_like=True, gc=False):
    """Clues compiled together, and the stretch at one end of the file that they lie in."""

    backwards: bool
    min_end: int
    max_end: int
    database: bytes
    leads: list[int]


class Lead(msgspec.Struct, array_like=True, gc=False):
    """What follows from finding a clue."""

    max_end: int
    signatures: list[int]
    zone: int | None = None
    """Where to look for second clues."""


class Compiled(msgspec.Struct):
    zones: list[Zone] = []
    leads: list[Lead] = []
    first_zones: list[int] = []
    always: list[int] = []
    """The signatures that have no clue."""


def compile_sieve(encoded: Iterable[msgspec.Raw]) -> bytes:
    signatures = [msgspec.msgpack.decode(signature, type=Signature) for signature in encoded]
    compiled = Compiled()
    families, compiled.always = _by_clue(range(len(signatures)), lambda number: first_clue(signatures[number]))
    zones: dict[object, dict[Clue, Lead]] = defaultdict(dict)
    for clue, family in families.items():
        zones[_zone_of(clue)][clue] = _lead(compiled, clue, {number: signatures[number] for number in family})
    compiled.first_zones = [_add_zone(compiled, leads) for leads in zones.values()]
    return msgspec.msgpack.encode(compiled)


def _by_clue(numbers: Iterable[int], clue_of: Callable[[int], Clue | None]) -> tuple[dict[Clue, list[int]], list[int]]:
    """Signatures by their clue, and those that have none."""
    grouped, without = defaultdict[Clue, list[int]](list), list[int]()
    for number in numbers:
        (grouped[clue] if (clue := clue_of(number)) else without).append(number)
    return grouped, without


def _zone_of(clue: Clue) -> tuple[int, ...]:
    """Hyperscan is several times faster on a few strings than on many, so the farther a zone, the fewer it has."""
    if clue.max_end <= NEAR_BYTES:
        return clue.backwards, 0 if clue.backwards else bisect_left(_MAGIC_BYTES, clue.max_end)
    return clue.backwards, clue.min_end > NEAR_BYTES, len(clue.expression) > _LONG_EXPRESSION


def _lead(compiled: Compiled, clue: Clue, family: dict[int, Signature]) -> Lead:
    seconds, without = _by_clue(family, lambda number: second_clue(family[number], clue))
    if len(family) - len(without) < _SMALLEST_FAMILY:
        return Lead(clue.max_end, list(family))
    leads = {second: Lead(second.max_end, numbers) for second, numbers in seconds.items()}
    return Lead(clue.max_end, without, _add_zone(compiled, leads))


def _add_zone(compiled: Compiled, leads: dict[Clue, Lead]) -> int:
    ids = list(range(len(compiled.leads), len(compiled.leads) + len(leads)))
    database = hyperscan.Database()
    try:
        database.compile([clue.expression for clue in leads], ids=ids, flags=_FLAGS)
    except hyperscan.error as error:
        raise SignatureError(f"Hyperscan cannot compile the signatures: {error}") from error
    ends = min(clue.min_end for clue in leads), max(clue.max_end for clue in leads)
    compiled.leads += leads.values()
    compiled.zones.append(Zone(next(iter(leads)).backwards, *ends, hyperscan.dumpb(database), ids))
    return len(compiled.zones) - 1


class Sieve:
    def __init__(self, compiled: Compiled) -> None:
        self._compiled = compiled
        self._database = cache(self._load_database)
        for number in compiled.first_zones:
            self._database(number)

    @classmethod
    def load(cls, data: bytes) -> "Sieve | None":
        """None if it was compiled for another processor, or by another Hyperscan."""
        try:
            return cls(msgspec.msgpack.decode(data, type=Compiled))
        except hyperscan.error:
            return None

    def candidates(self, subject: Subject) -> list[int]:
        """The numbers of the signatures that may match."""
        compiled, size = self._compiled, subject.size
        candidates, waiting = compiled.always.copy(), compiled.first_zones.copy()

        def follow(number: int, _start: int = 0, end: int = 0, _flags: int = 0, _context: object = None) -> None:
            lead = compiled.leads[number]
            if end <= lead.max_end:
                candidates.extend(lead.signatures)
                if lead.zone is not None:
                    waiting.append(lead.zone)

        for number in waiting:
            zone = compiled.zones[number]
            if size > _LONGEST_SCAN_BYTES < zone.max_end:
                for lead in zone.leads:
                    follow(lead)
            elif size >= zone.min_end:
                self._database(number).scan(subject.read(0, zone.max_end, zone.backwards), follow)
        return candidates

    def _load_database(self, number: int) -> hyperscan.Database:
        database = hyperscan.loadb(self._compiled.zones[number].database, hyperscan.HS_MODE_BLOCK)
        database.scratch = hyperscan.Scratch(database)
        return database
