import contextlib
import hashlib
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from identifiers import MissingRequirement, downloads

JAR = bytes(range(256)) * 2000
PIN = hashlib.sha256(JAR).hexdigest()
COORDINATE, PATH = "org.example:thing:1.0", "/repo/org/example/thing/1.0/thing-1.0.jar"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A slow repository with one jar. It lists the requests that it got."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            time.sleep(server.delay)
            self.send_response(200 if self.path == PATH else 404)
            self.send_header("Content-Length", str(len(JAR)))
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.write(JAR[: server.cut])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.delay, server.cut = [], 0, None
        server.url = f"http://127.0.0.1:{server.server_port}/repo"
        monkeypatch.setenv(downloads.CACHE_VARIABLE, str(tmp_path / "cache"))
        monkeypatch.setenv(downloads.MIRROR_VARIABLE, server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def cached_files():
    return [path.name for path in (downloads.cache_dir() / "maven").glob("[!.]*")]


def test_a_jar_is_fetched_once(mirror):
    for _ in range(2):
        assert downloads.fetch_maven(COORDINATE, PIN).read_bytes() == JAR
    assert mirror.requests == [PATH]


def test_processes_that_start_together_share_one_download(mirror):
    mirror.delay = 0.7
    program = f"from identifiers.downloads import *; print(fetch_maven({COORDINATE!r}, {PIN!r}).stat().st_size)"
    processes = [subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) for _ in range(4)]
    assert [int(process.communicate()[0]) for process in processes] == [len(JAR)] * 4
    assert mirror.requests == [PATH]


def test_a_wrong_hash_is_refused_and_not_kept(mirror):
    with pytest.raises(MissingRequirement, match=f"has SHA-256 {PIN}, not 0+"):
        downloads.fetch_maven(COORDINATE, "0" * 64)
    assert cached_files() == []


def test_a_broken_download_is_not_kept(mirror):
    mirror.cut = 1000
    with pytest.raises(MissingRequirement, match="cannot fetch"):
        downloads.fetch_maven(COORDINATE, PIN)
    assert cached_files() == []


def test_a_failure_gives_the_fix_but_not_the_password(mirror, monkeypatch):
    monkeypatch.setenv(downloads.MIRROR_VARIABLE, mirror.url.replace("//", "//user:hunter2@"))
    with pytest.raises(MissingRequirement, match=f"HTTP 404.*{downloads.MIRROR_VARIABLE}") as failure:
        downloads.fetch_maven("org.example:other:1.0", PIN)
    assert "hunter2" not in str(failure.value)


def test_the_mirror_in_mavens_settings_is_used(mirror, monkeypatch, tmp_path):
    monkeypatch.delenv(downloads.MIRROR_VARIABLE)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".m2").mkdir()
    (tmp_path / ".m2/settings.xml").write_text(
        f"""<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0"><mirrors>
        <mirror><mirrorOf>*</mirrorOf><url>{mirror.url}/other</url></mirror>
        <mirror><mirrorOf>central</mirrorOf><url> {mirror.url}/ </url></mirror></mirrors></settings>"""
    )
    downloads.fetch_maven(COORDINATE, PIN)
    assert mirror.requests == [PATH]


def test_nothing_is_fetched_where_that_is_forbidden(mirror):
    with downloads.cached_only(), pytest.raises(MissingRequirement, match="tools --fetch"):
        downloads.fetch_maven(COORDINATE, PIN)
    assert mirror.requests == []


def test_a_cache_that_cannot_be_written_is_named(mirror, tmp_path):
    (tmp_path / "cache").write_text("a file in the way")
    with pytest.raises(MissingRequirement, match=downloads.CACHE_VARIABLE):
        downloads.fetch_maven(COORDINATE, PIN)
