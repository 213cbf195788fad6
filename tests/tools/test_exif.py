import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from identifiers import registry
from identifiers.binary.content import MEMORY_BYTES
from identifiers.images.metadata import DIRECTORY_NAMES
from tests.command import archiventory
from tests.tools.samples import encoded, pdf, photo
from tests.tools.scanned import scanned

PHOTO = photo()
PNG = encoded(Image.effect_noise((30, 20), 50), "PNG")
TIFF = encoded(Image.new("L", (33, 22)), "TIFF")
NOT_PICTURES = {
    "page.html": b"<html></html>",
    "bmp.txt": b"BMW and CITROEN are makers of cars",
    "mp3.txt": "text in UTF-16".encode("utf-16"),
    "print.ps": b"%!PS-Adobe-3.0\nshowpage\n",
    "a.pdf": pdf(),
    "empty": b"",
}


@pytest.fixture(scope="module")
def exif(tmp_path_factory):
    members = {
        "photo": PHOTO,
        "south": photo(place=(-0.00005, 151.2), zone=None),
        "unset": photo(place=(0, 0), taken="0000:00:00 00:00:00"),
        "cut in tables": PHOTO[: PHOTO.index(b"\xff\xc4") + 10],
        "cut in exif": PHOTO[: PHOTO.index(b"Pinhole 3") + 30],
        "cut png": PNG[:100],
        "bmp": encoded(Image.new("RGB", (5, 4)), "BMP"),
        "big jpeg": PHOTO + bytes(MEMORY_BYTES),
        "big tiff": TIFF + bytes(MEMORY_BYTES),
        **NOT_PICTURES,
    }
    found = scanned(tmp_path_factory.mktemp("exif"), members, "exif")
    return {name: found[name]["exif"] for name in members}


def test_tags_and_what_is_derived_from_them(exif):
    expected = {
        "Exif IFD0.Model": ["Pinhole 3"],
        "Exif SubIFD.Exposure Time": ["1/250 sec"],
        "JPEG.Image Width": ["640 pixels"],
        "GPS.GPS Latitude": ["51° 30' 0\""],
        "File Type.Detected MIME Type": ["image/jpeg"],
        "GPS.latitude": ["51.5"],
        "GPS.longitude": ["-0.125"],
        "taken": ["2021-06-05T14:30:09+01:00"],
        "warning": None,
    }
    assert {name: exif["photo"].get(name) for name in expected} == expected
    assert exif["bmp"]["BMP Header.Image Width"] == ["5"]


def test_no_time_zone_is_made_up_and_no_exponent_used(exif):
    assert exif["south"]["taken"] == ["2021-06-05T14:30:09"]
    assert exif["south"]["GPS.latitude"] + exif["south"]["GPS.longitude"] == ["-0.00005", "151.2"]


def test_zeros_are_no_place_and_no_time(exif):
    assert "GPS.GPS Latitude" in exif["unset"]
    assert not {"GPS.latitude", "GPS.longitude", "taken"} & exif["unset"].keys()


@pytest.mark.parametrize(
    ("name", "tag", "value"),
    [
        ("cut in tables", "GPS.latitude", "51.5"),
        ("cut in exif", "Exif IFD0.Model", "Pinhole 3"),
        ("cut png", "PNG-IHDR.Image Width", "30"),
    ],
)
def test_a_broken_image_gives_a_warning_and_what_could_be_read(exif, name, tag, value):
    assert exif[name][tag] == [value]
    assert exif[name]["warning"][0].startswith("damaged")


def test_members_too_big_for_memory(exif):
    assert exif["big jpeg"] == exif["photo"]
    assert exif["big tiff"]["Exif IFD0.Image Width"] == ["33 pixels"]


@pytest.mark.parametrize("name", NOT_PICTURES)
def test_other_members_get_no_row(exif, name):
    assert exif[name] == {}


def test_identify_groups_the_chosen_directories(tmp_path):
    (tmp_path / "photo.jpg").write_bytes(PHOTO)
    (tmp_path / "s.toml").write_text('[tool.exif]\ndirectories = ["exififd0 "]')
    shown = archiventory("identify", "--tools", "exif", "-s", "s.toml", "photo.jpg", cwd=tmp_path).stdout.decode()
    assert [" ".join(line.split()) for line in shown.strip().splitlines()] == [
        "photo.jpg",
        "exif Exif IFD0",
        "Make Example",
        "Model Pinhole 3",
        "Orientation Top, left side (Horizontal / normal)",
    ]


def with_directories(*names):
    return registry.create("exif", "identifiers.tools.exif:Exif", {"directories": names})


def test_the_directories_accepted_are_those_of_the_library():
    command = [sys.executable, "-m", "tests.tools.exif_directories"]
    names = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True).splitlines()
    assert with_directories(*names).options.directories == DIRECTORY_NAMES


@pytest.mark.parametrize(("typed", "meant"), [("Exif IFDO", "Exif IFD0"), ("gsp", "GPS"), ("PNG-IHRD", "PNG-IHDR")])
def test_a_misspelt_directory_is_refused(typed, meant):
    with pytest.raises(registry.PluginChoiceError, match=f"no directory '{typed}'; did you mean '{meant}'"):
        with_directories("JPEG", typed)
