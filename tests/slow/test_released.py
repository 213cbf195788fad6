"""Inventories, catalogues and tables that the first release really writes go through today's commands."""

import csv
import gzip
import hashlib
import io
import json
import lzma
import os
import shutil
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import pytest

from identifiers.downloads import cache_dir
from tests.command import archiventory, table
from tests.containers.builders import http, tar_of, warc_record, zip_of
from tests.scan.helpers import ROOT, SAMPLES, make_zip, saved_rows
from tests.slow.released import release_1
from tests.tools.samples import photo

OLD_COLUMNS = """identifier, container, kind, name, extension, size, depth, mime, puid, puids, droid_mime, tika_mime,
    unixfile_mime, declared_mime, url, status, date, year, "offset", length, sha1, revisit, errors, warnings"""


@pytest.fixture
def released(tmp_path):
    folder = shutil.copytree(SAMPLES, tmp_path / "in")
    (folder / "junk.warc.gz").write_bytes((SAMPLES / "crawl-2015.warc.gz").read_bytes() + b"junk" * 50)
    (folder / "empty.zip").touch()
    (folder / "photo.jpg").write_bytes(photo())
    make_zip(folder / "deep" / "caf\udce9.zip", {"inner.zip": zip_of({"a": b"1"}), "inner.zip/a": b"2"})
    return release_1(tmp_path)


def count(database, query):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(query).fetchone()[0]


@pytest.mark.parametrize("options", [("--add", "exif"), ("--gzip", "--tools", "hash,droid", "--depth", "2")])
def test_an_inventory_opens_whole_before_and_after_it_is_resumed(released, tmp_path, options):
    out, scan = tmp_path / "inventory", (*options, "-o", tmp_path / "inventory", tmp_path / "in")
    released(*scan, status=3)
    assert json.loads((out / "_manifest.json").read_text())["format_version"] == 1
    released("load", out, "sqlite:///loaded.db")
    released("extract", out, "--mime", "image/*", "--to", "pictures", status=3)
    rows, parts = saved_rows(out), {path: path.read_bytes() for path in out.glob("part-*")}
    members = count(tmp_path / "loaded.db", "SELECT count(*) FROM members")
    pictures = count(tmp_path / "pictures/catalogue.sqlite", "SELECT count(*) FROM extracted_files")
    columns = OLD_COLUMNS if "exif" in options else "identifier, container, kind, mime, puids, sha1, errors"
    views = [("query", out, f"SELECT {columns} FROM members"), ("export", out, "--as", "profile")]
    answers = [released(*view).stdout for view in views]

    for _ in range(2):
        assert [archiventory(*view).stdout for view in views] == answers
        assert f"{members} members".encode() in archiventory("report", out, "-o", "-").stdout
        for format in ("csv", "jsonl", "parquet", "droid-csv", "siegfried-csv", "hive"):
            assert archiventory("export", out, "--as", format).stdout
        wide = archiventory("export", out, "--as", "csv", "--wide").stdout.decode("utf-8-sig")
        assert len(list(csv.DictReader(io.StringIO(wide)))) == members
        assert b"sha1" in archiventory("describe", out).stdout
        if "exif" in options:
            assert (
                b"photo.jpg"
                in archiventory("similar", out, "--to", "photo.jpg", "--rule", "JPEG.Image Width:INT").stdout
            )
            assert table(out, "SELECT parent, key FROM members WHERE name = 'a' ORDER BY ALL") == [
                ("deep/caf%E9.zip", "inner.zip/a"),
                ("deep/caf%E9.zip/inner.zip", "a"),
            ]
        assert b"\tknown\t" in archiventory("--skip-known", out, "--tools", "hash", SAMPLES / "deposit.zip").stdout
        assert archiventory("extract", out, "--identifier", "deep/caf%E9.zip/inner.zip/a", "--to", "-").stdout == b"1"
        archiventory("extract", out, "--mime", "image/*", "--to", tmp_path / "pictures", status=3)
        assert count(tmp_path / "pictures/catalogue.sqlite", "SELECT count(*) FROM extracted_files") == pictures
        archiventory("load", out, f"sqlite:///{tmp_path}/loaded.db")
        assert count(tmp_path / "loaded.db", "SELECT count(*) FROM members") == members
        assert b"Scanned 0 containers" in archiventory("--resume", *scan, status=3).stderr

    assert set(rows) < set(saved_rows(out))
    assert {path: path.read_bytes() for path in parts} == parts
    files = (path for path in (tmp_path / "in").rglob("*") if path.is_file())
    hashes = sorted(hashlib.sha1(path.read_bytes()).hexdigest() for path in files)
    assert sorted(sha1 for (sha1,) in table(out, "SELECT sha1 FROM files")) == hashes
    assert table(out, "SELECT identifier FROM files WHERE errors IS NOT NULL") == [("junk.warc.gz",)]
    assert b"upgrade" in released("describe", out, status=1).stderr


