"""Values in a file of rows that a spreadsheet has put in its own notation."""

import io
from datetime import datetime

import pytest

from archiventory.errors import ArchiventoryError
from archiventory.inventory.tables import notation, open_inventory, resaved
from identifiers import registry
from identifiers.tools.hash import Hash, digest
from tests.views import made

CAPTURE = "a.warc/20150304050607/http://example.org/"


def write(tmp_path, key, values, identifier="a.zip/", end="\n"):
    lines = [f"{identifier}{number}\t{key.replace(' ', chr(9))}\t{value}" for number, value in enumerate(values)]
    (tmp_path / "rows.tsv").write_bytes(end.join(lines).encode())
    return str(tmp_path / "rows.tsv")


def ask(path, query="SELECT value FROM rows"):
    with open_inventory(path) as inventory:
        return [found for (found,) in inventory.sql(query).fetchall()]


@pytest.mark.parametrize(
    ("key", "values", "expected"),
    [
        ("record date", ["3/4/2015 5:06", "3/14/2015 0:00"], ["2015-03-04T05:06:00", "2015-03-14T00:00:00"]),
        ("exif taken", ["3/4/2015 5:06", "14/3/2015"], ["2015-04-03T05:06:00", "2015-03-14T00:00:00"]),
        ("document created", ["04.03.2015 05:06", "4-Mar-2015 5:06"], ["2015-03-04T05:06:00"] * 2),
        (
            "document modified",
            ["2015-03-04 05:06:07", "42067.2125810185", '"42067,21258102"'],
            ["2015-03-04T05:06:07"] * 3,
        ),
        (
            "record date",
            ["3/3/1965 12:06:07 AM", "Mar 3, 1965 12:06 pm"],
            ["1965-03-03T00:06:07", "1965-03-03T12:06:00"],
        ),
        ("exif taken", ["2015/3/4 5:06:07.25\u202fPM +01:00"], ["2015-03-04T17:06:07.25+01:00"]),
        ("document created", ["2015", "some time ago"], ["2015", "some time ago"]),
        (
            "record size",
            ['"1,234"', "5,000", "1\xa0234", "1.234.567", "7.00"],
            ["1234", "5000", "1234", "1234567", "7"],
        ),
        ("record size", ["1.23456789012E+11", "1,234.00"], ["123456789012", "1234"]),
        ("exif GPS.latitude", ["51,5", "-5E-05"], ["51.5", "-0.00005"]),
        ("container opened", ["TRUE", "FALSE", "WAHR"], ["true", "false", "true"]),
        ("hash crc32", ['"00123456"', "0012E456"], ["00123456", "0012e456"]),
    ],
)
def test_values_are_restored(tmp_path, key, values, expected):
    assert ask(write(tmp_path, key, values)) == expected


@pytest.mark.parametrize("value", ["3/4/2015 5:06", "4/3/15 5:06", "42067.2125810185"])
def test_a_capture_gets_its_time_from_its_identifier(tmp_path, value):
    assert ask(write(tmp_path, "record date", [value], CAPTURE)) == ["2015-03-04T05:06:07Z"]


def test_a_capture_whose_day_is_its_month_shows_no_order(tmp_path):
    with pytest.raises(ArchiventoryError, match="line 2"):
        ask(write(tmp_path, "record date", ["3/3/2015 5:06", "3/4/2015"], CAPTURE.replace("0304", "0303")))


def test_the_views_have_the_date(tmp_path):
    path = write(tmp_path, "record date", ["14/3/2015 5:06"], end="\r\n")
    assert ask(path, "SELECT date FROM typed_entries") == [datetime(2015, 3, 14, 5, 6)]


@pytest.mark.parametrize(
    ("key", "values", "why"),
    [
        ("record date", ["3/3/2015", "3/4/2015 5:06"], "2015-04-03T05:06:00 or 2015-03-04T05:06:00, and no other line"),
        ("record date", ["13/3/2015", "3/4/2015", "3/13/2015"], "line 1 has the day first and line 3 has the month"),
        ("exif taken", ["13/3/2015", "13/3/15 5:06"], "century"),
        ("record date", ["13/3/2015", "06:07.0"], "no date"),
        ("document created", ["13/3/2015", "########"], "no date"),
        ("record size", ["1", "1.23E+11"], "digits are lost"),
        ("record size", ["1", "5.000"], "5000 or 5"),
        ("record size", ["1", "1.5"], "no integer"),
        ("exif GPS.latitude", ["1", "515.073.509"], "no number"),
        ("hash sha1", ["a" * 40, "1.23457E+39"], "taken for a number"),
        ("hash crc32", ["a" * 8, "1200"], "taken for a number"),
        ("hash crc32", ["a" * 8, "1.20E+04"], "taken for a number"),
    ],
)
def test_what_cannot_be_restored_is_refused(tmp_path, key, values, why):
    with pytest.raises(ArchiventoryError, match=f"rows.tsv, line 2: {key} is .*{why}"):
        ask(write(tmp_path, key, values, end="\r\n"))


def test_a_clean_file_is_not_copied():
    assert resaved.is_standard(io.BytesIO(made.lines(made.collection())))


def test_the_types_are_those_that_the_tools_declare():
    for name, path in registry.installed().items():
        if path.startswith("identifiers."):
            types = {key: getattr(found, "type", "text") for key, found in registry.resolve(path).properties.items()}
            assert notation.TYPED.get(name, {}) == {key: kind for key, kind in types.items() if kind != "text"}
    assert {name: len(digest([], name)) for name in Hash.properties} == notation.HASH_DIGITS
