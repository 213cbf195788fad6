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


def unix(mode):
    return mode << 16 | 0x8000


@pytest.mark.parametrize(
    ("attributes", "body", "is_member"),
    [
        (0x10, b"", False),
        (unix(0o040755), b"", False),
        (unix(0o120777), b"../a.pdf", False),
        (unix(0o020644), b"", False),
        (unix(0o060644), b"", False),
        (unix(0o010644), b"", False),
        (unix(0o140644), b"", False),
        (0x420, b"a.pdf", False),
        (0x410, struct.pack("<IHH", 0xA0000003, 20, 0) + bytes(20), False),
        (0x20, b"", True),
        (unix(0o100644), b"", True),
        (0x10, b"data", True),
        (unix(0o040755), b"data", True),
        (unix(0o010600), b"read from a pipe", True),
        (unix(0o120777), b"a" * 4097, True),
        (unix(0o120777), b"two\nlines", True),
        (0x420, noise(300), True),
    ],
    ids=lambda value: str(value)[:12],
)
def test_folders_links_and_devices_are_no_members_unless_they_hold_data(attributes, body, is_member):
    for data in (
        raw_zip(b"a", body, body, system=3 if attributes >> 16 else 0, attributes=attributes),
        raw_7z(body, body, properties={21: b"\1\0" + struct.pack("<I", attributes)}),
    ):
        outcome = Outcome("any", data)
        assert (outcome.files, outcome.trouble) == ({"a": body} if is_member else {}, [])


def test_only_some_systems_record_a_unix_mode():
    assert Outcome("any", raw_zip(b"a", b"b", b"b", system=1, attributes=0o120777 << 16)).files == {"a": b"b"}


def ticks(seconds):
    return (seconds + 11_644_473_600) * 10**7


def ntfs(modified):
    return struct.pack("<HH4xHHQQQ", 0x000A, 32, 1, 24, modified, ticks(1), ticks(2))


def extended(seconds):
    return struct.pack("<HHBI", 0x5455, 5, 1, seconds % 2**32)


@pytest.mark.parametrize(
    ("extra", "dos_year", "date"),
    [
        (ntfs(ticks(1425445567)), 2015, "2015-03-04T05:06:07Z"),
        (extended(0) + ntfs(ticks(-86400)), 1980, "1969-12-31T00:00:00Z"),
        (ntfs(0), 2015, "2015-01-01T00:00:00"),
        (ntfs(2**64 - 1), 2015, "2015-01-01T00:00:00"),
        (struct.pack("<HHII", 0x5855, 8, 1, 1425445567), 2015, "2015-03-04T05:06:07Z"),
        (struct.pack("<HHIIHH", 0x000D, 12, 1, 1425445567, 0, 0), 2015, "2015-03-04T05:06:07Z"),
        (struct.pack("<HHii", 0x5855, 8, 1, -86400), 1980, "1969-12-31T00:00:00Z"),
        (extended(-315619200), 1980, "1960-01-01T00:00:00Z"),
        (extended(-315619200), 2088, "1960-01-01T00:00:00Z"),  # the DOS year has wrapped
        (extended(2208988800), 2040, "2040-01-01T00:00:00Z"),
        (extended(2208988800), 2039, "2040-01-01T00:00:00Z"),
    ],
)
def test_zip_dates(extra, dos_year, date):
    data = raw_zip(b"a", b"x", b"x", extra=extra, time=dos_year - 1980 << 25 | 1 << 21 | 1 << 16)
    assert Outcome("any", data).facts[0]["date"] == date


@pytest.mark.parametrize(
    ("modified", "date"),
    [(ticks(-315619200), "1960-01-01T00:00:00Z"), (ticks(2208988800), "2040-01-01T00:00:00Z"), (0, None)],
)
def test_7z_dates(modified, date):
    data = raw_7z(b"x", b"x", properties={20: b"\1\0" + struct.pack("<Q", modified)})
    assert Outcome("any", data).facts[0].get("date") == date
