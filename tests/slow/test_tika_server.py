import os

import pytest

import archiventory
from archiventory.settings import Settings
from identifiers.binary.content import MEMORY_BYTES
from identifiers.java.runtime import HOME_VARIABLE
from tests.command import archiventory as run
from tests.slow.tika_server import VERSION, tika_server
from tests.tools import samples
from tests.tools.scanned import scanned


@pytest.fixture(scope="module")
def server():
    with tika_server() as url:
        yield url


def test_the_server_answers_with_no_java_here(server, tmp_path):
    members = {
        "picture.txt": (samples.photo(), "image/jpeg"),
        'a "stylé";\r\nX: 100%.css': (b"p { margin: 0 }", "text/css"),
        "no name": (samples.odt(), "application/vnd.oasis.opendocument.text"),
        "empty": (b"", "application/octet-stream"),
        "big": (samples.pdf() + bytes(MEMORY_BYTES), "application/pdf"),
    }
    payloads = {name: data for name, (data, _) in members.items()}
    no_java = {**os.environ, HOME_VARIABLE: str(tmp_path)}
    found = scanned(tmp_path, payloads, "tika", f'[tool.tika]\nserver = "{server}/"', env=no_java)
    assert {name: found[name]["tika"] for name in members} == {n: {"mime": [mime]} for n, (_, mime) in members.items()}
    assert f"Tika server: {VERSION}".encode() in run("tools", "tika", "-s", tmp_path / "settings.toml").stdout


def test_a_url_is_a_hint_as_it_is_in_process(server):
    settings = Settings(tool={"tika": {"server": server}})
    found = archiventory.identify(b"p { margin: 0 }", "http://example.org/a.css?v=1.js", ["tika"], settings=settings)
    assert found == {"tika": {"mime": ["text/css"]}}
