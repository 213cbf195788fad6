"""Chooses for each signature one clue: a rare stretch that any match must have near one end of the file."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from identifiers.pronom.model import Part, Run, Signature, Step
from identifiers.pronom.patterns import expression

NEAR_BYTES = 4608
"""Most clues lie this near the start. The few others are sought apart, because fewer are found faster."""
_FARTHEST_BYTES = 1 << 20
_LONGEST_RUN = 32
_WIDEST_GAP = 16
_MOST_STEPS = 6
_RARE_ENOUGH_BITS = 24
_FAR_COST_BITS = 8
_BACKWARDS_COST_BITS = 10


class Clue(NamedTuple):
    backwards: bool
    expression: bytes
    min_end: int
    max_end: int


def best_clue(signature: Signature) -> Clue | None:
    """None if nothing ties the signature to an end."""
    scored = [found for sequence in signature for found in _clues(sequence.parts[0], sequence.backwards)]
    return max(scored)[-1] if scored else None


def _clues(part: Part, backwards: bool) -> Iterator[tuple[float, float, Clue]]:
    if part.max_offset is None:
        return
    low, high = part.min_offset, part.max_offset
    for index, step in enumerate(part.steps):
        low, high = low + step.min_gap, high + step.max_gap
        stretch = Part(0, None, tuple(_stretch(part.steps[index:])), 0, True)
        clue = Clue(backwards, expression(stretch.steps), low + stretch.shortest, high + stretch.longest)
        rarity = sum(min(map(_bits, step.options)) for step in stretch.steps) - math.log2(high - low + 1)
        cost = _FAR_COST_BITS * (clue.max_end > NEAR_BYTES) + _BACKWARDS_COST_BITS * backwards
        if clue.max_end <= _FARTHEST_BYTES:
            yield min(rarity, _RARE_ENOUGH_BITS) - cost, rarity, clue
        low, high = low + min(map(len, step.options)), high + max(map(len, step.options))


def _stretch(steps: tuple[Step, ...]) -> Iterator[Step]:
    """The first steps, as far as they stay simple enough for Hyperscan to compile quickly."""
    for index, step in enumerate(steps[:_MOST_STEPS]):
        if index and not step.min_gap == step.max_gap <= _WIDEST_GAP:
            return
        gap = step.min_gap if index else 0
        options = tuple(option[:_LONGEST_RUN] for option in step.options)
        yield Step(gap, gap, options)
        if options != step.options:
            return


def _bits(run: Run) -> float:
    """A rough measure of how seldom real files hold the run by chance."""
    return sum(2 if values in b"\x00 " else max(0, 6 - math.log2(len(values))) for values in run)
