"""Steps as regular expressions, in the dialect that `re` and Hyperscan share. A dot must match any byte."""

from collections.abc import Iterable
from functools import cache
from itertools import combinations

from identifiers.pronom.model import Run, Step


def expression(steps: Iterable[Step]) -> bytes:
    return b"".join(gap(step.min_gap, step.max_gap) + either(step.options) for step in steps)


def gap(shortest: int, longest: int) -> bytes:
    if shortest == longest:
        return b".{%d}" % shortest if shortest else b""
    return b".{%d,%d}?" % (shortest, longest)


def either(options: tuple[Run, ...]) -> bytes:
    return b"(?:%b)" % b"|".join(b"".join(map(_byte, option)) for option in options)


def ambiguity(steps: Iterable[Step]) -> list[int]:
    """For each point where a backtracking matcher has a choice, how many ways it may have to try."""
    ways = []
    for step in steps:
        ways.append(step.max_gap - step.min_gap + 1)
        if any(_overlap(one, other) for one, other in combinations(step.options, 2)):
            ways.append(len(step.options))
    return [count for count in ways if count > 1]


def _overlap(one: Run, other: Run) -> bool:
    return not any(set(these).isdisjoint(those) for these, those in zip(one, other, strict=False))


@cache
def _byte(values: bytes) -> bytes:
    if len(values) == 1:
        return values if values.isalnum() else rb"\x%02x" % values[0]
    firsts = (value for value in values if value == 0 or value - 1 not in values)
    lasts = (value for value in values if value == 255 or value + 1 not in values)
    return b"[%b]" % b"".join(rb"\x%02x-\x%02x" % ends for ends in zip(firsts, lasts, strict=True))
