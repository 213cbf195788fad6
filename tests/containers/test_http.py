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