def test_a_namesake_leaves_the_released_table_alone(released, tmp_path):
    for donor in ("smith", "jones"):
        make_zip(tmp_path / donor / "a.zip", {"README": donor.encode(), "LICENSE": b"same", donor: b""})
        released("--tools", "record,hash", "-o", f"{donor}/inventory", f"{donor}/a.zip")
    released("load", "smith/inventory", "sqlite:///all.db")
    for donor in ("jones", "smith", "jones"):
        archiventory("load", tmp_path / donor / "inventory", f"sqlite:///{tmp_path}/all.db")
        assert count(tmp_path / "all.db", "SELECT count(*) FROM members") == 6


@pytest.mark.parametrize("is_old", [True, False])
def test_a_namesake_that_half_agrees_overwrites_nothing(tmp_path, is_old):
    released = release_1(tmp_path)
    for donor, scan in (("smith", released), ("jones", released if is_old else archiventory)):
        source = make_zip(tmp_path / donor / "a.zip", {"LICENSE": b"same", "data.csv": donor.encode()})
        scan("--tools", "record,hash", "-o", tmp_path / donor / "inventory", source)
    released("load", "smith/inventory", "sqlite:///all.db")
    assert b"Another" in archiventory("load", tmp_path / "jones/inventory", f"sqlite:///{tmp_path}/all.db").stderr
    assert count(tmp_path / "all.db", "SELECT count(*) FROM members") == 4


def test_a_table_that_has_only_some_members_is_not_doubled(tmp_path):
    released, only_nested = release_1(tmp_path), ("--require", "record.depth")
    make_zip(tmp_path / "a.zip", {**{str(number): b"" for number in range(1000)}, "z.zip": zip_of({"a": b"1"})})
    released("--tools", "record,hash", "-o", "inventory", "a.zip")
    released("load", "inventory", "sqlite:///all.db", *only_nested)
    archiventory("load", tmp_path / "inventory", f"sqlite:///{tmp_path}/all.db", *only_nested)
    assert count(tmp_path / "all.db", "SELECT count(*) FROM members") == 1


@pytest.mark.parametrize("name", ["x.warc", "x.warc.open"])
def test_the_user_chooses_if_a_changed_inventory_cannot_be_told_from_a_namesake(tmp_path, name):
    released, source = release_1(tmp_path), tmp_path / "in" / name
    scan = ("--tools", "record,hash", "-o", tmp_path / "inventory", source.parent)
    load = ("load", tmp_path / "inventory", f"sqlite:///{tmp_path}/all.db")
    source.parent.mkdir()
    source.write_bytes(warc_record(http(b"1")))
    released(*scan)
    released(*load)
    source.rename(source.with_name("x.warc")).write_bytes(warc_record(http(b"22")))
    archiventory(*scan, "--resume")
    assert b"--collection inventory to replace" in archiventory(*load, status=2).stderr
    assert count(tmp_path / "all.db", "SELECT sum(size) FROM members") == 1
    archiventory(*load, "--collection", "inventory")
    archiventory(*load)
    assert count(tmp_path / "all.db", "SELECT sum(size) FROM members WHERE missing IS NOT true") == 2


