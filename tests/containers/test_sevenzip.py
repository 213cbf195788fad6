import struct
import zlib

import py7zr
import pytest

from archiventory.settings import Limits
from tests.containers.builders import noise, prose, sevenzip_of
from tests.containers.outcome import Outcome

FILES = {"a.txt": prose(90_000), "dir/日本😀.bin": noise(70_000), "empty": b"", "z.txt": prose(300, 1)}
CHAINS = [
    "LZMA2",
    "LZMA",
    "X86 LZMA2",
    "X86 LZMA",
    "ARM LZMA2",
    "DELTA LZMA2",
    "BZIP2",
    "DEFLATE",
    "ZSTD",
    "COPY",
    "PPMD",
]


def chain(names):
    return [{"id": getattr(py7zr, f"FILTER_{name}")} for name in names.split()]


@pytest.mark.parametrize("names", CHAINS)
def test_methods_and_filters(names):
    outcome = Outcome("any", sevenzip_of(FILES, filters=chain(names)))
    assert (outcome.format, outcome.files == FILES, outcome.trouble) == ("7z", True, [])


def test_folders_are_no_members_and_empty_files_are(tmp_path):
    (tmp_path / "in" / "folder").mkdir(parents=True)
    (tmp_path / "in" / "empty").touch()
    with py7zr.SevenZipFile(tmp_path / "a.7z", "w") as archive:
        archive.writeall(tmp_path / "in", "in")
    assert Outcome("a.7z", (tmp_path / "a.7z").read_bytes()).files == {"in/empty": b""}


def test_encrypted_entries_are_named():
    outcome = Outcome("a.7z", sevenzip_of({"a": b"1", "b": b"2"}, password="x"))
    assert (outcome.identifiers, outcome.errors) == (["a.7z/a", "a.7z/b"], ["the data is encrypted, at byte 32"] * 2)


def test_damage_keeps_the_entries_before_it():
    data = sevenzip_of(FILES, filters=chain("LZMA2"))
    outcome = Outcome("a.7z", data[:50_000] + bytes(99) + data[50_099:])
    assert outcome.members[0].notes == ()
    assert outcome.bodies[0] == FILES["a.txt"]
    assert outcome.members[1].notes[0][0] == "error"
    assert len(outcome.members) == len(FILES)


@pytest.mark.parametrize(
    ("start", "things"),
    [
        (b"\1\4\7\x0b%b", "blocks"),
        (b"\1\4\7\x0b\1\0%b", "coders"),
        (b"\1\4\6\0%b", "streams"),
        (b"\1\5%b", "entries"),
    ],
)
def test_counts_that_would_fill_the_memory_are_refused(start, things):
    header = start % (b"\xff" + struct.pack("<Q", 9_000_000)) + bytes(9_000_000)
    data = b"7z\xbc\xaf\x27\x1c" + struct.pack("<6xQQI", 0, len(header), zlib.crc32(header)) + header
    assert f"too many {things}" in Outcome("a.7z", data).errors[0]


def test_a_cut_file_has_no_header():
    outcome = Outcome("a.7z", sevenzip_of(FILES)[:-9])
    assert outcome.identifiers == ["a.7z"]
    assert "ends before its header" in outcome.errors[0]


def test_entries_after_one_that_is_too_big():
    outcome = Outcome("a.7z", sevenzip_of(FILES), limits=Limits(member_bytes=1000))
    assert (outcome.files, len(outcome.errors)) == ({"empty": b"", "z.txt": prose(300, 1)}, 2)
