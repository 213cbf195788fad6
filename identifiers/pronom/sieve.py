"""Finds the clues of all signatures at once, with Hyperscan, leaving a few candidates to check exactly."""

from collections import defaultdict
from collections.abc import Iterable

import hyperscan
import msgspec

from identifiers.pronom.clues import NEAR_BYTES, Clue, best_clue
from identifiers.pronom.model import Signature
from identifiers.pronom.subject import Subject

_FLAGS = hyperscan.HS_FLAG_DOTALL | hyperscan.HS_FLAG_SINGLEMATCH
_OFFSETS = hyperscan.HS_EXT_FLAG_MIN_OFFSET | hyperscan.HS_EXT_FLAG_MAX_OFFSET


class Zone(msgspec.Struct):
    """A stretch at one end of the file, and the compiled clues that lie in it."""

    backwards: bool
    length: int
    database: bytes


class CompiledSieve(msgspec.Struct):
    zones: list[Zone]
    candidates: list[list[int]]
    """For each clue, the numbers of its signatures."""
    always: list[int]
    """The signatures that have no clue."""


def compile_sieve(signatures: Iterable[msgspec.Raw]) -> bytes:
    by_clue = defaultdict(list)
    for number, signature in enumerate(signatures):
        by_clue[best_clue(msgspec.msgpack.decode(signature, type=Signature))].append(number)
    always = by_clue.pop(None, [])
    zones: dict[tuple[bool, bool], dict[int, Clue]] = defaultdict(dict)
    for number, clue in enumerate(by_clue):
        assert clue is not None
        zones[clue.backwards, clue.max_end > NEAR_BYTES][number] = clue
    compiled = [_zone(clues, backwards) for (backwards, _), clues in zones.items()]
    return msgspec.msgpack.encode(CompiledSieve(compiled, list(by_clue.values()), always))


def _zone(clues: dict[int, Clue], backwards: bool) -> Zone:
    database = hyperscan.Database()
    database.compile(
        [clue.expression for clue in clues.values()],
        ids=list(clues),
        flags=_FLAGS,
        ext=[hyperscan.ExpressionExt(_OFFSETS, clue.min_end, clue.max_end) for clue in clues.values()],
    )
    return Zone(backwards, max(clue.max_end for clue in clues.values()), hyperscan.dumpb(database))


class Sieve:
    def __init__(self, compiled: CompiledSieve) -> None:
        self._candidates, self._always = compiled.candidates, compiled.always
        self._zones = []
        for zone in compiled.zones:
            database = hyperscan.loadb(zone.database, hyperscan.HS_MODE_BLOCK)
            database.scratch = hyperscan.Scratch(database)
            self._zones.append((database, zone.length, zone.backwards))

    @classmethod
    def load(cls, data: bytes) -> "Sieve | None":
        """None if it was compiled for another processor, or by another Hyperscan."""
        try:
            return cls(msgspec.msgpack.decode(data, type=CompiledSieve))
        except hyperscan.error:
            return None

    def candidates(self, subject: Subject) -> list[int]:
        found = self._always.copy()
        for database, length, backwards in self._zones:
            database.scan(subject.read(0, length, backwards), self._add, 0, found)
        return found

    def _add(self, clue: int, _start: int, _end: int, _flags: int, found: list[int]) -> None:
        found += self._candidates[clue]
