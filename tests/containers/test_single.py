"""Single compressed files, and archives that are only recognised."""

import gzip
import io
import random
import struct
import zlib

import pytest

from archiventory.settings import Limits
from archiventory.storage import StorageError
from tests.containers.builders import DATE, SITE, STAMP, gzipped, http, noise, prose, tar_of, warc_record, zip_of
from tests.containers.outcome import FailingStore, Outcome, reading_of
from tests.containers.packs import COMPRESSORS, SECONDS, legacy_lz4

TEXT = prose(3000)
IN_STREAMS = [name for name in COMPRESSORS if name != "compress"]
SKIPPABLE = b"\x53\x2a\x4d\x18\5\0\0\0notes"


def packed(format, data=TEXT):
    return COMPRESSORS[format][1](data)


@pytest.mark.parametrize("format", COMPRESSORS)
@pytest.mark.parametrize("body", [TEXT, b"", bytes(3 << 20) + noise(70_000)], ids=["text", "empty", "long"])
def test_the_one_member(format, body):
    name = f"a.txt{COMPRESSORS[format][0]}"
    outcome = Outcome(name, data := packed(format, body))
    assert (outcome.format, outcome.files, outcome.trouble) == (format, {name: data, "a.txt": body}, [])


@pytest.mark.parametrize("format", COMPRESSORS)
def test_bytes_decide_and_a_container_inside_is_opened(format):
    outcome = Outcome("gift", packed(format, zip_of({"a": TEXT})))
    assert (outcome.files["gift/a"], outcome.trouble) == (TEXT, [])


@pytest.mark.parametrize("format", COMPRESSORS)
def test_a_tar_is_a_member_only_where_it_is_not_read_directly(format):
    outcome = Outcome(f"t.tar{COMPRESSORS[format][0]}", packed(format, tar_of({"a": TEXT})))
    assert outcome.files["a" if format in ("gzip", "bzip2", "xz", "zstd") else "t.tar/a"] == TEXT


def test_a_crawl_with_a_broken_start_is_still_a_crawl():
    first = bytearray(gzipped(warc_record(http(TEXT))))
    first[12:40] = bytes(28)
    outcome = Outcome("crawl.gz", bytes(first) + gzipped(warc_record(http(b"kept"))))
    assert (outcome.format, outcome.bodies[-1]) == ("warc", b"kept")


@pytest.mark.parametrize(
    ("name", "key"),
    [("a.PDF.GZ", "a.PDF"), ("a.svgz", "a.svg"), ("a.tgz", "a.tar"), ("download", "kept.txt"), (".gz", "kept.txt")],
)
def test_keys_and_the_date(name, key):
    stream = io.BytesIO()
    with gzip.GzipFile("kept.txt", "wb", fileobj=stream, mtime=SECONDS) as file:
        file.write(TEXT)
    outcome = Outcome(name, stream.getvalue())
    assert (outcome.files[key], outcome.facts[-1]["date"]) == (TEXT, DATE)


def test_a_capture_is_named_by_its_last_step():
    outcome = Outcome("c.warc", warc_record(http(gzipped(TEXT)), f"{SITE}x/a.txt.gz?to=b/c"))
    assert outcome.files[f"{STAMP}/{SITE}x/a.txt.gz?to=b/c/a.txt"] == TEXT


@pytest.mark.parametrize("format", IN_STREAMS)
def test_streams_in_a_row_and_what_follows_them(format):
    two = packed(format) + packed(format, b"more")
    for rest, warned in [(b"", ""), (bytes(7), "padding follows"), (b"signed by a donor", "17 other bytes follow")]:
        outcome = Outcome("a", two + rest)
        assert (outcome.bodies[-1], outcome.errors) == (TEXT + b"more", [])
        assert [warned in warning for warning in outcome.warnings] == [True] * bool(rest)
    assert Outcome("a", two[: len(packed(format)) + 1]).errors
    assert Outcome("a", packed(format) + b"?" + packed(format)[1:]).trouble


def test_xz_may_be_padded():
    outcome = Outcome("a.xz", (packed("xz") + bytes(8)) * 2)
    assert (outcome.files["a"], outcome.trouble) == (TEXT * 2, [])


@pytest.mark.parametrize("format", ["zstd", "lz4"])
def test_skippable_frames(format):
    data = SKIPPABLE + packed(format) + SKIPPABLE + packed(format) + SKIPPABLE
    outcome = Outcome("a", data)
    assert (outcome.format, outcome.bodies[-1], outcome.trouble) == (format, TEXT * 2, [])
    assert Outcome("a", data[:-2]).errors


def test_legacy_lz4():
    for data in (legacy_lz4(TEXT * 2) + struct.pack("<I", 2 * len(TEXT)), legacy_lz4(TEXT) + packed("lz4")):
        outcome = Outcome("a.lz4", data)
        assert (outcome.files["a"], outcome.trouble) == (TEXT * 2, [])
    assert Outcome("a.lz4", legacy_lz4(TEXT)[:-9]).errors


@pytest.mark.parametrize("format", IN_STREAMS)
def test_nothing_is_lost_in_silence(format):
    """Not .Z, which has no checksum and no end."""
    name, data, chance = f"a{COMPRESSORS[format][0]}", packed(format), random.Random(format)
    for at in [*chance.sample(range(6, len(data)), 12), len(data) - 1, len(data) - 5]:
        cut = Outcome(name, data[:at])
        assert cut.errors, at
        assert TEXT.startswith(cut.files.get("a", b""))
        changed = Outcome(name, data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :])
        assert changed.errors or changed.files["a"] == TEXT, at


def test_a_damaged_compress_file_gives_its_start():
    data = packed("compress", TEXT * 100)
    outcome = Outcome("a.Z", data[:-50] + b"\xff" * 8 + data[-42:])
    assert "the compressed data is damaged" in outcome.errors[0]
    assert outcome.files["a"].startswith(TEXT * 50)


@pytest.mark.parametrize("format", COMPRESSORS)
def test_the_limit_on_a_member(format):
    outcome = Outcome("a", packed(format, bytes(1 << 20)), limits=Limits(member_bytes=50_000))
    assert (len(outcome.bodies), ["limits.member_bytes" in error for error in outcome.errors]) == (1, [True])


def test_an_error_of_the_store_passes_through_ncompress(monkeypatch):
    monkeypatch.setattr("archiventory.containers.reading.MEMORY_BYTES", 0)
    with pytest.raises(StorageError):
        list(reading_of("a.Z", FailingStore(packed("compress", noise(700_000)))))


@pytest.mark.parametrize(
    "data",
    [b"BZh is how it starts", b"LZIP: a manual", "]] text".encode("utf-16-le") * 9, b"]" + bytes(40), b"SIT! Stay!"],
)
def test_ordinary_files_are_left_alone(data):
    outcome = Outcome("a", data)
    assert (outcome.format, outcome.bodies, outcome.trouble) == ("file", [data], [])


@pytest.mark.parametrize(
    ("title", "data"),
    [
        ("ARJ", b"\x60\xea\x1e\0" + bytes(30) + struct.pack("<I", zlib.crc32(bytes(30)))),
        ("StuffIt", b"SIT!\0\1\0\0\1\0rLau"),
        ("ACE", b"12\x31\0\0\0\x90**ACE**\x14\x14"),
        ("QCOW", b"QFI\xfb\0\0\0\3"),
    ],
)
def test_an_archive_without_a_reader_gets_a_warning(title, data):
    outcome = Outcome("a", data)
    assert (outcome.format, outcome.bodies, outcome.errors) == ("unread", [data], [])
    assert f"this {title} " in outcome.warnings[0]
