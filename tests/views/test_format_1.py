"""`format-1` is `samples/` as release 0.1.0 saved it, less the formats that it has no use for.

Users keep inventories for years, so every release must open this one. A new format gets a folder of its own.
"""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import archiventory
from archiventory.rows import parse

STORED = Path(__file__).with_name("format-1")


def test_the_stored_inventory_has_not_been_written_again():
    data = b"".join(path.read_bytes() for path in sorted(STORED.iterdir(), key=lambda path: path.name))
    assert hashlib.sha1(data).hexdigest() == "0266fe79ea420da7fbcc9b1ccf6630bbb9c25b24"


def test_every_row_input_and_format_is_there():
    rows = parse(b"".join(part.read_bytes() for part in sorted(STORED.glob("part-*"))))
    with archiventory.open(STORED) as inventory:
        assert (inventory.collection, inventory.notices) == ("samples", [])
        assert inventory.sql("FROM rows").fetchall() == rows
        assert inventory.sql("SELECT count(*), sum(members) FROM inputs").fetchall() == [(5, 73)]
        named = "SELECT count(*), count(formats.name), sum(size) FROM members LEFT JOIN formats USING (puid)"
        assert inventory.sql(named).fetchall() == [
            (
                len({row.identifier for row in rows}),
                sum(row.property == "puid" and row.value != "fmt/0" for row in rows),
                sum(int(row.value) for row in rows if row.property == "size"),
            )
        ]


def test_every_view_opens_it(run, tmp_path):
    page = run("report", STORED, "-o", "-")
    assert all(text in page for text in ("74 members", "Portable Network Graphics", "V111"))
    assert "declared_mime" in run("describe", STORED)
    assert len(list(map(json.loads, run("export", STORED, "--as", "jsonl", "--wide").splitlines()))) == 74
    assert run("export", STORED, "--as", "droid-csv").count(":file:/data/samples/") == 73
    assert run("export", STORED, "--as", "siegfried-csv").count('"pronom"') == 73
    assert sum(int(line.split("\t")[-1]) for line in run("export", STORED, "--as", "profile").splitlines()) == 73
    run("load", STORED, f"sqlite:///{tmp_path}/loaded.db")
    with closing(sqlite3.connect(tmp_path / "loaded.db")) as database:
        assert database.execute("SELECT count(*) FROM members").fetchall() == [(74,)]


@pytest.mark.parametrize("keep", [0, 7 * 13, -1])
def test_a_cut_part_is_refused(run, tmp_path, keep):
    part = shutil.copytree(STORED, tmp_path / "out") / "part-00001"
    part.write_bytes(b"".join(part.read_bytes().splitlines(keepends=True)[:keep]))
    assert "part-00001 is damaged" in run("report", tmp_path / "out", status=1)
