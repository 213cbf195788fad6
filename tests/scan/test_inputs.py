import gzip
import hashlib
import os

import pytest

from archiventory.errors import UsageError
from archiventory.inputs import Inputs, find_sources
from archiventory.settings import load_settings
from tests.command import archiventory, scan_rows
from tests.scan.helpers import identifiers, make_zip

SAVED_AS = {
    "plainly": lambda text: text.encode(),
    "with a byte order mark": lambda text: text.encode("utf-8-sig"),
    "with CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "with no last line end": lambda text: text.rstrip().encode(),
    "with blank lines and comments": lambda text: ("# crawls\n\n" + text.replace("\n", "  # why\n\n")).encode(),
    "with spaces around": lambda text: text.replace("\n", " \t\n  ").encode(),
    "gzipped": lambda text: gzip.compress(text.encode()),
}


@pytest.fixture
def folder(tmp_path):
    for name in ("one/a.zip", "one/deep/é b.zip", "two/a.zip", "two/c[1].zip", "two/c1.zip"):
        make_zip(tmp_path / name, ["x"])
    return tmp_path


def names(*paths, **options):
    return [source.name for source in find_sources(Inputs(list(map(str, paths)), **options))]


def test_names_are_relative_to_the_folder_unless_they_clash(folder):
    assert names(folder / "one") == ["a.zip", "deep/é b.zip"]
    assert names(folder / "*" / "a.zip") == [f"{folder}/one/a.zip", f"{folder}/two/a.zip"]
    assert names(folder / "one", folder / "one" / "a.zip") == ["a.zip", "deep/é b.zip"]
    assert names(folder / "two" / "c[1].zip") == ["c[1].zip"]


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_path_list_as_people_save_it(folder, way):
    (folder / "paths.txt").write_bytes(SAVED_AS[way](f'one/deep/é b.zip\n"{folder}/two/c[1].zip"\n'))
    sources = find_sources(Inputs([str(folder / "paths.txt")]))
    assert [(source.name, source.problem) for source in sources] == [("é b.zip", ""), ("c[1].zip", "")]


@pytest.mark.parametrize("way", SAVED_AS)
def test_settings_as_people_save_them(tmp_path, way):
    (tmp_path / "s.toml").write_bytes(SAVED_AS[way]('tools = ["hash"]\n[limits]\ndepth = 2\n'))
    settings = load_settings(tmp_path / "s.toml")
    assert (settings.tools, settings.limits.depth) == (("hash",), 2)


@pytest.mark.parametrize(
    ("data", "named"),
    [(b"colour = 1", "colour"), (b"[limits]\ndepth = 0", "depth"), (b"a = ", "line 1|end of"), (b"a\0=\0", "UTF-16")],
)
def test_wrong_settings_are_named(tmp_path, data, named):
    (tmp_path / "s.toml").write_bytes(data)
    with pytest.raises(UsageError, match=named):
        load_settings(tmp_path / "s.toml")


def test_only_a_lone_text_file_is_a_list(folder):
    (folder / "paths.txt").write_text("one/a.zip\n")
    assert names(folder / "paths.txt", folder / "two" / "c1.zip") == ["paths.txt", "c1.zip"]
    assert b"paths.txt was read as a list" in archiventory("--tools", "hash", folder / "paths.txt").stderr


def test_loops_pipes_and_missing_files_do_not_stop_a_run(folder):
    (folder / "one" / "deep" / "up").symlink_to("..")
    (folder / "one" / "self").symlink_to("self")
    os.mkfifo(folder / "one" / "pipe")
    rows = scan_rows("--tools", "hash", folder / "one", folder / "absent.zip", status=3)
    assert identifiers(row for row in rows if row.property == "error") == ["absent.zip", "pipe", "self"]
    assert identifiers(row for row in rows if row.tool == "hash") == ["a.zip/x", "deep/é b.zip/x"]


def test_known_members_get_one_row_and_no_tool(tmp_path):
    old = hashlib.sha1(b"old").hexdigest()
    (tmp_path / "sums").write_text(f"{old}  some file\n")
    archiventory("--tools", "hash", "-o", tmp_path / "inventory", make_zip(tmp_path / "old.zip", ["old"]))
    source = make_zip(tmp_path / "new.zip", ["old", "new"])
    for known in ("sums", "inventory"):
        rows = scan_rows("--tools", "record", "--skip-known", tmp_path / known, source)
        assert [row for row in rows if row.identifier == "new.zip/old"] == [
            ("new.zip/old", "container", "known", f"sha1:{old}")
        ]
        assert ("new.zip/new", "record", "size", "3") in rows
