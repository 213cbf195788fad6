import zlib

import brotli
import pytest

from identifiers.binary.decoders import zstd_module
from tests.containers.builders import SITE, chunked, gzipped, http, noise, prose, warc_record
from tests.containers.outcome import Outcome

TEXT = prose(300_000)
ENCODED = [
    ("gzip", gzipped(TEXT)),
    ("X-GZIP", gzipped(TEXT[:99]) + gzipped(TEXT[99:])),
    ("deflate", zlib.compress(TEXT)),
    ("deflate", zlib.compress(TEXT, wbits=-15)),
    ("br", brotli.compress(TEXT, quality=1)),
    ("zstd", zstd_module().compress(TEXT)),
    ("deflate, gzip", gzipped(zlib.compress(TEXT))),
    ("identity", TEXT),
]
CHUNKS = "Transfer-Encoding: chunked"


def read(block, *fields):
    return Outcome("crawl", warc_record(block, SITE, *fields))


@pytest.mark.parametrize(("coding", "body"), ENCODED, ids=[coding for coding, _ in ENCODED])
def test_encodings_with_and_without_chunks(coding, body):
    field = f"Content-Encoding: {coding}"
    for block in (http(body, field), http(chunked(body, 5000), field, CHUNKS, length=False)):
        outcome = read(block)
        assert (outcome.bodies == [TEXT], outcome.trouble) == (True, [])
        assert outcome.facts[0].get("encoding", "identity") == coding.lower()


@pytest.mark.parametrize(
    "claim", [CHUNKS, *(f"Content-Encoding: {name}" for name in ("gzip", "deflate", "br", "zstd"))]
)
def test_a_false_claim_leaves_any_body_as_it_is(claim):
    starts = [b"<html>", b"%PDF-1.4\n", b"GIF89a", b"\x89PNG\r\n", b"\xff\xd8\xff", b"face\n", b"0\n1\n", b"x^2", b"{"]
    bodies = [start + prose(200) for start in starts] + [noise(300, seed) for seed in range(100)]
    outcome = Outcome("crawl", b"".join(warc_record(http(body, claim)) for body in bodies))
    assert (outcome.bodies, outcome.errors, len(outcome.warnings)) == (bodies, [], len(bodies))


def test_a_false_claim_of_chunks_does_not_stop_decoding():
    assert read(http(gzipped(b"text"), CHUNKS, "Content-Encoding: gzip")).bodies == [b"text"]


@pytest.mark.parametrize(
    "block",
    [
        b"HTTP/1.1 200 OK\nA: b\n\nbody",
        b"HTTP/1.0 200\r\n\r\nbody",
        b"\r\nhttp/2 200\r\nno colon\r\nA : \0\r\n\r\nbody",
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n\r\nbody",
        b"ICY 200 OK\r\n\r\nbody",
        b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\n\r\nbody",
        b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\nbody",
        b"HTTP/1.1 200 OK\r\ntransfer-encoding : Chunked\r\n\r\n2;a=b\r\nbo\r\n02 \ndy\n0\r\nTrailer: x\r\n\r\n",
    ],
)
def test_odd_responses(block):
    outcome = read(block)
    assert (outcome.bodies, outcome.facts[0]["status"], outcome.errors) == ([b"body"], "200", [])


def test_a_body_that_the_crawler_cut_is_decoded_as_far_as_it_goes():
    block = http(chunked(gzipped(TEXT), 50_000), CHUNKS, "Content-Encoding: gzip", length=False)
    outcome = read(block[:9000], "WARC-Truncated: length")
    assert len(outcome.bodies[0]) > 9000
    assert TEXT.startswith(outcome.bodies[0])
    assert (outcome.facts[0]["truncated"], outcome.trouble) == ("length", [])


