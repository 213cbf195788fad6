"""Finds where one step of a part next occurs."""

import re
from functools import cached_property
from typing import Any

import hyperscan

from identifiers.pronom.model import Run
from identifiers.pronom.patterns import either
from identifiers.pronom.subject import Subject

_SHORT_BYTES = 4096
_WINDOW_BYTES = 1 << 20
_LONGEST_RUN = 64


class StepSearch:
    def __init__(self, options: tuple[Run, ...]) -> None:
        self.shortest, self.longest = min(map(len, options)), max(map(len, options))
        self._expression = either(tuple(option[:_LONGEST_RUN] for option in options))
        self._search = re.compile(self._expression).search

    @cached_property
    def _database(self) -> Any:
        database = hyperscan.Database()
        database.compile([self._expression], flags=hyperscan.HS_FLAG_SINGLEMATCH)
        return database

    def not_before(self, subject: Subject, first: int, last: int, backwards: bool) -> int:
        """A position such that no occurrence starts from `first` up to it; past `last` if none is in the range."""
        last = min(last, subject.size - self.shortest)
        if last - first < _SHORT_BYTES:
            found = self._search(subject.read(first, last + self.longest, backwards))
            return first + found.start() if found else subject.size
        ends: list[int] = []
        for start in range(first, last + 1, _WINDOW_BYTES):
            window = subject.view(start, min(start + _WINDOW_BYTES, last) + self.longest, backwards)
            try:
                self._database.scan(window, _stop_at_first, context=ends)
            except hyperscan.ScanTerminated:
                return start + max(0, ends[0] - min(self.longest, _LONGEST_RUN))
        return subject.size


def _stop_at_first(_id: int, _start: int, end: int, _flags: int, ends: list[int]) -> bool:
    ends.append(end)
    return True
