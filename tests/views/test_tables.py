import gc
import gzip
import os
import random
from datetime import datetime

import pytest

import archiventory
from archiventory.inventory.tables import members, row_files
from archiventory.rows import Row
from tests import command
from tests.command import table
from tests.views import made


@pytest.mark.parametrize("compress", [False, True])
def test_rows_are_exact_whatever_the_folder_is_called(tmp_path, compress):
    folder = made.save(tmp_path / "it's [a]*" / "tool=x", made.collection(), compress=compress)
    assert table(folder, "FROM rows") == made.collection()


def test_members_have_typed_columns(saved):
    found = table(saved, "SELECT container, kind, name, extension, size, depth, puids, status, date, year FROM members")
    web, noon = "web/a.warc.gz", datetime(2015, 6, 5, 12)
    assert len(found) == made.MEMBERS
    assert found[2] == (web, "content", "", "", 1000, 1, ["fmt/96"], 200, noon, 2015)
    assert found[5] == (web, "content", "style.CSS", "css", 100, 1, ["fmt/0"], 200, noon, 2015)
    assert found[9] == (web, "content", "inner.png", "png", 100, 2, ["fmt/11"], None, datetime(1999, 1, 1), 2015)
    assert found[10] == (web, "revisit", "", "", None, None, None, None, datetime(2021, 6, 5, 12), 2021)
    assert found[12][3:7] == ("pdf", 100, 1, ["fmt/18", "fmt/96"])
    assert found[13][:4] == ("deposit.zip", "content", "mystery.dat", "dat")
    assert [row[1] for row in (found[6], found[7], found[-1])] == ["error page", "redirect", "unread"]


def test_a_loose_file_has_its_own_date_and_a_name_keeps_its_own_number(tmp_path):
    names = {"Track #3": "Track #3", "take#1": "take#1", "deposit.zip/a.png": "a.png", "deposit.zip/a.png#12": "a.png"}
    names["deposit.zip/invoice#42"] = "invoice#42"
    rows = [row for name in names for row in made.member(name, "fmt/11")]
    folder = made.save(tmp_path, rows, names=("Track #3", "take#1", "deposit.zip"))
    assert table(folder, "SELECT name, year FROM members") == list(
        zip(names.values(), (1970, 1970, None, None, None), strict=True)
    )


@pytest.mark.parametrize("order", ["as scanned", "shuffled"])
def test_cutting_into_pieces_splits_no_member(tmp_path, monkeypatch, saved, order):
    query = "SELECT identifier, container, kind, size, list_sort(puids), sha1, errors FROM members"
    rows = made.collection()
    if order == "shuffled":
        random.Random(0).shuffle(rows)
    (tmp_path / "rows.tsv").write_bytes(made.lines(rows))
    whole = table(saved, query)
    monkeypatch.setattr(row_files, "_BLOCK", 333)
    monkeypatch.setattr(members, "PIECE_BYTES", 1500)
    monkeypatch.setattr(members, "SMALL_PIECE_BYTES", 500)
    assert table(saved, query) == whole
    assert sorted(table(tmp_path / "rows.tsv", query)) == sorted(whole)


def with_fields(data, change):
    return b"".join(b"\t".join(change(line.split(b"\t"))) + b"\n" for line in data.splitlines())


@pytest.mark.parametrize(
    "change",
    [
        gzip.compress,
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        bytes.rstrip,
        lambda data: b"\n" + data,
        lambda data: data + b" \n",
        lambda data: data + b"\t\t\t\n",
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: gzip.compress(data[:-1] + b"\r\n"),
        lambda data: data.replace(b"\n", b"\r\n", 5),
        lambda data: data.replace(b"\n", b"\t\n"),
        lambda data: b"Identifier\tTool\tProperty\tValue\n" + data,
        lambda data: with_fields(b"IDENTIFIER\ttool\tproperty\tvalue\n" + data, reversed),
        lambda data: with_fields(data, lambda fields: (b'"%s"' % field.replace(b'"', b'""') for field in fields)),
    ],
)
def test_a_file_of_rows_as_people_save_it(tmp_path, change):
    (tmp_path / "rows").write_bytes(change(made.lines(made.collection())))
    assert table(tmp_path / "rows", "FROM rows") == made.collection()
    assert table(tmp_path / "rows", "SELECT count(*), sum(size) FROM members") == [(made.MEMBERS, 10_500)]


