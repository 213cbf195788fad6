"""What `extract` gives is what was asked for, and what was scanned."""

import gzip
import os
import subprocess

import pytest

from tests.command import COMMAND, archiventory
from tests.containers.builders import tar_of
from tests.scan.helpers import make_zip

DROID = ("--tools", "droid")


@pytest.mark.parametrize("algorithm", ["sha1", "md5"])
def test_bytes_that_are_not_the_rows_are_not_given(tmp_path, algorithm):
    source, out = make_zip(tmp_path / "a.zip", {"same": b"1", "changed": b"2", "gone": b"3"}), tmp_path / "out"
    (tmp_path / "s.toml").write_text(f'tool.hash.algorithms = ["{algorithm}"]')
    archiventory("-s", tmp_path / "s.toml", "--tools", "hash", "-o", out, source)
    before = source.stat()
    make_zip(source, {"same": b"1", "changed": b"9", "new!": b"4"})
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))

    run = archiventory("extract", out, "--identifier", "a.zip/changed", "--to", "-", status=1)
    assert (run.stdout, f"its {algorithm} was".encode() in run.stderr) == (b"", True)
    run = archiventory("extract", out, *DROID, "--mime", "*", "--to", tmp_path / "got", status=3)
    assert [path.read_bytes() for path in (tmp_path / "got").glob("*.bin")] == [b"1"]
    assert b"no longer has 1 of" in run.stderr


def test_an_inputs_own_identifier_gives_the_file(tmp_path):
    source, out = make_zip(tmp_path / "a.zip", {"a": b"1"}), tmp_path / "out"
    archiventory("--tools", "hash", "-o", out, source)
    assert archiventory("extract", out, "--to", "-", input=b"identifier\na.zip\n").stdout == source.read_bytes()
    make_zip(source, {"a": b"2"})
    assert b"its sha1 was" in archiventory("extract", out, "--identifier", "a.zip", "--to", "-", status=1).stderr


def test_a_checksum_that_comes_after_the_member_is_waited_for(tmp_path):
    tar = tar_of({"a": b"pay 100", "b": bytes(3 << 20)})
    (tmp_path / "t.tgz").write_bytes(gzip.compress(tar, 0).replace(b"pay 1", b"pay 9"))
    run = archiventory("extract", tmp_path / "t.tgz", "--identifier", "t.tgz/a", "--to", "-", status=3)
    assert b"damaged" in run.stderr


@pytest.mark.parametrize("is_saved", [False, True])
def test_an_exact_identifier_beats_its_other_spellings(tmp_path, is_saved):
    source = make_zip(tmp_path / "a.zip", ["x", "x ", "a\\b", "a\\\\b"])
    if is_saved:
        archiventory("--tools", "hash", "-o", tmp_path / "out", source)
        source = tmp_path / "out"
    for typed, meant in (("x ", "x "), ("x  ", "x"), ("a\\\\b", "a\\\\b")):
        assert archiventory("extract", source, "--identifier", f"a.zip/{typed}", "--to", "-").stdout == meant.encode()


def test_it_says_what_it_waits_for(tmp_path):
    archiventory("--tools", "hash", "-o", tmp_path / "out", make_zip(tmp_path / "a.zip", ["x"]))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "extract", "-q", tmp_path / "out", "--to", "-"], **pipes) as run:
        assert run.stderr.readline().startswith(b"Waiting for identifiers on standard input")
        assert run.communicate(b"a.zip/x\n")[0] == b"x"
