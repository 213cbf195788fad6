import gzip
import hashlib
import pty
import subprocess
import sys
from itertools import pairwise

import pytest
from warcio import ArchiveIterator

from archiventory.errors import ArchiventoryError, UsageError
from archiventory.harvest.crawler.capture import Capture
from archiventory.harvest.crawler.client import Limits
from archiventory.harvest.crawler.crawl import Scope, crawl, start_url
from tests.command import COMMAND, archiventory
from tests.harvest.pages import jpeg, page, png
from tests.harvest.site import Site, answer, dripping, redirect


@pytest.fixture
def site():
    with Site() as site:
        yield site


def run(url, folder, levels=None, most_pages=100, delay=0, seconds=20, most_bytes=1 << 20, **guard):
    troubles = []
    with Capture(str(folder / "site.warc.gz"), url) as capture:
        limits = Limits(4, delay, seconds, most_bytes)
        counts = crawl(Scope(url, levels, most_pages), limits, capture, lambda *told: troubles.append(told), **guard)
    return counts, sorted(troubles)


def responses(path):
    with open(path, "rb") as file:
        return {
            record.rec_headers["WARC-Target-URI"]: record.content_stream().read()
            for record in ArchiveIterator(file)
            if record.rec_type == "response"
        }


def test_a_site_becomes_a_valid_warc_and_a_folder_of_distinct_images(site, tmp_path):
    srcset = '<img src="a.png" srcset="wide,2.png 2x,photo.png 3x">'
    site.routes = {
        "/robots.txt": b"User-agent: *\nDisallow: /private\n",
        "/": page(["gallery/", "/#top", "/moved", "/slow", "/private", "/loop", "/gone", "mailto:a@b"], ["logo.png"]),
        "/gallery/": page(["..", "/last"], ["../logo.png", "copy.png", "text.png"], srcset),
        "/moved": redirect("/last"),
        "/last": page(["/gallery/"]),
        "/loop": redirect("/loop"),
        "/slow": dripping(b"HTTP/1.1 200 OK\r\n\r\n"),
        "/logo.png": png(1),
        "/gallery/copy.png": png(1),
        "/gallery/a.png": answer(png(2), Content_Type="text/plain"),
        "/gallery/wide,2.png": png(3),
        "/gallery/photo.png": answer(jpeg(), Content_Type="image/png"),
        "/gallery/text.png": answer(page(), Content_Type="image/png"),
    }
    warc, folder = tmp_path / "site.warc.gz", tmp_path / "images"
    options = ["--full", "--delay", 0, "--timeout", 2, "--tools", "droid"]
    said = archiventory("crawl", site.url, "-o", warc, "--images", folder, *options, status=3).stderr.decode()

    assert site.paths == sorted([*site.routes, "/gone"])
    assert {headers["User-Agent"].partition("/")[0] for _, _, headers in site.requests} == {"archiventory"}
    assert said.splitlines()[-3:] == [
        "Links: found 11, captured 3, duplicates 4, disallowed 1, broken 2, errors 1.",
        "Images: found 7, captured 6, duplicates 1, errors 0.",
        "Responses: seen 13, stored 4, already stored 0, duplicates 1, wrong type 8, errors 0.",
    ]
    assert f"error: {site.url}/slow: no whole answer in 2 s" in said
    wanted = {"png": [png(1), png(2), png(3)], "jpg": [jpeg()]}
    assert {path.name for path in folder.iterdir()} == {
        "catalogue.sqlite",
        *(f"{hashlib.sha256(image).hexdigest()}.{kind}" for kind, images in wanted.items() for image in images),
    }
    check = subprocess.run([sys.executable, "-m", "warcio.cli", "check", "-v", warc], capture_output=True, check=True)
    assert check.stdout.count(b"digest pass") == 1 + 2 * 13


@pytest.mark.parametrize(("levels", "paths"), [(1, ["/", "/1.png"]), (2, ["/", "/1.png", "/2", "/2.png"])])
def test_levels(site, tmp_path, levels, paths):
    site.routes = {"/": page(["2"], ["1.png"]), "/2": page(["3"], ["2.png"]), "/1.png": png(1), "/2.png": png(2)}
    counts, _ = run(f"{site.url}/", tmp_path, levels)
    assert site.paths == [*paths, "/robots.txt"]
    assert counts.links["too deep"] == 1


def test_a_page_that_was_first_taken_for_an_image_is_still_followed(site, tmp_path):
    site.routes = {"/": page(["next"], ["next"]), "/next": page(["last"]), "/last": page()}
    run(f"{site.url}/", tmp_path)
    assert "/last" in site.paths


def test_an_endless_site_ends_at_the_limit_with_an_error(site, tmp_path):
    site.routes = {f"/{number}": page([number + 1, number + 2]) for number in range(50)}
    counts, troubles = run(f"{site.url}/0", tmp_path, most_pages=4)
    assert counts.links["captured"] == 4
    assert counts.errors and all("--max-pages" in cause for _, _, cause in troubles)


def test_size_and_time_are_limited_however_a_response_is_sent(site, tmp_path):
    site.routes = {
        "/big": b"x" * 5001,
        "/bomb": answer(gzip.compress(bytes(1 << 20)), Content_Encoding="gzip"),
        "/cut": answer(b"short", Content_Length=100, Connection="close"),
        "/slow-head": dripping(b"HTTP/1.1 200 OK\r\nX-Slow: "),
        "/unmeasured": answer(b"x" * 5001, Content_Length=None, Connection="close"),
    }
    site.routes["/"] = page(site.routes)
    counts, troubles = run(f"{site.url}/", tmp_path, seconds=1.5, most_bytes=5000)
    causes = {url.removeprefix(site.url): cause for _, url, cause in troubles}
    assert counts.errors == 5
    assert {path for path, cause in causes.items() if "--max-bytes" in cause} == {"/big", "/bomb", "/unmeasured"}
    assert "--timeout" in causes["/slow-head"]
    assert set(responses(tmp_path / "site.warc.gz")) == {f"{site.url}/", f"{site.url}/robots.txt"}


