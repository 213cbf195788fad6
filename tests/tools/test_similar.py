import csv
from fractions import Fraction

import pytest

from archiventory.cli.main import main
from archiventory.photos.similarity_rules import Rule, number_in
from tests.command import archiventory
from tests.tools.samples import photo, zipped

MODEL, NORTH, EAST = "Exif IFD0.Model:STRING", "GPS.latitude:FLOAT:0.01", "GPS.longitude:FLOAT:0.01"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("similar")
    members = {
        "base": photo(),
        "at the limit": photo(place=(51.51, -0.125), exposure=(1, 125), taken="2021:06:05 15:00:09"),
        "near": photo(place=(51.501, -0.126), exposure=(1, 1250), taken="2021:06:06 14:30:09"),
        "far": photo(place=(-51.5, -0.125), exposure=(2, 1), taken="2022:06:05 14:30:09"),
        "other camera": photo(model="Pinhöle 4", place=None, exposure=(2, 1), taken="    :  :     :  :  "),
    }
    (folder / "p.zip").write_bytes(zipped(members))
    (folder / "base.jpg").write_bytes(photo())
    archiventory("--tools", "exif", "-o", folder / "inventory", folder / "p.zip")
    return folder


@pytest.fixture
def similar(folder, capsys):
    def run(*rules, to="p.zip/base", more=(), inventory="inventory", status=0):
        options = [word for rule in rules for word in ("--rule", rule)]
        assert main(["similar", str(folder / inventory), "--to", str(to), *options, *more]) == status
        printed = capsys.readouterr()
        return printed.err if status else list(csv.DictReader(printed.out.splitlines()))

    return run


def names(matches):
    return [match["identifier"].removeprefix("p.zip/") for match in matches]


def test_one_camera_near_one_place_nearest_first(similar, folder):
    matches = similar(MODEL, NORTH, EAST)
    assert names(matches) == ["base", "near", "at the limit"]
    assert [float(match["distance"]) for match in matches] == [0, 0.2, 1]
    assert similar(MODEL, NORTH, EAST, to=folder / "base.jpg") == matches


def test_those_that_pass_fewer_rules_come_later_and_say_which(similar):
    last = similar(MODEL, NORTH, EAST, more=["--min-passing", "2"])[-1]
    assert (last["identifier"], last["passing"], last["passed"]) == ("p.zip/far", "2", f"{MODEL}; {EAST}")


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("Exif SubIFD.Exposure Time:FLOAT", ["base"]),
        ("Exif SubIFD.Exposure Time:FLOAT:1/250", ["base", "near", "at the limit"]),
        ("Exif SubIFD.Exposure Time:INT", ["at the limit", "base", "near"]),
        ("Exif SubIFD.DateTime Original:LONG:1800", ["base", "at the limit"]),
        ("gps.md location lat f:float:0.002", ["base", "near"]),
        ("GPS.GPS Latitude:FLOAT:0.002", ["base", "near"]),
        ("exif.GPS.latitude:FLOAT:0.002", ["base", "near"]),
        ("md_gps_md_location_lat_f:FLOAT:0.002", ["base", "near"]),
        (f"{MODEL}:1", ["at the limit", "base", "far", "near"]),
        (f"{MODEL}:2", ["at the limit", "base", "far", "near", "other camera"]),
    ],
)
def test_rules(similar, rule, expected):
    assert names(similar(rule)) == expected


@pytest.mark.parametrize(
    ("rule", "options", "message"),
    [
        ("Exif IFD0.Model", {}, "write Directory.Tag:TYPE[:max]"),
        (f"{MODEL}:-1", {}, "write Directory.Tag:TYPE[:max]"),
        ("Exif IFD0.Artist:STRING", {}, "has no tag Exif IFD0.Artist"),
        ("Model:STRING", {}, "did you mean 'Exif IFD0.Model'?"),
        ("Exif IFD0.Make:INT", {}, "is no number"),
        (MODEL, {"to": "p.zip/gone"}, "neither a file nor the identifier"),
        (MODEL, {"more": ["--min-passing", "2"]}, "more than the number of rules"),
    ],
)
def test_mistakes_are_named(similar, rule, options, message):
    assert message in similar(rule, status=2, **options)


def test_an_inventory_without_metadata_says_how_to_get_it(similar, folder):
    (folder / "rows.tsv").write_text("a.zip/b\ttika\tmime\timage/png\n")
    assert "--add exif" in similar(MODEL, inventory="rows.tsv", status=2)


@pytest.mark.parametrize(
    ("prose", "number"),
    [
        ("1/250 sec", "1/250"),
        ("f/2.8", "2.8"),
        ("-1/3 EV", "-1/3"),
        ("4.0E-4 sec", "0.0004"),
        ("18-55mm f/3.5", "18"),
        ("-0° 7' 30\"", "-0.125"),
        ("1970-01-02T01:00:01+01:00", "90001"),
        ("1970:01:02", "86400"),
        ("01:00:30.5 UTC", "3630.5"),
        ("1/0", None),
        ("0000:00:00 00:00:00", None),
        ("Auto", None),
    ],
)
def test_numbers_in_prose(prose, number):
    assert number_in(prose) == (number and Fraction(number))


def test_a_tag_may_hold_a_colon():
    assert Rule.parse("PNG-tEXt.a:b:STRING:2")[1:] == ("PNG-tEXt.a:b", "STRING", 2)
