import io
import json

import duckdb
import pytest

from archiventory.errors import ArchiventoryError
from archiventory.harvest.openverse.tsv import COLUMNS, TsvReader
from tests.command import archiventory
from tests.harvest.pages import BY_SA, CC0, page, tsv_line, wat_record, write_warc, write_wat

SEGMENT = "crawl-data/CC-MAIN-2024-10/segments/17.5"
PORTED = "http://creativecommons.org/licenses/by/3.0/de/deed.en"


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("openverse")
    (wat := folder / SEGMENT / "wat").mkdir(parents=True)
    images = ["/1.JPEG", "/2?a\\b", "//i.creativecommons.org/l/by-sa/4.0/88x31.png", "/" + "x" * 3000]
    write_wat(
        wat / "x.warc.wat.gz",
        [
            wat_record("https://user:secret@a.example/p?q=1", [BY_SA, "//b.example", "//b.example/2"], images),
            wat_record("https://a.example/two", [BY_SA, CC0], ["/unsure.png"]),
            wat_record("https://a.example/gone", [BY_SA], ["/404.png"], status=404),
            wat_record("https://a.example/about", ["https://creativecommons.org/about"], ["/about.png"]),
            wat_record("https://a.example/closed", ["//b.example"], ["/closed.png"]),
        ],
    )
    pages = [("http://c.example/", page()), *((f"http://c.example/{n}", page([PORTED], ["i.png"])) for n in (1, 2))]
    places = write_warc(folder / "own.warc.gz", pages)
    archiventory("--tools", "links", "-o", folder / "inventory", wat, folder / "own.warc.gz")
    return folder, places


def test_cc_links(scanned):
    folder, places = scanned
    archiventory("export", folder / "inventory", "--as", "cc-links", "-o", folder / "links.parquet")
    table = duckdb.connect().read_parquet(str(folder / "links.parquet"))
    rows = [dict(zip(table.columns, row, strict=True)) for row in table.fetchall()]
    assert sorted(row["content_path"] for row in rows) == ["/1", "/2", "/about", "/gone", "/p", "/two", "/two"]
    by_path = {row["content_path"]: row for row in rows}
    assert json.loads(by_path["/p"].pop("html_metadata")) == {
        "Images": 4,
        "Links": {"creativecommons.org": 1, "b.example": 2},
    }
    assert by_path["/p"] == {
        "provider_domain": "a.example",
        "content_path": "/p",
        "content_query_string": "q=1",
        "cc_domain": "creativecommons.org",
        "cc_license": "/licenses/by-sa/4.0/",
        "warc_segment": SEGMENT,
        "warc_filename": "pages.warc.gz",
        "content_offset": 1000,
        "deflate_length": 200,
    }
    place = [by_path["/2"][name] for name in ("warc_segment", "warc_filename", "content_offset", "deflate_length")]
    assert place == [str(folder), "own.warc.gz", *places[2]]


def test_the_image_tsv_has_the_images_whose_licence_is_clear(scanned):
    run = archiventory("export", scanned[0] / "inventory", "--as", "openverse-tsv")
    reader = TsvReader("exported")
    images = [dict(zip(COLUMNS, record[1:], strict=True)) for record in reader.records(io.BytesIO(run.stdout))]
    assert reader.malformed == []
    names = ("url", "foreign_landing_url", "license", "license_version", "filetype", "provider", "ingestion_type")
    assert [tuple(map(image.get, names)) for image in images] == [
        ("http://c.example/i.png", "http://c.example/1", "by", "3.0", "png", "c.example", None),
        ("https://a.example/1.JPEG", "https://a.example/p?q=1", "by-sa", "4.0", "jpg", "a.example", "commoncrawl"),
        ("https://a.example/2?a\\b", "https://a.example/p?q=1", "by-sa", "4.0", None, "a.example", "commoncrawl"),
    ]
    assert json.loads(images[0]["meta_data"]) == {
        "license_url": "https://creativecommons.org/licenses/by/3.0/de/",
        "raw_license_url": PORTED,
    }
    assert b"more than one licence: 1" in run.stderr and b"too long for Openverse's table: 1" in run.stderr


def test_an_inventory_without_links_is_refused():
    run = archiventory("export", "-", "--as", "openverse-tsv", input=b"a\tdroid\tpuid\tfmt/11\n", status=2)
    assert b"--add links" in run.stderr


def test_the_quotes_of_a_spreadsheet_are_not_part_of_a_field():
    plain = tsv_line("a", title="Quay, east", meta_data='{"views": "7"}')
    quoted = tsv_line("a", title='"Quay, east"', meta_data='"{""views"": ""7""}"')
    first, second = TsvReader("x.tsv").records(io.BytesIO((plain + quoted).encode()))
    assert first[1:] == second[1:]


def test_malformed_rows_are_named_and_too_many_stop_the_load():
    faults = [{"width": "wide"}, {"tags": "{}"}, {"meta_data": r'{"a": "\\u0000"}'}, {"filetype": "jpeg2000"}]
    text = "\ufeff" + "".join([tsv_line("a"), "\n", "short\n", *(tsv_line("b", **fault) for fault in faults)])
    reader = TsvReader("x.tsv")
    assert [record[:2] for record in reader.records(io.BytesIO(text.replace("\n", "\r\n").encode()))] == [[1, "a"]]
    named = [" ".join(message.split()[2:4]) for message in reader.malformed]
    assert named == ["3: it", "4: width", "5: tags", "6: meta_data", "7: filetype"]
    with pytest.raises(ArchiventoryError, match="more than 10 rows"):
        list(TsvReader("x.tsv").records(io.BytesIO(b"short\n" * 11)))
