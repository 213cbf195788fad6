"""Generated crawls without digests, whose wrong lengths land where a record could end."""

import random
import re
from itertools import accumulate

import pytest

from tests.containers.builders import (
    SITE,
    STAMP,
    arc_record,
    arc_records,
    chunked,
    each_gzipped,
    gzipped,
    http,
    noise,
    prose,
    tar_of,
    warc_record,
)
from tests.containers.outcome import Outcome


def bare_warc_record(block, url=SITE, off_by=0):
    return warc_record(block, url, off_by=off_by, digest=False)


DIALECTS = {
    "arc": (arc_record, arc_records({})[0], b"\n"),
    "warc": (bare_warc_record, warc_record(b"software: x\r\n", kind="warcinfo", digest=False), b"\r\n\r\n"),
}
PACKINGS = {"plain": b"".join, "gzip": each_gzipped, "one stream": lambda records: gzipped(b"".join(records))}
FRAMINGS = {
    "length": http,
    "chunks": lambda body: http(chunked(body), "Transfer-Encoding: chunked", length=False),
    "none": lambda body: http(body, length=False),
}
dialects = pytest.mark.parametrize("dialect", DIALECTS)
packings = pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)


def some_body(chance):
    text = prose(chance.randrange(300), chance.random()).replace(b"\n", chance.choice([b"\n", b"\r\n\r\n"]))
    return chance.choice([text, noise(200, chance.random()), b""]) + chance.choice(
        [b"", b".\n", b".\n\n", b".\r\n\r\n"]
    )


def by_number(outcome):
    """The payload and the notes of each of the crawl's own members."""
    return {
        int(member.key.rpartition("/")[2]): (member.payload and member.payload.content.read(), member.notes)
        for member in outcome.members
        if member.depth == 1 and member.key.startswith(f"{STAMP}/{SITE}")
    }


def wrong_crawl(dialect, framing, seed):
    """The records, their payloads, the number of the wrong one, and whether its length runs over a whole record."""
    chance, (record, opening, trailer) = random.Random(seed), DIALECTS[dialect]
    bodies = [some_body(chance) for _ in range(5)]
    blocks, wrong = list(map(FRAMINGS[framing], bodies)), chance.randrange(5)
    records = [record(block, f"{SITE}{number}") for number, block in enumerate(blocks)]
    rest = blocks[wrong] + trailer + b"".join(records[wrong + 1 :])
    starts = list(accumulate(map(len, records[wrong + 1 :]), initial=len(blocks[wrong] + trailer)))
    breaks = [match.start() for match in re.finditer(b"(?=%b)" % trailer, rest)]
    near = [len(blocks[wrong]) + step for step in (-4, -2, -1, 1, 2, 4)]
    length = chance.choice(chance.choice([starts, [start - len(trailer) for start in starts], breaks, near]))
    records[wrong] = record(blocks[wrong], f"{SITE}{wrong}", off_by=length - len(blocks[wrong]))
    return [opening, *records], bodies, wrong, len(starts) > 1 and length > starts[0]


@dialects
@packings
@pytest.mark.parametrize("framing", FRAMINGS)
def test_a_wrong_length_is_put_right_or_flagged(dialect, pack, framing, seeds=range(60)):
    for seed in seeds:
        records, bodies, wrong, runs_over = wrong_crawl(dialect, framing, seed)
        found = by_number(Outcome("crawl", pack(records)))
        payload, notes = found.pop(wrong)
        assert found == {number: (body, ()) for number, body in enumerate(bodies) if number != wrong}, seed
        assert payload == bodies[wrong] or (notes and framing == "none" and not runs_over), seed


@dialects
@packings
def test_sound_crawls_keep_their_payloads(dialect, pack):
    record, opening, _ = DIALECTS[dialect]
    inner = opening + b"".join(record(http(prose(200, seed)), f"http://example.net/{seed}") for seed in range(3))
    bodies = [inner, inner[:-50], tar_of({"inner": inner}), b"A sample:\n" + inner + prose(99), prose(300) + b"\n\n"]
    lies = [lambda body, by=by: http(body, f"Content-Length: {len(body) + by}", length=False) for by in (-70, -9, 9)]
    for frame in [*FRAMINGS.values(), *lies, lambda body: http(body, "Content-Length: 0", length=False)]:
        records = [record(frame(body), f"{SITE}{number}") for number, body in enumerate(bodies)]
        found = by_number(Outcome("crawl", pack([opening, *records])))
        assert [payload for payload, _ in found.values()] == bodies
        assert not [note for _, notes in found.values() for note in notes if "the record" in note[1]]


@dialects
def test_a_server_whose_length_leads_to_a_later_record_is_not_believed(dialect):
    record, opening, _ = DIALECTS[dialect]
    later = record(http(b"later"), f"{SITE}1")
    first = record(http(b"abc", f"Content-Length: {3 + len(later)}", length=False), f"{SITE}0")
    assert Outcome("crawl", opening + first + later).bodies == [b"abc", b"later"]


@dialects
@packings
def test_a_length_that_takes_in_a_stray_line_break_is_flagged(dialect, pack):
    record, opening, trailer = DIALECTS[dialect]
    outcome = Outcome("crawl", pack([opening, record(http(b"abc"), off_by=len(trailer)) + trailer, record(http(b"x"))]))
    assert (len(outcome.bodies), len(outcome.warnings)) == (2, 1)
    assert "the record's end is unclear" in outcome.warnings[0]


@dialects
@pytest.mark.parametrize("framing", FRAMINGS)
@pytest.mark.parametrize("sign", [-1, 1])
def test_a_crawl_in_a_crawl_with_a_record_too_many_or_too_few(dialect, framing, sign):
    record, opening, trailer = DIALECTS[dialect]
    last, later = record(http(b"last"), "http://example.net/"), record(http(b"later"), f"{SITE}1")
    block = FRAMINGS[framing](opening + last)
    off_by = len(later) if sign > 0 else -len(last + trailer)
    found = by_number(Outcome("crawl", opening + record(block, f"{SITE}0", off_by=off_by) + later))
    assert found[0][1]
    assert framing == "none" or [payload for payload, _ in found.values()] == [opening + last, b"later"]


@packings
@pytest.mark.parametrize("digest", [False, True])
@pytest.mark.parametrize("kind", ["warcinfo", "request", "revisit", "resource"])
def test_no_kind_of_record_swallows_another(pack, digest, kind):
    later = warc_record(http(b"later"))
    outcome = Outcome("crawl", pack([warc_record(b"a: b", kind=kind, off_by=len(later), digest=digest), later, later]))
    assert (outcome.bodies[-2:], len(outcome.warnings), outcome.errors) == ([b"later"] * 2, 1, [])


def test_a_swallowed_record_is_found_in_a_block_bigger_than_the_buffer():
    big, later = bytes(5 << 20), arc_record(http(b"later"))
    data = arc_records({})[0] + arc_record(http(big, length=False), off_by=len(later)) + later
    assert list(map(len, Outcome("crawl", data).bodies)) == [len(big), 5]
