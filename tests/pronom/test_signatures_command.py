"""`archiventory signatures`, with a stand-in on loopback for The National Archives' site."""

import datetime
import json
import os
import pty
import subprocess
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from identifiers import MissingRequirement
from identifiers.pronom import releases, update
from identifiers.pronom.update import SITE_VARIABLE
from tests.command import COMMAND, archiventory
from tests.pronom.build import binary_file, container_file, sequence, write_release

OLD = binary_file([(sequence("'old'"), "")], version=100)
NEW = binary_file([("", ""), (sequence("'old'"), "")], version=122, date=datetime.date.today())
NEW_BINARY = "signatures/DROID_SignatureFile_V122.xml"
NEW_CONTAINER = "container-signatures/container-signature-20260119.xml"
LISTING = {
    "latest_signature": {"name": "DROID Signature File V122", "location": f"/{NEW_BINARY}", "version": "122"},
    "latest_container_signature": {"name": "19 January 2026", "location": f"/{NEW_CONTAINER}", "version": "20260119"},
}


@pytest.fixture
def site(tmp_path, own_cache, monkeypatch):
    """The folder that is served. V100 is in use."""
    folder = tmp_path / "site"
    for path, text in {
        "signatures.json": json.dumps(LISTING),
        NEW_BINARY: NEW,
        NEW_CONTAINER: container_file(),
    }.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv(SITE_VARIABLE, f"http://someone:hunter2@127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        update.adopt(releases.in_use(write_release(tmp_path / "old", OLD)))
        yield folder
        server.shutdown()


@pytest.fixture
def scan(tmp_path):
    (tmp_path / "file").write_text("old")
    return ["--tools", "droid", str(tmp_path / "file")]


def test_update_changes_what_scans_use_and_say(site, scan):
    before = archiventory(*scan)
    assert b"puid\tfmt/1\n" in before.stdout
    assert before.stderr.startswith(b"archiventory: PRONOM V100 was published on 2020-01-02")
    assert b"`archiventory signatures update`" in before.stderr

    assert archiventory("signatures", "update").stdout.startswith(b"PRONOM V122, published")
    after = archiventory(*scan)
    assert b"puid\tfmt/2\n" in after.stdout
    assert b"signatures update" not in after.stderr

    (site / NEW_BINARY).unlink()
    assert b"already using V122" in archiventory("signatures", "update").stderr


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("signatures.json", "<html>Sign in</html>", "not a list of releases"),
        (NEW_CONTAINER, None, "HTTP 404"),
        (NEW_CONTAINER, "<html/>", "the download lacks a signature file"),
        (NEW_BINARY, NEW[:-40], "V122.xml: it is not well-formed"),
        (NEW_BINARY, NEW.replace("'old'", "??"), "cannot read the pattern"),
    ],
    ids=["listing", "missing", "wrong file", "cut short", "new syntax"],
)
def test_a_failed_update_changes_nothing(site, path, text, message):
    (site / path).write_text(text) if text else (site / path).unlink()
    with pytest.raises(MissingRequirement, match=message) as failure:
        update.update()
    assert "hunter2" not in str(failure.value)
    assert releases.in_use().name == "V100"


def test_use_copies_the_files(tmp_path, own_cache):
    archiventory("signatures", "use", write_release(tmp_path / "stick", OLD))
    (tmp_path / "stick/binary.xml").write_text(OLD[:-9])
    assert b"not well-formed" in archiventory("signatures", "use", tmp_path / "stick", status=1).stderr
    assert archiventory("signatures").stdout.startswith(b"PRONOM V100, published on 2020-01-02, ")
    assert b"needs a folder" in archiventory("signatures", "use", status=2).stderr


def at_a_terminal(arguments, typed):
    keyboard, terminal = pty.openpty()
    with open(keyboard, "r+b", buffering=0) as user, open(terminal, "wb") as screen:
        user.write(typed)
        subprocess.run([*COMMAND, *arguments], stdin=screen, stdout=screen, stderr=screen, check=True, timeout=240)
        os.set_blocking(keyboard, False)
        return user.read()


def test_the_first_scan_at_a_terminal_offers_to_update(site, scan):
    assert b"puid\tfmt/2" in at_a_terminal(scan, b"y\n")


def test_no_is_the_default_and_is_asked_for_once(site, scan):
    assert b"Update now?" in at_a_terminal(scan, b"\n")
    again = at_a_terminal(scan, b"y\n")
    assert b"Update now?" not in again
    assert b"puid\tfmt/1" in again
