"""A clue is a rare stretch of bytes that every match of a signature must hold."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from identifiers.pronom.model import Part, Run, Signature, Step
from identifiers.pronom.patterns import expression, gap

NEAR_BYTES = 4608
"""Most first clues lie this near the start."""
ANYWHERE = 1 << 62
_FARTHEST_BYTES = 1 << 20
_LONGEST_RUN = 32
_WIDEST_GAP = 32
_MOST_STEPS = 6
_NARROW_BYTES = 256
_COMMON_BITS = 12
_RARE_ENOUGH_BITS = 24
_FAR_COST_BITS = 12
_BACKWARDS_COST_BITS = 10


class Clue(NamedTuple):
    backwards: bool
    expression: bytes
    min_end: int
    max_end: int
    bits: float
    """How seldom it occurs by chance at one place."""


def first_clue(signature: Signature) -> Clue | None:
    """The best to look for in every file: rare, and near the start. None if nothing ties the signature to an end."""

    def merit(clue: Clue) -> tuple[float, float]:
        rarity = clue.bits - math.log2(clue.max_end - clue.min_end + 1)
        cost = _FAR_COST_BITS * (clue.max_end > NEAR_BYTES) + _BACKWARDS_COST_BITS * clue.backwards
        return min(rarity, _RARE_ENOUGH_BITS) - cost, rarity

    return max((clue for clue in _clues(signature) if clue.max_end <= _FARTHEST_BYTES), key=merit, default=None)


def second_clue(signature: Signature, first: Clue) -> Clue | None:
    """The best to tell the signature from others with the same first clue, such as one kind of XML from the rest."""
    later = (clue for clue in _clues(signature) if not clue.backwards and clue.max_end > first.max_end + _WIDEST_GAP)
    return max((clue for clue in later if clue.bits >= _RARE_ENOUGH_BITS), key=lambda clue: clue.bits, default=None)


def _clues(signature: Signature) -> Iterator[Clue]:
    for sequence in signature:
        for part in sequence.parts:
            low, high = part.min_offset, ANYWHERE if part.max_offset is None else part.max_offset
            for index, step in enumerate(part.steps):
                low, high = low + step.min_gap, high + step.max_gap
                stretch, bits = _stretch(part.steps[index : index + _MOST_STEPS])
                ends = low + stretch.shortest, high + stretch.longest
                # Places make Hyperscan slow to compile, so only clues that would be found everywhere get theirs.
                place = b"^" + gap(low, high) if bits < _COMMON_BITS and high < _NARROW_BYTES else b""
                yield Clue(sequence.backwards, place + expression(stretch.steps), *ends, bits)
                low, high = low + min(map(len, step.options)), high + max(map(len, step.options))


def _stretch(steps: tuple[Step, ...]) -> tuple[Part, float]:
    """The first steps, as far as they stay simple enough for Hyperscan to compile and run quickly."""
    taken, bits = list[Step](), 0.0
    for step in steps:
        low, high = (step.min_gap, step.max_gap) if taken else (0, 0)
        if high > _WIDEST_GAP or (low < high and bits >= _RARE_ENOUGH_BITS):
            break
        options = tuple(option[:_LONGEST_RUN] for option in step.options)
        taken.append(Step(low, high, options))
        bits += min(map(_bits, options)) - math.log2(high - low + 1)
        if options != step.options:
            break
    return Part(0, None, tuple(taken), 0, True), bits


def _bits(run: Run) -> float:
    """A rough measure: real files are far from random."""
    return sum(2 if values in (b"\0", b" ") else max(0, 6 - math.log2(len(values))) for values in run)
