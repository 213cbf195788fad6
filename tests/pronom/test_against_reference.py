"""The whole engine, from XML to PUIDs, against a matcher that simply tries everything."""

import random
from typing import NamedTuple

import pytest

from identifiers.pronom import matcher, search, sieve
from tests.pronom.build import binary_file

ALPHABET = b"ABC\0"
ITEMS = {"41": b"A", "42": b"B", "43": b"C", "00": b"\0", "'AB'": None, "[41:42]": b"AB", "[!41]": b"BC\0"}
ITEMS |= {"[&02]": b"BC", "[!&03]": b"AB\0", "[~01]": b"AC", "(41|00)": b"A\0"}


class Fragment(NamedTuple):
    low: int
    high: int
    options: list[list[str]]


class Sub(NamedTuple):
    low: int
    high: int
    left: list[Fragment]
    """From the sequence outwards, like `right`."""
    sequence: list[str]
    right: list[Fragment]


def reference(anchor, subs, data, limit):
    direction = -1 if anchor == "EOFoffset" else 1
    data, ends = data[::direction], {0}

    def beyond(edges, fragments, way):
        """The outer edges of all the ways to lay the fragments rightwards (1) or leftwards (-1) from the edges."""
        for low, high, options in fragments:
            runs = [allowed(option)[::direction] for option in options]
            inner = {edge + way * gap for edge in edges for gap in range(low, high + 1)}
            edges = {at + way * len(run) for at in inner for run in runs if holds(data, at - (way < 0) * len(run), run)}
        return edges

    for index, sub in enumerate(subs[::direction]):
        before, after = [sub.left, sub.right][::direction]
        run = allowed(sub.sequence)[::direction]
        low = min(ends, default=len(data)) + sub.low
        high = max(sub.low, sub.high) if index == 0 and anchor != "Variable" else len(data)
        ends = set()
        for at in range(len(data)):
            within = not limit or at + len(run) + core_extension(after) - 1 <= limit
            if within and holds(data, at, run) and any(low <= start <= high for start in beyond({at}, before, -1)):
                ends |= beyond({at + len(run)}, after, 1)
    return bool(ends)


def allowed(items):
    return [values for item in items for values in ([ITEMS[item]] if ITEMS[item] else [b"A", b"B"])]


def holds(data, at, run):
    return 0 <= at <= len(data) - len(run) and all(data[at + index] in values for index, values in enumerate(run))


def core_extension(fragments):
    length = 0
    for _, high, options in fragments:
        lengths = [len(allowed(option)) for option in options]
        if high or (len(lengths) > 1 and max(lengths) > 1):
            break
        length += lengths[0]
    return length


def random_sequence(rng):
    def items():
        return rng.choices(list(ITEMS), [6, 6, 6, 2, 3, *[1] * 6], k=rng.choice([1, 1, 2, 2, 3, 4]))

    def side():
        lows = rng.choices([0, 0, 0, 1, 3], k=rng.choice([0, 0, 1, 1, 2]))
        return [
            Fragment(low, low + rng.choice([0, 0, 2, 40]), [items() for _ in range(rng.choice([1, 1, 3]))])
            for low in lows
        ]

    count = rng.choice([1, 1, 2, 3])
    subs = [Sub(rng.choice([0, 0, 2]), rng.choice([0, 4, 60, 5000]), side(), items(), side()) for _ in range(count)]
    return rng.choice(["BOFoffset", "BOFoffset", "EOFoffset", "Variable"]), subs


def as_xml(anchor, subs):
    def side(tag, fragments):
        return "".join(
            f'<{tag} Position="{position}" MinOffset="{low}" MaxOffset="{high}">{" ".join(option)}</{tag}>'
            for position, (low, high, options) in enumerate(fragments, 1)
            for option in options
        )

    inside = "".join(
        f'<SubSequence SubSeqMinOffset="{sub.low}" SubSeqMaxOffset="{sub.high}">{side("LeftFragment", sub.left)}'
        f"<Sequence>{' '.join(sub.sequence)}</Sequence>{side('RightFragment', sub.right)}</SubSequence>"
        for sub in subs
    )
    return f'<ByteSequence Reference="{anchor}">{inside}</ByteSequence>'.replace("&", "&amp;")


# With these, short inputs take the paths that long ones do.
SHRUNK = {
    "as it is": {},
    "small windows": {(matcher, "_FIRST_WINDOW_BYTES"): 3, (matcher, "_LARGEST_WINDOW_BYTES"): 16},
    "no backtracking": {(matcher, "_BACKTRACKING_BUDGET"): 0, (sieve, "_LONGEST_SCAN_BYTES"): 0},
    "long searches": {(matcher, "_FIRST_WINDOW_BYTES"): 3, (search, "_SHORT_BYTES"): 2, (search, "_WINDOW_BYTES"): 7},
}


@pytest.mark.parametrize("limit", [0, 12])
@pytest.mark.parametrize("shrunk", SHRUNK)
def test_the_engine_agrees_with_the_reference(droid_with, monkeypatch, shrunk, limit):
    for (module, name), value in SHRUNK[shrunk].items():
        monkeypatch.setattr(module, name, value)
    rng = random.Random(f"{shrunk} {limit}")
    shared = [("BOFoffset", [Sub(0, 0, [], ["41", "42", "43", "41"], [])])]
    signatures = [[*rng.choice([[], [], shared]), random_sequence(rng)] for _ in range(100)]
    formats = [("".join(as_xml(*sequence) for sequence in signature), "") for signature in signatures]
    droid = droid_with(binary_file(formats), scan_bytes=limit)

    matched = 0
    for _ in range(40):
        data = rng.choice([b"", b"ABCA"]) + bytes(rng.choices(ALPHABET, [4, 4, 3, 1], k=rng.choice([1, 8, 30, 90])))
        expected = {
            f"fmt/{number}"
            for number, signature in enumerate(signatures, 1)
            if all(reference(*sequence, data, limit) for sequence in signature)
        }
        assert set(droid(data)["puid"]) - {"fmt/0"} == expected, data
        matched += len(expected)
    assert matched > 50
