import hashlib
import zlib
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Literal, Protocol, get_args

import msgspec

from identifiers import Finding, Payload, Property, Tool, ToolOptions

Algorithm = Literal["md5", "sha1", "sha224", "sha256", "sha384", "sha512", "crc32", "adler32"]
_CHECKSUMS = {"crc32": zlib.crc32, "adler32": zlib.adler32}


class Hasher(Protocol):
    def update(self, data: bytes, /) -> None: ...
    def hexdigest(self) -> str: ...


class _Checksum:
    def __init__(self, algorithm: str) -> None:
        self._function = _CHECKSUMS[algorithm]
        self._value = self._function(b"")

    def update(self, data: bytes, /) -> None:
        self._value = self._function(data, self._value)

    def hexdigest(self) -> str:
        return f"{self._value:08x}"


def new_hasher(algorithm: str) -> Hasher:
    return _Checksum(algorithm) if algorithm in _CHECKSUMS else hashlib.new(algorithm, usedforsecurity=False)


def digest(chunks: Iterable[bytes], algorithm: str) -> str:
    """Lower-case hex, zero-padded."""
    hasher = new_hasher(algorithm)
    for chunk in chunks:
        hasher.update(chunk)
    return hasher.hexdigest()


class Hash(Tool):
    """Digests and checksums of the payload."""

    properties = {name: Property(f"the payload's {name}, in lower-case hex") for name in get_args(Algorithm)}
    takes_ends = True

    class Options(ToolOptions, frozen=True):
        algorithms: Annotated[tuple[Algorithm, ...], msgspec.Meta(min_length=1)] = ("sha1",)

    def schema(self) -> Mapping[str, Property]:
        return {name: declared for name, declared in super().schema().items() if name in self.digests()}

    def digests(self) -> Collection[str]:
        return dict.fromkeys(self.options.algorithms)

    def examine(self, payload: Payload) -> Iterable[Finding]:
        if payload.whole:
            return [(name, payload.whole.digests[name]) for name in self.digests()]
        return [(name, digest(payload.content.chunks(), name)) for name in self.digests()]
