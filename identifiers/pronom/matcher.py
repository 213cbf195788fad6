"""Decides exactly whether a signature matches, in time linear in the size of the data."""

import math
import re
import sys
from bisect import bisect
from functools import cache, cached_property

from identifiers.pronom.model import Part, Sequence, Signature, Step
from identifiers.pronom.patterns import ambiguity, expression
from identifiers.pronom.search import StepSearch
from identifiers.pronom.subject import Subject
from identifiers.pronom.sweep import sweep

NO_MATCH = -1
_FIRST_WINDOW_BYTES = 1280
_LARGEST_WINDOW_BYTES = 1 << 20
_BACKTRACKING_BUDGET = 1 << 21
"""How many tries `re` may need, at worst, in one window."""


class SignatureMatcher:
    def __init__(self, signature: Signature) -> None:
        self.needs_end = any(sequence.backwards for sequence in signature)
        self._sequences = [
            [_part_matcher(part, sequence.backwards) for part in sequence.parts]
            for sequence in sorted(signature, key=_bytes_to_search)
        ]

    def matches(self, subject: Subject) -> bool:
        # The gap after a part has no upper bound, so its earliest end is always the best.
        ends = subject.ends
        for parts in self._sequences:
            end = 0
            for part in parts:
                key = (part, end)
                if (known := ends.get(key)) is None:
                    known = ends[key] = part.find_end(subject, end)
                if (end := known) == NO_MATCH:
                    return False
        return True


class PartMatcher:
    def __init__(self, part: Part, backwards: bool) -> None:
        self._part, self._backwards = part, backwards
        self._shortest, self._longest = part.shortest, part.longest
        self._min_offset = part.min_offset
        self._max_offset = sys.maxsize if part.max_offset is None else part.max_offset
        self._pattern = re.compile(expression(part.steps), re.DOTALL)
        self._largest_window = max(_LARGEST_WINDOW_BYTES, 2 * self._longest)
        # `re` finds the leftmost match, which ends earliest only if all matches are equally long.
        self._longest_for_re = _safe_length(part) if part.last or self._shortest == self._longest else 0
        self._core_is_last = part.core == len(part.steps) - 1

    def find_end(self, subject: Subject, after: int) -> int:
        """The earliest end of a match; for the last part of a sequence, any end."""
        first = after + self._min_offset
        last = subject.size - self._shortest
        if last > self._max_offset:
            last = self._max_offset
        if last > subject.core_end:
            last = subject.core_end
        length = _FIRST_WINDOW_BYTES
        while first <= last:
            # Most matches are near, so windows start small. The earliest end in a window is the earliest of all.
            needed = last + self._longest
            stop = first + length if first + length < needed else needed
            end = self._end_within(subject, first, last, stop)
            if end is not None:
                return first + end
            if stop == needed or stop >= subject.size:
                break
            first = self._skip(subject, max(first, stop - self._longest + 1), last)
            length = min(length * 4, self._largest_window)
        return NO_MATCH

    def _end_within(self, subject: Subject, first: int, last: int, stop: int) -> int | None:
        if stop > subject.core_end and self._core_is_last:
            stop = max(first, subject.core_end)
        data = subject.read(first, stop, self._backwards)
        if stop <= subject.core_end and len(data) <= self._longest_for_re:
            found = self._pattern.search(data) if first < last else self._pattern.match(data)
            return found.end() if found and first + found.start() <= last else None
        last = min(last, stop - self._shortest)
        if last < first or self._skip(subject, first, last) > last:
            return None
        return sweep(self._part, data, last - first, subject.core_end - first)

    def _skip(self, subject: Subject, first: int, last: int) -> int:
        """Pass over the starts that cannot match because some step does not occur within reach of them."""
        earliest, reach = first, 0
        for step, search in self._searches:
            reach += step.max_gap
            earliest = search.not_before(subject, earliest + step.min_gap, last + reach, self._backwards)
            if earliest >= subject.size or earliest > last + reach:
                return last + 1
            first = max(first, earliest - reach)
            earliest += search.shortest
            reach += search.longest
        return first

    @cached_property
    def _searches(self) -> list[tuple[Step, StepSearch]]:
        return [(step, _step_search(step.options)) for step in self._part.steps]


_part_matcher = cache(PartMatcher)
_step_search = cache(StepSearch)


def _safe_length(part: Part) -> int:
    """The longest window in which no data can make `re` exceed its budget."""
    ways = ambiguity(part.steps)
    one_start = part.min_offset == part.max_offset

    def tries(length: int) -> int:
        return math.prod(min(count, length) for count in ways) * (1 if one_start else length)

    return bisect(range(1, 2 * _LARGEST_WINDOW_BYTES), _BACKTRACKING_BUDGET, key=tries)


def _bytes_to_search(sequence: Sequence) -> int:
    return sum(sys.maxsize if part.max_offset is None else part.max_offset - part.min_offset for part in sequence.parts)