@pytest.mark.parametrize(
    "block",
    [http(TEXT)[:500], http(chunked(TEXT), CHUNKS)[:500], http(gzipped(TEXT), "Content-Encoding: gzip")[:500]],
    ids=["plain", "chunks", "gzip"],
)
def test_a_body_that_the_server_cut_is_a_warning(block):
    outcome = read(block)
    assert TEXT.startswith(outcome.bodies[0])
    assert (outcome.facts[0]["truncated"], outcome.errors, len(outcome.warnings)) == ("short body", [], 1)


def test_damage_in_a_body_is_an_error():
    assert read(http(gzipped(TEXT)[:-8] + bytes(8), "Content-Encoding: gzip")).errors
    assert read(http(b"2\r\nab\r\n2\r\nlonger than it says\r\n0\r\n\r\n", CHUNKS)).errors


def ranged(body, *fields, length=True):
    return read(http(body, *fields, status="206 Partial Content", length=length))


def multipart(file, *ranges):
    head = b"\r\n--cut\r\nContent-Type: text/plain\r\nContent-Range: bytes %d-%d/%d\r\n\r\n"
    parts = (head % (first, last, len(file)) + file[first : last + 1] for first, last in ranges)
    return b"".join(parts) + b"\r\n--cut--\r\n"


PARTS = 'Content-Type: multipart/byteranges; boundary="cut"'


@pytest.mark.parametrize(
    ("body", "field", "named"),
    [
        (b"abc", "Content-Range: bytes 0-2/9", "bytes 0-2 of 9"),
        (b"abc", "content-range: bytes=6-8/9", "bytes 6-8 of 9"),
        (b"abc", "Content-Range: bytes 0-2/*", "bytes 0-2 of an unknown total"),
        (b"", "Content-Range: bytes 0-2/9", "bytes 0-2 of 9"),
        (b"abc", "Content-Range: items 0-2/3", "names no range"),
        (b"abc", "Server: x", "names no range"),
        (multipart(b"abcdef", (4, 5), (0, 2)), PARTS, "bytes 0-2, 4-5 of 6"),
        (multipart(b"abcdef", (0, 2), (3, 5))[:-12], PARTS, "bytes 0-2 of 6"),
    ],
)
def test_part_of_a_file_is_marked(body, field, named):
    outcome = ranged(body, field)
    assert (outcome.bodies, outcome.facts[0]["truncated"], len(outcome.trouble)) == ([body], "partial", 1)
    assert named in outcome.warnings[0]


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        (b"abcdef", ["Content-Range: bytes 0-5/6", "Content-Type: text/plain"]),
        (multipart(b"abcdef", (3, 5), (0, 3), (1, 2)), [PARTS]),
        (chunked(multipart(b"abcdef", (0, 5))), [PARTS, CHUNKS]),
        (multipart(gzipped(b"abcdef"), (0, 9), (10, 25)), [PARTS, "Content-Encoding: gzip"]),
    ],
)
def test_ranges_that_cover_the_file_give_it_whole(body, fields):
    outcome = ranged(body, *fields, length=False)
    assert (outcome.bodies, outcome.trouble, outcome.facts[0]["declared_mime"]) == ([b"abcdef"], [], "text/plain")
    assert "truncated" not in outcome.facts[0]


@pytest.mark.parametrize("length", [False, True])
def test_a_whole_range_with_too_few_bytes_is_a_short_body(length):
    outcome = ranged(b"abc", "Content-Range: bytes 0-5/6", length=length)
    assert (outcome.facts[0]["truncated"], len(outcome.warnings)) == ("short body", 1)


@pytest.mark.parametrize(("coding", "body"), ENCODED[:6], ids=[coding for coding, _ in ENCODED[:6]])
def test_a_range_of_an_encoded_body_is_not_damaged(coding, body):
    for first in (0, *range(500, 520)):
        part = body[first : first + 9000]
        outcome = ranged(
            part, f"Content-Range: bytes {first}-{first + 8999}/{len(body)}", f"Content-Encoding: {coding}"
        )
        assert (outcome.facts[0]["truncated"], outcome.errors, len(outcome.warnings)) == ("partial", [], 1)
        assert outcome.bodies[0] == part if first else TEXT.startswith(outcome.bodies[0])
