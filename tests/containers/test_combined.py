"""Two faults in one file."""

import io
import zipfile

import pytest

from archiventory.containers.streams import frames
from identifiers.binary.decoders import zstd_module
from identifiers.binary.unpacking import Unpacking
from tests.containers.builders import (
    SITE,
    arc_record,
    arc_records,
    each_gzipped,
    gzipped,
    http,
    noise,
    prose,
    warc_record,
    warc_records,
    zip_of,
)
from tests.containers.outcome import Outcome

FILES = {"a": prose(900), "b": noise(700)}
BODIES = list(FILES.values())
OPENING = arc_records({})[0]


@pytest.mark.parametrize("kept", [1, 4, 9])
@pytest.mark.parametrize("off_by", [-3, 2, 9])
@pytest.mark.parametrize(("opening", "record"), [(b"", warc_record), (OPENING, arc_record)], ids=["warc", "arc"])
def test_a_wrong_length_before_a_cut_first_line(opening, record, off_by, kept):
    outcome = Outcome("a", opening + record(http(noise(99)), off_by=off_by) + record(b"lost")[:kept])
    assert outcome.bodies == [noise(99)]
    assert [error.partition(",")[0] for error in outcome.errors] == ["a record's header is cut short"]


def test_a_line_break_too_many_that_the_arc_length_leaves_out():
    block = http(prose(50)).replace(b"\r\n\r\n", b"\r\n" * 3)
    outcome = Outcome("a.arc", OPENING + arc_record(block, off_by=-2) + arc_record(http(b"next")))
    assert (outcome.bodies, outcome.errors) == ([prose(50), b"next"], [])


@pytest.mark.parametrize("pack", [b"".join, each_gzipped])
def test_a_body_that_starts_with_a_line_break_under_a_length_that_is_two_too_long(pack):
    outcome = Outcome("a", pack([OPENING, arc_record(http(b"\r\nbody"), off_by=2), arc_record(http(b"next"))]))
    assert (outcome.bodies, outcome.errors) == ([b"\r\nbody", b"next"], [])


def test_a_record_that_ends_in_a_cut_gzip_member_and_starts_in_the_one_before():
    data = b"".join(warc_records(FILES))
    outcome = Outcome("a.warc.gz", gzipped(data[:100]) + gzipped(data[100:])[:-300])
    assert outcome.bodies[0] == BODIES[0]
    assert outcome.facts[1]["truncated"] == "cut"


@pytest.mark.parametrize("letters", range(1, 6))
def test_a_gzip_member_that_starts_inside_a_scheme(letters):
    record = arc_record(http(b"body"), "https://example.org/")
    outcome = Outcome("a.arc.gz", each_gzipped([OPENING + record[:letters], record[letters:]]))
    assert (outcome.bodies, outcome.facts[0]["url"], outcome.trouble) == ([b"body"], "https://example.org/", [])


@pytest.mark.parametrize(("name", "records"), [("a.warc.gz", arc_records), ("a.arc.gz", warc_records)])
def test_a_broken_first_member_and_the_other_format_in_the_name(name, records):
    outcome = Outcome(name, gzipped(b"")[:10] + b"\7" * 50 + each_gzipped(records(FILES)[-2:]))
    assert (outcome.bodies, len(outcome.errors)) == (BODIES, 1)


def test_a_damaged_revisit_gives_no_digest():
    data = bytearray(gzipped(warc_record(b"", SITE, "WARC-Payload-Digest: sha1:A", kind="revisit")))
    data[-6] ^= 1
    (member,) = Outcome("a.warc.gz", bytes(data)).members
    assert [kind for kind, _ in member.notes] == ["error"]


def test_a_cut_zip_whose_last_entry_is_a_zip_that_deflate_left_bare():
    inner, stream = zip_of({"inner": noise(200_000)}), io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for name, body in {**FILES, "inner.zip": inner}.items():
            archive.writestr(name, body)
        outcome = Outcome("a.zip", stream.getvalue())
    assert outcome.bodies == [*BODIES, inner, noise(200_000)]


def test_bytes_that_only_look_like_frames_are_not_tried_one_by_one(monkeypatch):
    tried = []
    monkeypatch.setattr(frames, "Unpacking", lambda *args: tried.append(1) or Unpacking(*args))
    record = zstd_module().compress(warc_record(http(b"body")))
    outcome = Outcome("a.warc.zst", record + record[:4] * 50_000 + bytes(200) + record)
    assert outcome.bodies == [b"body"] * 2
    assert len(tried) < 20_000


@pytest.mark.parametrize("second", ["Content-Encoding: UTF-8", "content-encoding: ISO-8859-1", "CONTENT-ENCODING:"])
def test_an_encoding_on_one_line_and_nonsense_on_another(second):
    outcome = Outcome("a.warc", warc_record(http(gzipped(b"body"), "Content-Encoding: gzip", second)))
    assert (outcome.bodies, outcome.errors) == ([b"body"], [])


def test_a_cut_stored_entry_without_sizes_is_not_taken_for_whole():
    outcome = Outcome("a.zip", zip_of(FILES, zipfile.ZIP_STORED, streamed=True)[:1200])
    assert [facts.get("truncated") for facts in outcome.facts] == [None, "cut"]
    assert [len(member.notes) for member in outcome.members] == [0, 1, 1]


@pytest.mark.parametrize("kept", range(4))
def test_a_descriptor_without_a_signature_before_a_cut_signature(kept):
    data = zip_of(FILES, zipfile.ZIP_STORED, streamed=True).replace(b"PK\7\x08", b"")
    assert Outcome("a.zip", data[: data.rindex(b"PK\3\4") + kept]).bodies == BODIES[:1]