@pytest.mark.parametrize(
    ("data", "status", "message"),
    [
        (b"PK\x03\x04\xff", 2, "is not an inventory"),
        ("a\tb\tc\td\n".encode("utf-16"), 2, "UTF-16"),
        (b"\nMy rows\na\tb\tc\td\n", 2, "line 2 is no row"),
        (b"a\tb\tc\td\r\n\na\tb\tc\td\te\n", 1, "bad.tsv, line 3"),
        (b"identifier\ttool\tproperty\tvalue\na\tb\tc\td\na\tb\tc\t\xff\n", 1, "bad.tsv, line 3"),
        (b"a\tb\tc\td\na\tb\tc\td\na\tb\n", 1, "bad.tsv, line 3"),
        (b"a\tb\tc\td\na\tb\tc\t\xff\n", 1, "bad.tsv, line 2"),
        (
            gzip.compress(random.Random(0).randbytes(90_000).hex("\n", 9).replace("\n", "\ta\tb\tc\n").encode())[:-99],
            1,
            "bad.tsv",
        ),
    ],
    ids=["zip", "utf-16", "title", "long line", "after a header", "short line", "not utf-8", "cut gzip"],
)
def test_bad_rows_get_a_clear_error(tmp_path, run, data, status, message):
    (tmp_path / "bad.tsv").write_bytes(data)
    assert message in run("report", tmp_path / "bad.tsv", status=status)
    assert message in run("export", tmp_path / "bad.tsv", "--as", "csv", status=status)


def test_only_listed_parts_count_and_an_unfinished_scan_says_so(tmp_path):
    folder = made.save(tmp_path / "inventory", made.collection())
    (folder / "part-00009").write_bytes(made.lines([Row("left.zip/over", "tika", "mime", "text/plain")]))
    (folder / "_SUCCESS").unlink()
    result = command.archiventory("query", folder, "SELECT count(*) AS n FROM members")
    assert result.stdout == b"n\n%d\n" % made.MEMBERS
    assert b"unfinished" in result.stderr


def test_a_missing_part_or_a_newer_format_is_refused(tmp_path, run):
    folder = made.save(tmp_path / "inventory", made.collection())
    (folder / "part-00001").unlink()
    assert "part-00001 is gone" in run("describe", folder, status=1)
    (folder / "_manifest.json").write_text('{"format_version": 3}')
    assert "upgrade" in run("describe", folder, status=1)
    assert "scan INPUT -o" in run("describe", tmp_path, status=2)
    assert "there is no inventory" in run("describe", tmp_path / "typo", status=2)


def test_temporary_files_are_private_and_removed(saved):
    with archiventory.open(saved) as inventory:
        settings = dict(inventory.connection.execute("SELECT name, value FROM duckdb_settings()").fetchall())
        assert settings["temp_directory"].startswith(inventory.scratch)
        assert settings["autoinstall_known_extensions"] == "false"
        assert os.stat(inventory.scratch).st_mode & 0o077 == 0
    assert not os.path.exists(inventory.scratch)


def test_a_notebook_need_not_keep_the_inventory_itself(saved):
    connection, result = archiventory.open(saved).connection, archiventory.open(saved).sql("FROM members")
    gc.collect()
    assert len(connection.execute("FROM members").fetchall()) == len(result.fetchall()) == made.MEMBERS


def test_a_real_scan_piped_in_has_its_counts_and_format_names():
    rows = command.archiventory("scan", "--tools", "droid", "samples/containerfile.zip").stdout
    query = "SELECT members.name, formats.name AS format FROM members JOIN formats USING (puid) ORDER BY 1"
    assert command.archiventory("query", "-", query, input=rows).stdout.decode().splitlines() == [
        "name,format",
        "index.html,Hypertext Markup Language",
        "picture.png,Portable Network Graphics",
    ]
