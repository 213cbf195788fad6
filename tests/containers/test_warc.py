import bz2
import gzip
import io
import lzma

import pytest

from archiventory.settings import Limits
from identifiers.binary.decoders import zstd_module
from tests.containers.builders import (
    SITE,
    STAMP,
    arc_record,
    arc_records,
    each_gzipped,
    gzipped,
    http,
    noise,
    prose,
    warc_record,
    warc_records,
)
from tests.containers.outcome import Outcome, reading_of

zstd = zstd_module()
FILES = {"a": prose(900), "b": noise(700), "c": b"", "d": b"ends with a blank line\r\n\r\n", "e": prose(300, 1)}
BODIES = list(FILES.values())


def split_gzip(records):
    data = b"".join(records)
    return each_gzipped(data[at : at + 211] for at in range(0, len(data), 211))


def zstd_with_dictionary(records, compress_it=False):
    dictionary = zstd.train_dict([warc_record(prose(200, seed)) for seed in range(100)], 2000)
    stored = zstd.compress(dictionary.dict_content) if compress_it else dictionary.dict_content
    frames = [zstd.compress(record, zstd_dict=dictionary) for record in records]
    return b"\x5d\x2a\x4d\x18" + len(stored).to_bytes(4, "little") + stored + b"".join(frames)


SEEKABLE = {
    "plain": b"".join,
    "gzip": each_gzipped,
    "zstd": lambda records: b"".join(map(zstd.compress, records)),
    "dictionary": zstd_with_dictionary,
    "compressed dictionary": lambda records: zstd_with_dictionary(records, compress_it=True),
}
PACKINGS = SEEKABLE | {
    "one gzip stream": lambda records: gzipped(b"".join(records)),
    "split": split_gzip,
    "bzip2": lambda records: bz2.compress(b"".join(records)),
    "xz": lambda records: lzma.compress(b"".join(records)),
}
packings = pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)


@packings
@pytest.mark.parametrize(("format", "records"), [("warc", warc_records), ("arc", arc_records)])
def test_every_packing_gives_the_same_members(pack, format, records):
    outcome = Outcome("crawl", pack(records(FILES)))
    assert outcome.files == {f"{STAMP}/{SITE}{name}": body for name, body in FILES.items()}
    assert (outcome.format, outcome.trouble) == (format, [])


@pytest.mark.parametrize("pack", SEEKABLE.values(), ids=SEEKABLE)
def test_reading_can_start_at_any_offset_fact(pack):
    data = pack(warc_records(FILES))
    facts = Outcome("crawl", data).facts
    ends = [int(fact["offset"]) + int(fact["length"]) for fact in facts]
    assert ends == [*(int(fact["offset"]) for fact in facts[1:]), len(data)]
    for index, fact in enumerate(facts):
        outcome = Outcome("crawl", data, start=int(fact["offset"]))
        assert (outcome.bodies, outcome.facts) == (BODIES[index:], facts[index:])


def test_no_offset_where_seeking_cannot_work():
    facts = Outcome("crawl", gzipped(b"".join(warc_records(FILES)))).facts
    assert [fact.get("offset") for fact in facts] == ["0", None, None, None, None]
    assert not any("length" in fact for fact in facts)


def test_facts():
    block = http(gzipped(b"gone"), "Content-Type: Text/HTML; charset=x", "Content-Encoding: gzip", status="404 No")
    record = warc_record(block, f"<{SITE}>", "WARC-Truncated: time", date="2015-03-04T05:06:07.123Z")
    assert Outcome("crawl", record).facts == [
        {
            "offset": "0",
            "length": str(len(record)),
            "date": "2015-03-04T05:06:07Z",
            "url": SITE,
            "status": "404",
            "declared_mime": "text/html",
            "encoding": "gzip",
            "truncated": "time",
            "content_type": "Text/HTML; charset=x",
        }
    ]


@packings
@pytest.mark.parametrize("off_by", [-300, -4, -1, 1, 2, 4, 9, 500, 10**15])
@pytest.mark.parametrize(("digest", "http_length"), [(True, False), (False, True)])
def test_a_wrong_length_is_mended(pack, off_by, digest, http_length):
    wrong = warc_record(http(prose(800), length=http_length), off_by=off_by, digest=digest)
    outcome = Outcome("crawl", pack([wrong, *warc_records(FILES), wrong]))
    assert outcome.bodies == [prose(800), *BODIES, prose(800)]
    assert (len(outcome.warnings), outcome.errors) == (2, [])


@packings
@pytest.mark.parametrize("off_by", [-30, -1, 1, 2, 9, 500])
def test_a_wrong_length_in_an_arc_is_mended(pack, off_by):
    records = arc_records(FILES)
    records.insert(1, arc_record(http(prose(800)), off_by=off_by))
    outcome = Outcome("crawl", pack(records))
    assert (outcome.bodies, outcome.errors) == ([prose(800), *BODIES], [])


