import hashlib
import zlib
from collections.abc import Iterable
from typing import Annotated, Literal, get_args

import msgspec

from identifiers import Content, Finding, Payload, Tool, ToolOptions

Algorithm = Literal["md5", "sha1", "sha224", "sha256", "sha384", "sha512", "crc32", "adler32"]
_CHECKSUMS = {"crc32": zlib.crc32, "adler32": zlib.adler32}


def digest(content: Content, algorithm: str) -> str:
    """Lower-case hex, zero-padded."""
    if update := _CHECKSUMS.get(algorithm):
        value = update(b"")
        for chunk in content.chunks():
            value = update(chunk, value)
        return f"{value:08x}"
    state = hashlib.new(algorithm, usedforsecurity=False)
    for chunk in content.chunks():
        state.update(chunk)
    return state.hexdigest()


class Hash(Tool):
    """Digests and checksums of the payload."""

    properties = {name: f"the payload's {name}, in lower-case hex" for name in get_args(Algorithm)}

    class Options(ToolOptions, frozen=True):
        algorithms: Annotated[tuple[Algorithm, ...], msgspec.Meta(min_length=1)] = ("sha1",)

    def examine(self, payload: Payload) -> Iterable[Finding]:
        return [(name, digest(payload.content, name)) for name in dict.fromkeys(self.options.algorithms)]
