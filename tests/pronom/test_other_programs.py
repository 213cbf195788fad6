"""The fido and siegfried tools give, for a member, what the programs give for a loose file."""

import subprocess
import sys

import pygfried
import pytest

from tests.command import scan_rows
from tests.pronom.build import DOC, DOCX, zip_of

FILES = {"a.docx": DOCX, "b.doc": DOC, "c.html": b"<html></html>", "d.css": b"a{}", "e": b"\1\2", "f.txt": b""}


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loose")
    for name, data in {**FILES, "all.zip": zip_of(FILES)}.items():
        (folder / name).write_bytes(data)
    rows = scan_rows("--tools", "fido,siegfried", folder / "all.zip")

    def values(tool, name, wanted="puid"):
        return {row.value for row in rows if row[:3] == (f"all.zip/{name}", tool, wanted)}

    return folder, values


def test_fido(scanned):
    folder, values = scanned
    layout = ["-matchprintf", "%(info.filename)s %(info.puid)s\n", "-nomatchprintf", "%(info.filename)s fmt/0\n"]
    printed = subprocess.check_output([sys.executable, "-m", "fido.fido", "-q", *layout, *FILES], cwd=folder, text=True)
    assert {f"{name} {puid}" for name in FILES for puid in values("fido", name)} == set(printed.splitlines())
    assert values("fido", "a.docx") == {"fmt/412"}
    assert [name for name in FILES if values("fido", name, "by_extension")] == ["d.css", "f.txt"]


def test_siegfried(scanned):
    folder, values = scanned
    for name in FILES:
        matches = pygfried.identify(str(folder / name), detailed=True)["files"][0]["matches"]
        assert values("siegfried", name) == {match["id"].replace("UNKNOWN", "fmt/0") for match in matches}
    assert values("siegfried", "c.html", "mime") == {"text/html"}