@pytest.mark.parametrize("off_by", [-30, 9, 500])
def test_the_next_record_alone_mends_a_length(off_by):
    wrong = warc_record(noise(99), kind="resource", off_by=off_by, digest=False)
    outcome = Outcome("crawl", b"".join([wrong, *warc_records(FILES)]))
    assert (outcome.bodies, outcome.errors) == ([noise(99), *BODIES], [])


@pytest.mark.parametrize("pack", [b"".join, lambda records: gzipped(b"".join(records))])
def test_a_length_that_runs_over_more_than_the_buffer_holds(pack):
    big = bytes(12 << 20)
    outcome = Outcome("crawl", pack([warc_record(http(b"x"), off_by=10 << 20), *warc_records({"big": big})]))
    assert (outcome.bodies == [b"x", big], outcome.errors) == (True, [])


def test_a_wrong_length_around_a_crawl_in_a_crawl():
    inner = b"".join(warc_records(FILES))
    outcome = Outcome("crawl", warc_record(inner, kind="resource", off_by=-7) + warc_record(http(b"last")))
    assert (outcome.bodies, outcome.errors) == ([inner, *BODIES, b"last"], [])


@pytest.mark.parametrize("pack", [b"".join, each_gzipped])
@pytest.mark.parametrize("kept", [12, 70, 230, 600])
def test_a_crawler_that_went_on_after_a_cut_record(pack, kept):
    outcome = Outcome("crawl", pack([warc_record(http(noise(900)))[:kept], *warc_records(FILES)]))
    assert outcome.bodies[-5:] == BODIES
    assert outcome.errors


def test_a_cut_gives_the_offset_and_the_bytes_before_it():
    first = warc_record(http(b"whole"))
    outcome = Outcome("crawl", first + warc_record(http(noise(900)))[:-304])
    assert outcome.bodies == [b"whole", noise(900)[:600]]
    assert outcome.facts[1]["truncated"] == "cut"
    assert outcome.errors == [f"the record has 640 of the 940 bytes that it claims, at byte {len(first)}"]


def test_one_gzip_stream_gives_all_that_comes_before_the_damage():
    data = gzipped(b"".join(warc_records(FILES)))
    outcome = Outcome("crawl", data[:-8] + bytes(8))
    assert (outcome.bodies, len(outcome.errors)) == (BODIES, 1)


@pytest.mark.parametrize("name", ["crawl.warc.gz", "crawl"])
def test_a_damaged_first_record(name):
    data = each_gzipped(warc_records(FILES))
    outcome = Outcome(name, data[:10] + b"\xff" * 20 + data[30:])
    assert (outcome.bodies, len(outcome.errors)) == (BODIES[1:], 1)


def test_the_digest_shows_damage_in_a_plain_file():
    data = b"".join(warc_records(FILES)).replace(noise(700)[50:60], bytes(10))
    assert [bool(member.notes) for member in Outcome("crawl", data).members] == [False, True, False, False, False]
    assert Outcome("crawl", data).errors


@packings
def test_padding_is_only_a_warning(pack):
    outcome = Outcome("crawl", pack(warc_records(FILES)) + bytes(5000))
    assert (outcome.bodies, outcome.errors, len(outcome.warnings)) == (BODIES, [], 1)


def segments(block, size, origin="<urn:1>"):
    parts = [block[at : at + size] for at in range(0, len(block), size)]
    yield warc_record(parts[0], SITE, f"WARC-Record-ID: {origin}", "WARC-Segment-Number: 1")
    for number, part in enumerate(parts[1:], 2):
        fields = [f"WARC-Segment-Origin-ID: {origin}", f"WARC-Segment-Number: {number}"]
        total = [f"WARC-Segment-Total-Length: {len(block)}"] if number == len(parts) else []
        yield warc_record(part, SITE, *fields, *total, kind="continuation")


def test_segments_are_joined_wherever_they_are_split_and_whatever_lies_between():
    first, *rest = segments(http(gzipped(prose(900)), "Content-Encoding: gzip"), 25)
    outcome = Outcome("crawl", b"".join([first, *warc_records(FILES), *rest]))
    assert (outcome.bodies, outcome.trouble) == ([*BODIES, prose(900)], [])


def test_a_missing_segment_is_an_error():
    first, _, last = segments(http(noise(260)), 100)
    outcome = Outcome("crawl", first + last)
    assert outcome.bodies == [noise(260)[:60]]
    assert outcome.errors == ["the record's segment 2 is not in this file, at byte 0"]


def test_a_revisit_has_one_note_and_no_payload():
    data = warc_record(http(b""), SITE, "WARC-Payload-Digest: sha1:AB", kind="revisit") + warc_record(
        b"", kind="revisit"
    )
    members = Outcome("crawl", data).members
    assert [(m.payload, m.notes) for m in members] == [(None, (("revisit", "sha1:AB"),)), (None, (("revisit", "-"),))]


