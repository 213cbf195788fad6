"""Matches a part at every position at once, so that no data can make it backtrack.

A set of positions is an integer. Position p of n bytes is bit n - p, so moving forwards is a shift to the right.
"""

from functools import cache

from identifiers.pronom.model import Part


def sweep(part: Part, data: bytes, last_start: int, core_end: int) -> int | None:
    """The earliest end of a match that starts at `last_start` or before, and whose core ends by `core_end`."""
    size = len(data)
    holding: dict[bytes, int] = {}
    live = _up_to(last_start, size)
    for index, step in enumerate(part.steps):
        starts, live = _spread(live >> step.min_gap, min(step.max_gap - step.min_gap, size)), 0
        for option in step.options:
            here = starts
            for values in option:
                if not here:
                    break
                if values not in holding:
                    holding[values] = int(data.translate(_digits(values)), 2)
                here = here >> 1 & holding[values]
            live |= here
        if index == part.core:
            live &= _up_to(core_end, size)
        if not live:
            return None
    return size + 1 - live.bit_length()


def _up_to(position: int, size: int) -> int:
    count = max(0, min(position, size) + 1)
    return (1 << count) - 1 << size + 1 - count


def _spread(positions: int, width: int) -> int:
    """Add the `width` positions that follow each one, by doubling."""
    done = 0
    while done < width:
        stride = min(done + 1, width - done)
        positions |= positions >> stride
        done += stride
    return positions


@cache
def _digits(values: bytes) -> bytes:
    return bytes(b"01"[value in values] for value in range(256))