@pytest.mark.parametrize("tools", ["hash", "record"])
def test_members_are_extracted_under_the_numbers_that_they_were_given(tmp_path, tools):
    link, inner = zipfile.ZipInfo("a"), zip_of({"b": b"inner"})
    link.external_attr = 0o120777 << 16
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive, pytest.warns(match="Duplicate"):
        for name, data in ((link, b"target"), ("a", b"1"), ("a", b"2"), ("a", inner), ("c.gz", gzip.compress(b"3"))):
            archive.writestr(name, data)
    out, to_folder = tmp_path / "out", ("--tools", "droid", "--to", tmp_path / "got")
    release_1(tmp_path)("--tools", tools, "-o", out, tmp_path / "a.zip")
    for _ in range(2):
        for key, data in (("a#2", b"1"), ("a#3", b"2"), ("a#4/b", b"inner")):
            assert archiventory("extract", out, "--identifier", f"a.zip/{key}", "--to", "-").stdout == data
        assert b"seen 5," in archiventory("extract", out, "--mime", "*", *to_folder).stderr
        listed = archiventory("query", out, "SELECT identifier FROM members UNION SELECT identifier FROM files").stdout
        assert b"a.zip/a: nothing is given" in archiventory("extract", out, *to_folder, input=listed).stderr
        archiventory("--resume", "-o", out, tmp_path / "a.zip")


def test_no_allowance_stops_the_extraction_of_what_was_scanned_without_one(tmp_path):
    source, out = tmp_path / "many.tar.xz", tmp_path / "out"
    source.write_bytes(lzma.compress(tarfile.TarInfo("a").tobuf() * 130_000 + tar_of({"last": b"1"}), preset=1))
    release_1(tmp_path)("--tools", "hash", "-o", out, source)
    archiventory("--resume", "-o", out, source)
    assert archiventory("extract", out, "--identifier", "many.tar.xz/last", "--to", "-").stdout == b"1"


def test_urls_lose_their_queries_and_are_not_doubled(released, web, tmp_path):
    urls = [web.serve("a.zip", zip_of({"a": b""})) + "?hdnts=SECRET", web.serve("b.zip", zip_of({"b": b""})) + "?sig=1"]
    scan = ("--tools", "hash", "-o", tmp_path / "out", *urls)
    released(*scan)
    assert b"SECRET" in (tmp_path / "out" / "_ledger.jsonl").read_bytes()
    for _ in range(2):
        assert b"unchanged: 2" in archiventory(*scan, "--resume").stderr
    assert b"SECRET" not in (tmp_path / "out" / "_ledger.jsonl").read_bytes()


def test_an_inventory_keeps_its_pronom_release_on_a_machine_that_never_had_it(tmp_path):
    shared, cache = ROOT.parent / "shared", shutil.copytree(cache_dir() / "maven", tmp_path / "cache" / "maven").parent
    source, out = shared / "corpus" / "container-skeletons.zip", tmp_path / "out"
    signatures = shutil.copytree(shared / "pronom", tmp_path / "pronom", copy_function=shutil.copyfile)
    archiventory("--tools", "hash", "--signatures", signatures, "-o", out, source, status=(0, 3))
    signatures.chmod(0o755)
    signatures.rename(tmp_path / "elsewhere")
    copy = shutil.copy(source, tmp_path / "copy.zip")
    archiventory("-o", out, "--resume", copy, env={**os.environ, "ARCHIVENTORY_CACHE": str(cache)}, status=(0, 3))
    archiventory("--tools", "hash", "-o", tmp_path / "today", copy, status=(0, 3))
    ((first,), (second,)), ((today,),) = (
        table(each, "SELECT members FROM inputs") for each in (out, tmp_path / "today")
    )
    assert first == second != today