def test_further_record_types_leave_the_numbers_of_other_members_alone():
    data = warc_record(http(b"1")) + warc_record(b"{}", kind="metadata") + warc_record(http(b"2"))
    key = f"{STAMP}/{SITE}"
    outcome = Outcome("crawl", data, record_types=frozenset({"metadata"}))
    assert outcome.files == {key: b"1", f"{key}#metadata": b"{}", f"{key}#2": b"2"}
    assert [member.payload.record_type for member in outcome.members] == ["", "metadata", ""]
    assert Outcome("crawl", data).files == {key: b"1", f"{key}#2": b"2"}


def test_header_names_in_any_case_folded_values_and_a_url_that_ends_like_a_record():
    record = warc_record(http(b"x"), f"\r\n\t{SITE}WARC/1.0").replace(b"WARC-Type", b"warc-type")
    outcome = Outcome("crawl", b"\xef\xbb\xbf" + record)
    assert (outcome.files, outcome.trouble) == ({f"{STAMP}/{SITE}WARC/1.0": b"x"}, [])


@packings
@pytest.mark.parametrize(
    ("record", "limit"),
    [
        (warc_record(http(b"x"), SITE, "X: " + "y" * 3000), "header_bytes"),
        (warc_record(http(b"x", "X: " + "y" * 3000)), "header_bytes"),
        (warc_record(http(bytes(3000))), "member_bytes"),
        (warc_record(http(gzipped(bytes(3000)), "Content-Encoding: gzip")), "member_bytes"),
    ],
    ids=["WARC header", "HTTP header", "block", "decoded body"],
)
def test_past_a_limit_there_is_an_error_and_reading_goes_on(pack, record, limit):
    outcome = Outcome("crawl", pack([record, *warc_records(FILES)]), limits=Limits(**{limit: 2000}))
    assert outcome.bodies == BODIES
    assert [f"limits.{limit}" in error for error in outcome.errors] == [True]


def test_a_crawl_is_read_straight_through():
    class Counting(io.BytesIO):
        seeks = 0

        def seek(self, *where):
            self.seeks += 1
            return super().seek(*where)

    stream = Counting(each_gzipped(warc_records({str(seed): noise(50_000, seed) for seed in range(60)})))
    assert len(list(reading_of("crawl", stream))) == 60
    assert stream.seeks <= 3


def test_a_cut_crawl_in_a_crawl_keeps_its_own_records():
    inner = b"".join(warc_records(FILES))
    outcome = Outcome("crawl", warc_record(http(inner), f"{SITE}inner")[:-60])
    assert outcome.bodies[:5] == [inner[:-56], *BODIES[:4]]
    assert all(identifier.startswith(f"crawl/{STAMP}/{SITE}inner") for identifier in outcome.identifiers)


@pytest.mark.parametrize("pack", [b"".join, each_gzipped])
def test_every_length_may_be_absurd(pack):
    outcome = Outcome("crawl", pack([warc_record(http(prose(900)), off_by=10**12)] * 1500))
    assert (len(outcome.bodies), set(outcome.bodies), outcome.errors) == (1500, {prose(900)}, [])


@pytest.mark.parametrize("name_bytes", [5, 40_000])
def test_gzip_headers_with_further_fields(name_bytes):
    header = b"\x1f\x8b\x08\x0c" + bytes(6) + b"\4\0sl\0\0" + b"n" * name_bytes + b"\0"
    data = b"".join(header + gzipped(record)[10:] for record in warc_records(FILES))
    outcome = Outcome("crawl", data)
    assert (outcome.bodies, outcome.trouble) == (BODIES, [])
    outcome = Outcome("crawl", data[:-8] + bytes(8))
    assert (outcome.bodies, len(outcome.errors)) == (BODIES, 1)


@pytest.mark.parametrize("off_by", [-3, 9])
@pytest.mark.parametrize("is_extra", [False, True])
def test_a_wrong_length_and_a_body_that_starts_with_a_line_break(off_by, is_extra):
    block = http(b"\r\nbody", f"Content-Length: {4 if is_extra else 6}", length=False)
    outcome = Outcome("crawl", b"".join([*arc_records({}), arc_record(block, off_by=off_by), arc_record(http(b"x"))]))
    assert (outcome.bodies, outcome.errors) == ([b"body" if is_extra else b"\r\nbody", b"x"], [])


def test_a_damaged_zstd_dictionary_is_an_error():
    data = zstd_with_dictionary(warc_records(FILES))
    outcome = Outcome("crawl.warc.zst", data[:16] + b"\xff" * 40 + data[56:])
    assert outcome.bodies == []
    assert outcome.errors


@pytest.mark.parametrize("is_cut", [False, True])
def test_the_frames_of_a_crawl_in_a_broken_record_do_not_pass_for_the_outer_ones(is_cut):
    stored = gzip.compress(warc_record(http(each_gzipped(warc_records(FILES))), f"{SITE}inner"), 0)
    outcome = Outcome("crawl", stored[:-99] if is_cut else stored[:-8] + bytes(8))
    assert outcome.bodies[1:5] == BODIES[:4]
    assert all(identifier.startswith(f"crawl/{STAMP}/{SITE}inner") for identifier in outcome.identifiers)
