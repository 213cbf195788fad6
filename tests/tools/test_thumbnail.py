import base64
import io
import struct
import zlib

import pytest
from PIL import Image

import archiventory
from archiventory.settings import Settings
from identifiers import Content
from identifiers.images.pixels import BadPicture, decode
from tests.tools.samples import encoded, pdf, photo

RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)


def thumbnails(data, **options):
    found = archiventory.identify(data, tools=["thumbnail"], settings=Settings(tool={"thumbnail": options}))
    return {
        name: value if name in ("warning", "error") else Image.open(io.BytesIO(base64.b64decode(value, validate=True)))
        for name, (value,) in found["thumbnail"].items()
    }


def near(colour):
    return pytest.approx(colour, abs=12)


def png_claiming(side):
    png = encoded(Image.new("RGB", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    return png[:12] + header + zlib.crc32(header).to_bytes(4) + png[33:]


def test_both_sizes_are_upright_jpegs_without_the_metadata():
    found = thumbnails(photo(size=(2000, 1000), orientation=6))
    assert {name: (image.format, image.size) for name, image in found.items()} == {
        "small": ("JPEG", (64, 128)),
        "medium": ("JPEG", (256, 512)),
    }
    assert found["small"].getpixel((32, 10)) == near(RED)
    assert found["small"].getpixel((32, 118)) == near(BLUE)
    assert not found["medium"].getexif()


def test_sizes_can_be_chosen_and_nothing_is_enlarged():
    found = thumbnails(photo(size=(100, 50)), small=10)
    assert (found["small"].size, found["medium"].size) == ((10, 5), (100, 50))


@pytest.mark.parametrize(
    ("mode", "colour", "kind", "options", "expected"),
    [
        ("RGBA", (0, 0, 0, 0), "PNG", {}, WHITE),
        ("LA", (0, 0), "PNG", {}, WHITE),
        ("P", 0, "GIF", {"transparency": 0}, WHITE),
        ("I;16", 0x8000, "PNG", {}, (128, 128, 128)),
        ("I;16B", 0x8080, "TIFF", {}, (128, 128, 128)),
        ("1", 1, "TIFF", {}, WHITE),
        ("CMYK", (0, 255, 255, 0), "JPEG", {}, RED),
        *[("RGB", BLUE, kind, {}, BLUE) for kind in ("BMP", "WEBP", "JPEG2000", "AVIF")],
    ],
)
def test_colours_survive(mode, colour, kind, options, expected):
    data = encoded(Image.new(mode, (20, 20), colour), kind, **options)
    assert thumbnails(data)["small"].getpixel((9, 9)) == near(expected)


@pytest.mark.parametrize("side", [8000, 100_000])
def test_a_huge_size_is_refused_before_decoding(side):
    assert thumbnails(png_claiming(side))["warning"].startswith("too big to decode")


def test_a_format_that_is_read_whole_is_refused_in_a_huge_file(tmp_path):
    with (tmp_path / "huge").open("w+b") as file:
        file.write(encoded(Image.new("L", (9, 9)), "WEBP"))
        file.truncate(200 << 20)
        with pytest.raises(BadPicture, match="too big to decode"):
            decode(Content(file), 128, 1000)


def test_a_jpeg_counts_at_the_size_that_it_needs_in_memory():
    image = Image.new("L", (4000, 4000))
    assert "small" in thumbnails(encoded(image, "JPEG"), medium=128, max_pixels=1_000_000)
    assert (
        "too big" in thumbnails(encoded(image, "JPEG", progressive=True), medium=128, max_pixels=1_000_000)["warning"]
    )


@pytest.mark.parametrize("length", [20, -500])
def test_a_broken_picture_gives_a_warning(length):
    assert thumbnails(photo()[:length])["warning"].startswith("cannot decode this JPEG")


@pytest.mark.parametrize("data", [b"", b"BMW makes cars and motorcycles", b"%!PS-Adobe-3.0 EPSF-3.0\n", pdf()])
def test_other_members_get_no_row(data):
    assert thumbnails(data) == {}
