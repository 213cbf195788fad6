import csv
import gzip
import io
import json
from datetime import datetime

import duckdb
import pytest

from archiventory.rows import Row, spreadsheet_text
from tests.command import archiventory
from tests.views import made


def cells(text):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def records(text):
    header, *rows = cells(text)
    return [dict(zip(header, row, strict=False)) for row in rows]


def objects(text):
    return [json.loads(line) for line in text.split("\n")[:-1]]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return made.save(tmp_path_factory.mktemp("photos"), made.photos())


def test_rows_survive_each_format(saved, run, tmp_path):
    rows = made.collection()
    assert cells(run("export", saved, "--as", "csv"))[1:] == [list(map(spreadsheet_text, row)) for row in rows]
    assert [Row(**row) for row in objects(run("export", saved, "--as", "jsonl"))] == rows
    run("export", saved, "--as", "parquet", "-o", tmp_path / "rows.gz")
    assert duckdb.read_parquet(str(tmp_path / "rows.gz")).fetchall() == rows


def test_wide_parquet_is_typed(saved, run, tmp_path):
    run("export", saved, "--as", "parquet", "--wide", "-o", tmp_path / "wide")
    table = duckdb.read_parquet(str(tmp_path / "wide"))
    found = table.select("identifier, droid_puid, record_size, record_date, droid_extension_mismatch").fetchall()
    assert len(found) == made.MEMBERS
    assert found[11:13] == [
        (made.MARKUP, ["fmt/96"], 100, datetime(2021, 1, 2, 3, 4, 5), True),
        (made.AWKWARD, ["fmt/18", "fmt/96"], 100, None, None),
    ]


def test_a_date_with_an_offset_becomes_utc(photos, run, tmp_path):
    run("export", photos, "--as", "parquet", "--wide", "-o", tmp_path / "wide")
    taken = duckdb.read_parquet(str(tmp_path / "wide")).select("exif_taken").fetchall()
    assert taken == [(datetime(2008, 10, 22, 14, 28, 39),), (None,)]


def test_wide_text_formats(saved, run):
    awkward = records(run("export", saved, "--as", "csv", "--wide", "--names", "camel", "--prefix", "x_"))[12]
    assert (awkward["identifier"], awkward["x_droidPuid"]) == (made.AWKWARD, "fmt/18|fmt/96")
    found = objects(run("export", saved, "--as", "jsonl", "--wide", "--only", "record.size,date"))
    assert found[12] == {"identifier": made.AWKWARD, "container": "deposit.zip", "kind": "content", "record_size": 100}
    assert found[0]["record_date"] == "2009-06-05T12:00:00Z"


def test_hundreds_of_columns_keep_each_value_in_its_own(tmp_path, run):
    photos = {
        f"p.zip/{n}": {f"tag{tag:03}": f'={n},"\n{tag}' if tag % 3 else "" for tag in range(400 - n, 0, -n)}
        for n in (1, 7, 150, 400)
    }
    rows = [Row(name, "exif", *tag) for name, tags in photos.items() for tag in tags.items()]
    rows += [Row("p.zip/400", "record", "size", "4"), Row("p.zip/400", "zoo", "left_out", "x")]
    rows += [Row("p.zip/list", "exif", "tag100", value) for value in "ab"]
    (tmp_path / "rows").write_bytes(made.lines(sorted(rows, key=lambda row: row.identifier)))
    options = [tmp_path / "rows", "--wide", "--only", "exif,record", "--as"]
    run("export", *options, "parquet", "-o", tmp_path / "wide")
    table = duckdb.read_parquet(str(tmp_path / "wide"))
    typed = [dict(zip(table.columns, row, strict=True)) for row in table.fetchall()]
    header, *lines = cells(run("export", *options, "csv"))
    assert header == table.columns
    for full, line, sparse in zip(typed, lines, objects(run("export", *options, "jsonl")), strict=True):
        assert sparse == {name: value for name, value in full.items() if value is not None}
        texts = ("|".join(value) if type(value) is list else str(value or "") for value in full.values())
        assert line == list(map(spreadsheet_text, texts))
        tags = {name[5:]: value for name, value in sparse.items() if name.startswith("exif_") and name != "exif_tag100"}
        assert tags == {tag: value for tag, value in photos.get(full["identifier"], {}).items() if tag != "tag100"}
    assert typed[-1]["exif_tag100"] == "a|b"


def test_names_that_clash_keep_their_own_columns(tmp_path, run):
    rows = [Row("a", "my", name, name) for name in ("A b", "a-b", "a.b", "x'\"y")]
    (tmp_path / "rows").write_bytes(made.lines(rows))
    (found,) = objects(run("export", tmp_path / "rows", "--as", "jsonl", "--wide"))
    assert [found[name] for name in ("my_a_b", "my_a_b_2", "my_a_b_3", "my_x_y")] == [row.value for row in rows]


def test_only_and_require(photos, run):
    found = objects(run("export", photos, "--as", "jsonl", "--only", "hash,jpeg", "--require", "GPS.latitude,labels"))
    assert [(row["identifier"], row["property"]) for row in found] == [
        ("deposit.zip/placed.png", "sha1"),
        ("deposit.zip/placed.png", "JPEG.Image Width"),
    ]
    assert "identifier,container,kind,exif_taken\r" in run("export", photos, "--as=csv", "--wide", "--only=exif_taken")
    assert "did you mean 'exif.Exif IFD0.Model'?" in run("export", photos, "--as", "csv", "--only", "Model", status=2)
    assert "no tool or property 'GSP'" in run("export", photos, "--as", "csv", "--only", "GSP", status=2)
    assert "--wide does not apply" in run("export", photos, "--as", "profile", "--wide", status=2)


