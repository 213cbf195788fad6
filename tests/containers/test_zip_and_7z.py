"""What ZIP and 7z have in common."""

import bz2
import lzma
import struct

import pytest

from identifiers.binary.decoders import zstd_module
from tests.containers.builders import noise, prose
from tests.containers.outcome import Outcome
from tests.containers.raw import raw_7z, raw_zip

PARTS = [prose(900), b"", noise(70_000), prose(50, 1)]
SKIPPABLE = b"\x53\x2a\x4d\x18" + struct.pack("<I", 4) + b"note"


@pytest.mark.parametrize(
    ("compress", "before", "after", "zip_method", "method_7z"),
    [
        (zstd_module().compress, b"", b"", 93, b"\4\xf7\x11\1"),
        (zstd_module().compress, SKIPPABLE, SKIPPABLE, 93, b"\4\xf7\x11\1"),
        (bz2.compress, b"", b"", 12, b"\4\2\2"),
        (lambda part: lzma.compress(part, preset=0), b"", bytes(8), 95, None),
    ],
)
def test_several_streams_in_one_entry(compress, before, after, zip_method, method_7z):
    stored, body = b"".join(before + compress(part) + after for part in PARTS), b"".join(PARTS)
    for data in [raw_zip(b"a", stored, body, zip_method), *([raw_7z(stored, body, method_7z)] if method_7z else [])]:
        outcome = Outcome("any", data)
        assert (outcome.files == {"a": body}, outcome.trouble) == (True, [])


def test_a_lost_stream_is_an_error():
    stored, body = bz2.compress(b"first") + b"?" + bz2.compress(b"second"), b"firstsecond"
    for data in (raw_zip(b"a", stored, body, 12), raw_7z(stored, body, b"\4\2\2")):
        outcome = Outcome("any", data)
        assert (outcome.bodies, len(outcome.errors)) == ([b"first"], 1)
