"""The web store, and through it the stream that all remote stores share."""

import contextlib
import gzip
import io
import os
import random
import zipfile
from pathlib import Path

import pytest

from archiventory.storage import NotFound, Outage, StorageError, store_for
from archiventory.storage.remote_file import BLOCK_BYTES
from tests.command import archiventory, scan_rows

SAMPLES = Path(__file__).parents[2] / "samples"
DATA = random.Random(0).randbytes(20_000_000)


def opened(url):
    return store_for(url).open(url)


def read(url):
    with opened(url) as stream:
        return stream.read()


@pytest.mark.parametrize("size", [0, 1, BLOCK_BYTES, BLOCK_BYTES + 1, len(DATA)])
@pytest.mark.parametrize("server", ["ranges", "no ranges", "no length"])
def test_reading_and_seeking_match_a_local_file(web, size, server):
    web.has_ranges, web.has_length = server == "ranges", server != "no length"
    url, local, choose = web.serve("file", DATA[:size]), io.BytesIO(DATA[:size]), random.Random(size)
    assert read(url) == DATA[:size]
    assert len(web.requests) == 1
    assert store_for(url).stat(url).size == (size if web.has_length else None)
    with opened(url) as stream:
        for _ in range(60):
            offset, count = choose.randrange(size + 5), choose.choice([1, 1000, 300_000])
            assert (stream.seek(offset), stream.read(count)) == (local.seek(offset), local.read(count))
        assert stream.seek(0, os.SEEK_END) == size
    assert len(web.requests) < 30


@pytest.mark.parametrize("order", ["stored", "reversed"])
def test_a_zip_of_many_small_entries_takes_few_requests(web, order):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for number in range(5000):
            archive.writestr(str(number), DATA[number : number + 4000])
    with opened(web.serve("many.zip", packed.getvalue())) as stream, zipfile.ZipFile(stream) as archive:
        entries = archive.infolist()[:: 1 if order == "stored" else -1]
        assert sum(len(archive.read(entry)) for entry in entries) == 5000 * 4000
    assert len(web.requests) <= (4 if order == "stored" else 25)


def test_a_dropped_connection_continues_from_its_offset(web):
    web.drop_after = 100_001
    assert read(web.serve("file", DATA[:350_000])) == DATA[:350_000]
    assert [request["Range"] for request in web.requests] == [f"bytes={n * 100_001}-" for n in range(4)]


def test_without_ranges_it_continues_by_skipping(web):
    web.has_ranges, web.drop_after = False, 300_000
    with opened(web.serve("file", DATA)) as stream:
        web.drop_after = None
        assert stream.read() == DATA
    assert len(web.requests) == 2


def test_it_gives_up_after_a_few_tries(web):
    web.drop_at = 300_000
    with pytest.raises(StorageError, match="at byte 300000") as failure:
        read(web.serve("file", DATA))
    assert not isinstance(failure.value, Outage)  # One dead web server must not fail a cluster's job.
    assert len(web.requests) == 5


@pytest.mark.parametrize("change", ["ETag", "Last-Modified", "longer", "shorter"])
def test_a_file_that_changed_is_not_spliced(web, change):
    web.drop_after = 1000
    with opened(web.serve("file", DATA[:5000])) as stream:
        if change in web.headers:
            web.headers = web.headers | {change: "other"}
        else:
            web.serve("file", DATA[: 6000 if change == "longer" else 500])
        with pytest.raises(StorageError, match="changed while"):
            stream.read()


def test_a_busy_server_is_asked_again_and_a_refusal_is_not(web):
    url = web.serve("file", b"data")
    web.statuses = [503, 429]
    assert read(url) == b"data"
    web.statuses = [403]
    with pytest.raises(StorageError, match=r"^HTTP 403 Forbidden$"):
        read(url)
    with pytest.raises(NotFound):
        store_for(url).stat(f"{url}.gone")


def test_a_file_labelled_as_gzip_encoded_keeps_its_bytes(web):
    web.headers = {"Content-Encoding": "gzip"}
    assert read(web.serve("a.warc.gz", packed := gzip.compress(b"WARC"))) == packed


def test_a_scan_by_base_uri_equals_the_local_one(web, tmp_path):
    names = sorted(path.name for path in SAMPLES.iterdir())
    for name in names:
        web.serve(f"crawl data/{name}", (SAMPLES / name).read_bytes())
    url = web.serve("warc.paths.gz", gzip.compress("".join(f"crawl data/{name}\n" for name in names).encode()))
    tools = ["--tools", "record,hash", "--num-cores", "1"]
    assert sorted(scan_rows("--list", url, "--base-uri", web.url, *tools)) == sorted(scan_rows(SAMPLES, *tools))


def test_credentials_are_used_and_never_shown(web, tmp_path):
    web.serve("good.zip", (SAMPLES / "containerfile.zip").read_bytes())
    root = web.url.replace("//", "//reader:hunter2@")
    urls = [f"{root}/{name}?X-Amz-Signature=hunter2" for name in ("good.zip", "gone.zip")]
    run = archiventory(*urls, "--tools", "hash", "--num-cores", "1", "-o", tmp_path / "out", status=3)
    written = b"".join(path.read_bytes() for path in (tmp_path / "out").iterdir())
    assert {request["Authorization"] for request in web.requests} == {"Basic cmVhZGVyOmh1bnRlcjI="}
    assert b"good.zip/index.html" in written
    assert b"HTTP 404" in written
    assert b"hunter2" not in written + run.stdout + run.stderr


@pytest.mark.parametrize("is_replaced", [False, True])
def test_two_versions_are_never_joined_even_if_the_server_names_none(web, is_replaced):
    web.headers, web.drop_at, old = {}, 3 * BLOCK_BYTES + 5, b"old " * BLOCK_BYTES
    with store_for(url := web.serve("a", old)).open(url) as stream:
        web.drop_at = None
        web.serve("a", b"new " * BLOCK_BYTES if is_replaced else old)
        with pytest.raises(StorageError, match="changed") if is_replaced else contextlib.nullcontext():
            assert stream.read() == old
