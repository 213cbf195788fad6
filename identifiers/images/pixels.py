"""Decodes a picture with Pillow, within a bound on memory."""

import re
import warnings
from typing import TYPE_CHECKING, Annotated

import msgspec

from identifiers.binary.content import Content
from identifiers.tool import ToolOptions

if TYPE_CHECKING:
    from PIL.Image import Image

# Pillow's names. It has more decoders, among them one that runs PostScript.
_FORMATS = re.compile(
    rb"(?P<JPEG>\xff\xd8\xff)|(?P<PNG>\x89PNG)|(?P<GIF>GIF8[79]a)|(?P<TIFF>II[*+]\0|MM\0[*+])|(?P<WEBP>RIFF....WEBP)"
    rb"|(?P<BMP>BM.{13}\0\0\0)|(?P<JPEG2000>\0\0\0\x0cjP  |\xff\x4f\xff\x51)|(?P<AVIF>....ftypavi[fs])",
    re.DOTALL,
)
_READ_WHOLE, _MOST_BYTES_READ_WHOLE = ("WEBP", "AVIF"), 128 << 20


class PictureOptions(ToolOptions, frozen=True):
    max_pixels: Annotated[int, msgspec.Meta(gt=0)] = 50_000_000


class BadPicture(Exception):
    """The payload starts like a picture, but is damaged or too big."""


def decode(content: Content, longest_side: int, max_pixels: int) -> "Image | None":
    """The first frame: upright, in RGB on white, shrunk to fit. None if the payload is no picture."""
    if not (known := _FORMATS.match(content.read(0, 32))):
        return None
    if known.lastgroup in _READ_WHOLE and content.size > _MOST_BYTES_READ_WHOLE:
        raise BadPicture(f"too big to decode: {known.lastgroup} of more than {_MOST_BYTES_READ_WHOLE >> 20} MiB")
    from PIL import Image, UnidentifiedImageError

    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(content.open(), formats=[str(known.lastgroup)])
            _limit_size(image, longest_side, max_pixels)
            return _shrunk(image, longest_side)
    except BadPicture:
        raise
    except Image.DecompressionBombError as error:
        raise BadPicture(f"too big to decode: {error}") from error
    except UnidentifiedImageError as error:
        raise BadPicture(f"cannot decode this {known.lastgroup}: its header is damaged or of a rare kind") from error
    except Exception as error:  # Pillow's decoders raise errors of many kinds.
        raise BadPicture(f"cannot decode this {known.lastgroup}: {error}") from error


def _limit_size(image: "Image", longest_side: int, max_pixels: int) -> None:
    width, height = image.size
    # A JPEG is decoded at a fraction of its size. A progressive one needs memory for all of it even so.
    scale = 2 * longest_side / max(width, height)
    image.draft(None, (max(1, int(width * scale)), max(1, int(height * scale))))
    if (width * height if image.info.get("progressive") else image.width * image.height) > max_pixels:
        raise BadPicture(f"too big to decode: {width} x {height} pixels, and the option max_pixels is {max_pixels}")


def _shrunk(image: "Image", longest_side: int) -> "Image":
    from PIL import Image, ImageOps

    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # Pillow would clip 16 bits to 8, which makes nearly everything white.
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    elif image.mode not in ("L", "RGB", "RGBA") or "transparency" in image.info:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((longest_side, longest_side))
    # A new image carries none of the original's metadata.
    flat = Image.new("RGB", image.size, "white")
    flat.paste(image, mask=image if image.mode == "RGBA" else None)
    return flat
