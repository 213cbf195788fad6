"""A stranger's format, and what its failures cost."""

import duckdb
import ncompress
import pytest

from archiventory.containers import registry
from tests.command import archiventory, scan_rows, table
from tests.containers.builders import zip_of
from tests.scan.helpers import ROOT, identifiers, make_settings, make_zip
from tests.scan.stranger import example, pak_of
from tests.scan.test_supervision import CAUSES


@pytest.mark.parametrize("format", registry.installed_formats(), ids=lambda format: format.name)
def test_every_format_describes_itself_and_is_in_the_manual(format):
    assert type(format).__doc__
    assert format.prepare()["reader"]
    assert f"`{format.name}`" in (ROOT / "docs" / "containers.md").read_text()


def test_the_manuals_example_is_opened_by_its_name_in_the_settings(tmp_path):
    (tmp_path / "my_formats.py").write_text(example())
    (settings := tmp_path / "s.toml").write_text('[plugins]\npak = "my_formats:Pak"')
    pak = pak_of({"maps/a.txt": b"a", "b.zip": zip_of({"c": b"c"})})
    source = make_zip(tmp_path / "a.zip", {"game.pak": pak, "cut.pak": pak[:-9], "words": b"PACKAGES are here"})
    rows = scan_rows("-s", settings, "--tools", "hash", source, status=3)
    assert identifiers(row for row in rows if row.tool == "hash") == [
        f"a.zip/{name}"
        for name in (
            "cut.pak",
            "cut.pak/maps/a.txt",
            "game.pak",
            "game.pak/b.zip",
            "game.pak/b.zip/c",
            "game.pak/maps/a.txt",
            "words",
        )
    ]
    assert [row.identifier for row in rows if "the directory is cut short" in row.value] == ["a.zip/cut.pak/"]
    assert b"Quake's PAK archives" in archiventory("tools", "-s", settings).stdout


@pytest.mark.parametrize("cores", [1, 2])
def test_a_reader_that_raises_hangs_or_dies_costs_only_its_own_container(tmp_path, cores):
    inner = {f"{kind}.s": f"SCRIPT before {kind} after".encode() for kind in CAUSES}
    inner |= {"on sight segfault": b"SCRIPT a", "sound": b"SCRIPT a"}
    source = make_zip(tmp_path / "a.zip", {"inner.zip": zip_of(inner), "last": b"x"})
    settings = make_settings(tmp_path, "limits.tool_seconds = 2")
    rows = scan_rows("-s", settings, "--tools", "hash", "--num-cores", cores, source, status=3)
    inside = [*inner, *(f"{kind}.s/before" for kind in CAUSES), "sound/a"]
    expected = ["a.zip/inner.zip", *(f"a.zip/inner.zip/{name}" for name in inside), "a.zip/last"]
    assert sorted(row.identifier for row in rows if row.tool == "hash") == sorted(expected)
    errors = {row.identifier.removeprefix("a.zip/inner.zip/"): row.value for row in rows if row.property == "error"}
    assert "signal 11" in errors.pop("on sight segfault")
    assert [CAUSES[name.removesuffix(".s/")] in cause for name, cause in errors.items()] == [True] * len(CAUSES)


def test_an_input_whose_reader_dies_keeps_its_own_rows(tmp_path):
    (tmp_path / "a").write_bytes(b"SCRIPT before segfault")
    archiventory("-s", make_settings(tmp_path), "--tools", "hash", "-o", tmp_path / "out", tmp_path / "a", status=3)
    assert table(tmp_path / "out", "SELECT identifier, sha1 IS NOT NULL, opened FROM files") == [("a", True, True)]
    assert table(tmp_path / "out", "SELECT state FROM inputs") == [("retry",)]


def test_an_inventory_is_read_back_with_its_own_formats_and_their_options(tmp_path):
    source, out = make_zip(tmp_path / "in" / "a.zip", {"s": b"SCRIPT a"}), tmp_path / "out"
    settings = make_settings(tmp_path, 'container.script.prefix = "my "')
    archiventory("-s", settings, "--tools", "hash", "-o", out, source)
    archiventory("-o", out, "--resume", make_zip(tmp_path / "in" / "b.zip", {"s": b"SCRIPT b"}))
    assert table(out, "SELECT key FROM members WHERE depth = 2") == [("my a",), ("my b",)]

    fetch = ("extract", out, "--identifier", "a.zip/s/my a", "--to", "-")
    assert b"container format script" in archiventory(*fetch, status=2).stderr
    settings = make_settings(tmp_path, 'container.script.prefix = "other "')
    assert archiventory(*fetch, "-s", settings).stdout == b"x"
    assert b"script's option prefix" in archiventory("-s", settings, "-o", out, "--resume", source, status=2).stderr


def test_a_format_that_is_kept_shut_is_counted(tmp_path):
    source = make_zip(tmp_path / "a.zip", {"s": b"SCRIPT a"})
    run = archiventory(
        "-s", make_settings(tmp_path, 'keep_shut = ["script"]'), "--tools", "hash", "-o", tmp_path / "out", source
    )
    assert b"not opened: 1." in run.stderr
    assert table(tmp_path / "out", "SELECT identifier, opened FROM members") == [("a.zip/s", False)]
    assert b"'rar5'" in archiventory("-s", make_settings(tmp_path, 'keep_shut = ["rar5"]'), source, status=2).stderr


def test_declared_properties_give_one_schema_whatever_the_data(tmp_path):
    for name, text in {"one": b"word", "two": b"two words\n", "none": b""}.items():
        source = make_zip(tmp_path / f"{name}.zip", {"a": text})
        archiventory("-s", make_settings(tmp_path), "--tools", "typed,length", "-o", tmp_path / name, source)
        archiventory("export", tmp_path / name, "--as", "parquet", "--wide", "-o", tmp_path / f"{name}.parquet")
    columns = "typed_lines, typed_word, typed_length, typeof(typed_when), length_length"
    assert duckdb.sql(f"SELECT {columns} FROM '{tmp_path}/*.parquet' ORDER BY ALL").fetchall() == [
        (0, ["word"], [4], "TIMESTAMP", "4 bytes"),
        (0, None, None, "TIMESTAMP", "0 bytes"),
        (1, ["two", "words"], [3, 5], "TIMESTAMP", "10 bytes"),
    ]


def test_native_readers_keep_their_stack_beside_java(tmp_path):
    source = make_zip(tmp_path / "a.zip", {"first": b"starts Java", "b.txt.Z": ncompress.compress(b"words " * 99)})
    assert ("a.zip/b.txt.Z/b.txt", "tika", "mime", "text/plain") in scan_rows(
        "--tools", "tika", "--num-cores", "1", source
    )
