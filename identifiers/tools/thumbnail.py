import base64
import io
from collections.abc import Iterable, Mapping
from typing import Annotated

import msgspec

from identifiers import Finding, Payload, Property, Tool
from identifiers.extras import require
from identifiers.images.pixels import BadPicture, PictureOptions, decode

Side = Annotated[int, msgspec.Meta(gt=0, le=4096)]


class Thumbnail(Tool):
    """Upright previews of pictures, from Pillow."""

    properties = {"small": Property("a small JPEG, in base64"), "medium": Property("a larger one")}

    class Options(PictureOptions, frozen=True):
        small: Side = 128
        medium: Side = 512

    def prepare(self) -> Mapping[str, str]:
        return require("thumbnail", "pillow")

    def examine(self, payload: Payload) -> Iterable[Finding]:
        sides = {"small": self.options.small, "medium": self.options.medium}
        try:
            picture = decode(payload.content, max(sides.values()), self.options.max_pixels)
        except BadPicture as trouble:
            yield "warning", str(trouble)
            return
        if picture:
            for name, side in sides.items():
                preview, jpeg = picture.copy(), io.BytesIO()
                preview.thumbnail((side, side))
                preview.save(jpeg, "JPEG", quality=80)
                yield name, base64.b64encode(jpeg.getvalue()).decode()