def test_diggers_names_and_types(photos, run):
    placed, plain = objects(run("export", photos, "--as", "jsonl", "--wide", "--names", "digger"))
    assert {name: value for name, value in placed.items() if name.startswith("md_")} == {
        "md_exif_ifd0_model": "NIKON D500",
        "md_exif_subifd_datetime_original": "2008-10-22T16:28:39Z",
        "md_jpeg_image_width": 640,
        "md_gps_gps_date_stamp": "2008:10:23",
        "md_gps_gps_time_stamp": "14:27:07.240 UTC",
        "md_gps_datetime": "2008-10-23T14:27:07Z",
        "md_gps_md_location": "43.467448,-11.885127",
        "md_gps_md_location_lat_f": 43.467448,
        "md_gps_md_location_long_f": -11.885127,
    }
    assert placed["labels"] == ["car", "person"]
    assert (plain["directory_names"], plain["tag_names"]) == (["JPEG"], ["Image Width"])


def test_no_value_runs_as_a_formula(tmp_path, run):
    values = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r1", " =1", "\u00a0=1", "-12.5", "+7", "a=b", " a", "", "é"]
    (tmp_path / "rows").write_bytes(made.lines(Row(f"={n}", "droid", "puid", value) for n, value in enumerate(values)))
    expected = list(map(spreadsheet_text, values))
    assert [row[3] for row in cells(run("export", tmp_path / "rows", "--as", "csv"))[1:]] == expected
    assert [row["droid_puid"] for row in records(run("export", tmp_path / "rows", "--as", "csv", "--wide"))] == expected
    assert [row[3] for row in cells(run("query", tmp_path / "rows", "FROM rows"))[1:]] == expected
    for name in ("droid-csv", "siegfried-csv"):
        found = [cell for row in cells(run("export", tmp_path / "rows", "--as", name)) for cell in row]
        assert "'=1+1" in found
        assert found == list(map(spreadsheet_text, found))


def test_droid_csv(saved, run):
    text = run("export", saved, "--as", "droid-csv")
    rows = cells(text)
    assert len(text.splitlines()) == len(rows) == 1 + made.MEMBERS - 1 + 2  # No revisit; two damaged containers.
    assert rows[0][12:] == ["SHA1_HASH", "FORMAT_COUNT", "PUID", "MIME_TYPE", "FORMAT_NAME", "FORMAT_VERSION"]
    (several,) = [row for row in rows if row[13] == "2"]
    assert several[14:19] == ["fmt/18", "application/pdf", "Acrobat PDF 1.4", "1.4", "fmt/96"]
    by_name = {row["NAME"]: row for row in records(text)}
    assert by_name["old.rar"]["URI"] == "zip:file:/data/deposit.zip!/old.rar"
    assert [by_name["mystery.dat"][key] for key in ("STATUS", "FORMAT_COUNT", "PUID")] == ["Done", "0", ""]
    assert by_name["locked.doc"]["STATUS"] == by_name["a.warc.gz"]["STATUS"] == "Error"


def test_droid_csv_has_droids_scheme_for_a_gzip(run, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"1"))
    archiventory("--tools", "droid", "-o", tmp_path / "out", tmp_path / "a.gz")
    assert f'"gz:file:{tmp_path}/a.gz!/a"' in run("export", tmp_path / "out", "--as", "droid-csv")


def test_siegfried_csv(saved, run):
    found = {row["filename"]: row for row in records(run("export", saved, "--as", "siegfried-csv"))}
    several = found["/data/" + made.AWKWARD.replace("/", "#", 1)]
    assert (several["id"], several["warning"]) == ("fmt/18", "multiple matches fmt/18, fmt/96")
    assert found["/data/deposit.zip#mystery.dat"]["id"] == "UNKNOWN"
    assert "encrypted" in found["/data/deposit.zip#locked.doc"]["errors"]
    assert all(row["modified"][:4].isdigit() for row in found.values())


def test_a_skipped_member_says_why_it_is_not_identified(tmp_path, run):
    folder = made.save(tmp_path, [Row("deposit.zip/a", "container", "known", "0" * 40)])
    assert records(run("export", folder, "--as", "siegfried-csv"))[0]["warning"].startswith("skipped")
    assert "--add record" not in run("report", folder)


def test_profile(saved, run):
    lines = run("export", saved, "--as", "profile").splitlines()
    assert 'SERVER:"text/html"\tDROID:"text/html"\tTIKA:"text/html"\tUNIXFILE:"text/html"\t2009\t2' in lines
    assert sum(int(line.split("\t")[-1]) for line in lines) == made.MEMBERS - 2  # Not the revisit or the unread entry.


@pytest.mark.parametrize("options", ["csv", "csv --wide", "droid-csv", "siegfried-csv", "jsonl --wide", "profile"])
def test_an_empty_inventory_gives_at_most_a_header(tmp_path, run, options):
    text = run("export", made.save(tmp_path, [], names=()), "--as", *options.split())
    assert text.count("\n") == ("csv" in options)


def test_a_failed_export_leaves_files_as_they_were(tmp_path, run):
    (tmp_path / "rows").write_text("a\tb\tc\td\nbroken\n")
    (tmp_path / "old.csv").write_text("kept")
    run("export", tmp_path / "rows", "--as", "csv", "-o", tmp_path / "old.csv", status=1)
    assert "inventory's own file" in run("export", tmp_path / "rows", "--as", "csv", "-o", tmp_path / "rows", status=2)
    assert {path.name: path.read_text()[:4] for path in tmp_path.iterdir()} == {"rows": "a\tb\t", "old.csv": "kept"}
