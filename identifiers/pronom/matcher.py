"""Decides exactly whether a signature matches, in time linear in the size of the data."""

import re
import sys
from functools import cache, cached_property

from identifiers.pronom.model import Part, Sequence, Signature, Step
from identifiers.pronom.patterns import choices, expression
from identifiers.pronom.search import StepSearch
from identifiers.pronom.subject import Subject
from identifiers.pronom.sweep import sweep

NO_MATCH = -1
_FIRST_WINDOW_BYTES = 1024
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
        self._choices = choices(part.steps)
        # `re` finds the leftmost match, which ends earliest only if all matches are equally long.
        self._leftmost_will_do = part.last or self._shortest == self._longest
        self._core_is_last = part.core == len(part.steps) - 1

    def find_end(self, subject: Subject, after: int) -> int:
        """The earliest end of a match; for the last part of a sequence, any end."""
        first = after + self._min_offset
        last = min(self._max_offset, subject.size - self._shortest, subject.core_end)
        span = max(_FIRST_WINDOW_BYTES, self._longest)
        while first <= last:
            data = subject.read(first, min(first + span, last) + self._longest, self._backwards)
            end = self._end_within(data, last - first, subject, first)
            if end is not None:
                return first + end
            first += span + 1
            if first <= last:
                first = self._skip(subject, first, last)
                span = max(span, min(span * 4, _LARGEST_WINDOW_BYTES))
        return NO_MATCH

    def _end_within(self, data: bytes, last_start: int, subject: Subject, offset: int) -> int | None:
        core_end = subject.core_end - offset
        if self._core_is_last:
            data = data[: max(core_end, 0)]
        tries = self._choices * (len(data) if last_start else 1)
        if self._leftmost_will_do and tries <= _BACKTRACKING_BUDGET and len(data) <= core_end:
            found = self._pattern.search(data) if last_start else self._pattern.match(data)
            return found.end() if found and found.start() <= last_start else None
        last = offset + min(last_start, len(data))
        if not data or self._skip(subject, offset, last) > last:
            return None
        return sweep(self._part, data, last_start, core_end)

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


def _bytes_to_search(sequence: Sequence) -> int:
    return sum(sys.maxsize if part.max_offset is None else part.max_offset - part.min_offset for part in sequence.parts)
