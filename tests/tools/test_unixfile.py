import os
import subprocess
import sys
from pathlib import Path

import pytest

import archiventory
from identifiers import Content, libmagic
from identifiers.libmagic import engine
from identifiers.libmagic.narrowing import Database
from tests.command import archiventory as run
from tests.tools import samples

ID3 = b"ID3\3\0\0\0\0\0\x10" + bytes(16)
PAYLOADS = [
    b"",
    b"x",
    b"<!DOCTYPE html><title>A page</title>" + b"long " * 3000,
    b"<?xml version='1.0'?><svg xmlns='http://www.w3.org/2000/svg'/>",
    "<html><body>wide</body></html>".encode("utf-16"),
    "#!/bin/sh\necho EBCDIC\n".encode("cp037"),
    b'{"a": [1, 2]}',
    b"a,b,c\n1,2,3\n4,5,6\n",
    samples.photo(),
    samples.pdf(),
    samples.docx(),
    b"\1\2\3 leading bytes, so that only its end shows a ZIP\0" + samples.zipped({"a": "b"}),
    ID3 + b"fLaC\0\0\0\x22" + bytes(60),  # Found by an indirect rule, which needs the rules for another first byte.
    ID3 + b"\xff\xfb\x90\x64" + bytes(400),
    Path(sys.executable).read_bytes(),
    bytes(5000),
]


@pytest.mark.parametrize("narrow_after", [1, 1000])
def test_answers_equal_those_of_file(tmp_path, monkeypatch, narrow_after):
    monkeypatch.setattr(engine, "NARROW_AFTER", narrow_after)
    monkeypatch.setattr(engine, "MOST_NARROWED", 256)
    paths = [tmp_path / str(number) for number in range(len(PAYLOADS))]
    for path, data in zip(paths, PAYLOADS, strict=True):
        path.write_bytes(data)
    expected = subprocess.check_output(["file", "--mime-type", "--brief", *paths], text=True).split()
    assert len(set(expected)) > 10

    mime_type = engine.Engine().mime_type
    for _ in range(2):
        assert [mime_type(Content(data)) for data in PAYLOADS] == expected
    for path, mime in zip(paths, expected, strict=True):
        with path.open("rb") as file:
            file.read(1)
            assert mime_type(Content(file)) == mime


def test_a_sites_own_rules_still_count(tmp_path, monkeypatch):
    rules = tmp_path / "magic"
    rules.write_text("0 string <<SITE\\0 site format\n!:mime application/x-site\n")
    monkeypatch.setenv("MAGIC", os.pathsep.join(map(str, [rules, libmagic.database_paths()[-1].with_suffix("")])))
    monkeypatch.setattr(engine, "NARROW_AFTER", 1)
    mime_type = engine.Engine().mime_type
    assert [mime_type(Content(b"<<SITE\0\1")) for _ in range(2)] == ["application/x-site"] * 2


def test_a_database_of_another_format_is_left_whole(tmp_path):
    (tmp_path / "magic.mgc").write_bytes(b"\x1c\x04\x1e\xf1\x63".ljust(376, b"\0"))
    assert Database.read([tmp_path / "magic.mgc"]) is None


def test_the_name_is_no_hint():
    assert archiventory.identify(b"plain words\n", "a.png", ["unixfile"]) == {"unixfile": {"mime": ["text/plain"]}}


@pytest.mark.parametrize("variable", [libmagic.LIBRARY_VARIABLE, "MAGIC"])
def test_a_missing_library_or_database_stops_the_run_with_the_fix(tmp_path, variable):
    environment = {**os.environ, variable: str(tmp_path / "gone")}
    finished = run("--tools", "unixfile", __file__, status=1, env=environment)
    assert finished.stdout == b""
    assert b"apt install file" in finished.stderr