def test_a_page_that_ties_up_the_parser_costs_only_its_own_links(site, tmp_path):
    site.routes = {"/": page(["nested", "next"]), "/nested": page(extra="<div>" * 1_000_000), "/next": page(["last"])}
    command = ["crawl", site.url, "-o", tmp_path / "site.warc", "--full", "--delay", 0, "--timeout", 1.5]
    assert b"/nested: it is captured, but its links" in archiventory(*command, status=3).stderr
    assert "/last" in site.paths


def test_encoded_responses_and_addresses_outside_ascii(site, tmp_path):
    packed = gzip.compress(page(["é", "old"]).decode().encode("latin-1"))
    site.routes = {
        "/": answer(
            b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed),
            Content_Length=None,
            Transfer_Encoding="chunked",
            Content_Encoding="gzip",
            Content_Type="text/html; charset=iso-8859-1",
        ),
        "/%C3%A9": b"accented",
        "/old": redirect("/caf\xe9"),
        "/caf%E9": b"moved",
    }
    assert run(f"{site.url}/", tmp_path)[1] == []
    captured = responses(tmp_path / "site.warc.gz")
    assert captured[f"{site.url}/"] == gzip.decompress(packed)
    assert (captured[f"{site.url}/%C3%A9"], captured[f"{site.url}/caf%E9"]) == (b"accented", b"moved")


@pytest.mark.parametrize(("delay", "robots"), [(0.2, b""), (0, b"User-agent: archiventory\nCrawl-delay: 0.2")])
def test_the_rate_is_limited(site, tmp_path, delay, robots):
    site.routes = {"/": page("abcd"), "/robots.txt": robots}
    run(f"{site.url}/", tmp_path, delay=delay)
    times = [time for _, time, _ in site.requests]
    assert sum(later - earlier for earlier, later in pairwise(times)) > 0.2 * 4


def test_a_busy_server_is_asked_again(site, tmp_path):
    answers = iter([answer(b"", 429, Retry_After=0), answer(page())])
    site.routes = {"/": lambda handler: next(answers)(handler)}
    assert run(f"{site.url}/", tmp_path)[0].links["captured"] == 1


@pytest.mark.parametrize(
    ("robots", "cause"),
    [
        (b"\xef\xbb\xbfUser-agent: archiventory\r\nDisallow: /\r\n", "robots.txt disallows it"),
        (redirect("/rules"), "robots.txt disallows it"),
        (answer(b"", 500), "robots.txt cannot be read: status 500"),
        (b"User-agent: *\nCrawl-delay: 86400", "--delay 86400"),
    ],
)
def test_a_start_that_robots_txt_bars_leaves_no_file(site, tmp_path, robots, cause):
    site.routes = {"/": page(), "/robots.txt": robots, "/rules": b"User-agent: *\nDisallow: /*"}
    with pytest.raises(ArchiventoryError, match=cause):
        run(f"{site.url}/", tmp_path)
    assert "/" not in site.paths
    assert list(tmp_path.iterdir()) == []


def test_odd_answers_are_decoded_or_named(site, tmp_path):
    site.routes = {
        "/": page(["/old", "/bomb", "/false", "/cut", "/noise"]),
        "/old": answer(gzip.compress(page(images=["/a.png"])), Content_Encoding="x-gzip"),
        "/a.png": png(),
        "/bomb": answer(gzip.compress(bytes(2 << 20)), Content_Encoding="x-gzip"),
        "/false": answer(page(), Content_Encoding="gzip"),
        "/cut": answer(b"<html>", Content_Length=99, Connection="close"),
        "/noise": lambda handler: handler.wfile.write(b"noise\r\n\r\n"),
    }
    _, troubles = run(f"{site.url}/", tmp_path)
    captured = responses(tmp_path / "site.warc.gz")
    assert (captured[f"{site.url}/old"], captured[f"{site.url}/a.png"]) == (page(images=["/a.png"]), png())
    assert [cause.partition(":")[0] for _, _, cause in troubles] == [
        "it is larger than 1,048,576 bytes (--max-bytes)",
        "its body breaks off",
        "its body is not in the encoding that it claims",
        "the answer is not HTTP",
    ]


def test_a_terminal_shows_progress(site, tmp_path):
    site.routes = {"/": page(images=["a.png"]), "/a.png": png()}
    screen, terminal = pty.openpty()
    with open(screen, "rb", 0) as shown, open(terminal, "wb") as stderr:
        subprocess.run([*COMMAND, "crawl", site.url, "-o", tmp_path / "a.warc"], stderr=stderr, check=True)
        assert b"Captured: links 1, images 1" in shown.read(4096)


def test_the_output_is_not_a_folder(tmp_path):
    with pytest.raises(UsageError):
        Capture(f"{tmp_path}/new/", "http://a.example/")


def test_an_earlier_capture_is_not_replaced(tmp_path):
    (tmp_path / "site.warc.gz").write_bytes(b"earlier")
    with pytest.raises(UsageError, match="exists already"):
        Capture(str(tmp_path / "site.warc.gz"), "")


def test_start_addresses_as_people_type_them():
    assert start_url(" Example.org:8080/a b#top") == "https://example.org:8080/a%20b"
    for typed in ("file:///notes.txt", "/notes.txt", "ftp://example.org/", "https://user:hunter2@example.org/"):
        with pytest.raises(UsageError) as refusal:
            start_url(typed)
        assert "hunter2" not in str(refusal.value)
