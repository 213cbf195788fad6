import io
import struct
import zipfile
import zlib

import inflate64
import pytest

from archiventory.settings import Limits
from tests.containers.builders import noise, prose, zip_of
from tests.containers.outcome import Outcome
from tests.containers.raw import raw_zip

FILES = {"a.txt": prose(900), "dir/b.bin": noise(700), "empty": b"", "z.txt": prose(300, 1)}
METHODS = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]


def without_directory(data):
    return data[: zipfile.ZipFile(io.BytesIO(data)).start_dir]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("zip64", [False, True])
def test_entries_with_and_without_the_directory(method, streamed, zip64):
    data = zip_of({"dir/": b"", **FILES}, method, streamed, zip64)
    outcome = Outcome("a.zip", data)
    assert (outcome.files, outcome.trouble, outcome.facts[0]["date"]) == (FILES, [], "2015-03-04T05:06:08")
    outcome = Outcome("a.zip", without_directory(data))
    assert (outcome.files, len(outcome.errors)) == (FILES, 1)


def test_descriptors_without_a_signature():
    data = without_directory(zip_of(FILES, streamed=True)).replace(b"PK\7\x08", b"")
    assert Outcome("a.zip", data).files == FILES


def test_deflate64():
    body, deflater = noise(40_000) * 3 + bytes(3_000_000), inflate64.Deflater()
    outcome = Outcome("a.zip", raw_zip(b"a", deflater.deflate(body) + deflater.flush(), body, method=9))
    assert (outcome.bodies == [body], outcome.trouble) == (True, [])


@pytest.mark.parametrize(("fields", "cause"), [({"flags": 1}, "encrypted"), ({"method": 3}, "Reduce")])
def test_an_entry_that_cannot_be_read_is_named(fields, cause):
    outcome = Outcome("a.zip", raw_zip(b"a", b"1234", b"1234", **fields))
    assert (outcome.identifiers, outcome.bodies) == (["a.zip/a"], [])
    assert cause in outcome.errors[0]


@pytest.mark.parametrize(
    ("name", "fields", "code_page", "expected"),
    [
        ("é".encode(), {}, "cp437", "é"),
        (b"\x82", {}, "cp437", "é"),
        ("表".encode("cp932") + b".txt", {}, "cp932", "表.txt"),
        (b"\x82\1", {"flags": 1 << 11}, "cp437", "%82%01"),
        (b"a\0", {}, "cp437", "a"),
        (b"?", {"extra": struct.pack("<HHBI", 0x7075, 8, 1, zlib.crc32(b"?")) + "表".encode()}, "cp437", "表"),
        (b"renamed", {"extra": struct.pack("<HHBI", 0x7075, 8, 1, 0) + b"old"}, "cp437", "renamed"),
    ],
)
def test_names(name, fields, code_page, expected):
    assert Outcome("a.zip", raw_zip(name, b"x", b"x", **fields), zip_code_page=code_page).files == {expected: b"x"}


@pytest.mark.parametrize("prefix", [b"", b"MZ PK\3\4\x14\0\0\0\x08\0" + bytes(99)])
@pytest.mark.parametrize("padding", [0, 100, 65_530, 200_000])
def test_bytes_before_and_after(prefix, padding):
    data = prefix + zip_of(FILES) + bytes(padding)
    outcome = Outcome("a.zip", data)
    assert (outcome.files, outcome.trouble) == (FILES, [])
    assert Outcome("a.exe", data).bodies == [data] * bool(prefix) + list(FILES.values())


def test_a_zip_inside_an_office_file_is_left_alone():
    data = b"\xd0\xcf\x11\xe0" + bytes(500) + zip_of(FILES) + bytes(100)
    assert Outcome("a.doc", data).bodies == [data]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("inner_name", ["inner.zip", "inner.docx"])
def test_a_cut_zip_does_not_borrow_the_directory_of_one_stored_in_it(streamed, inner_name):
    files = {"first": b"1", inner_name: zip_of({"inside": b"2"}), "last": b"3"}
    data = without_directory(zip_of(files, zipfile.ZIP_STORED, streamed))
    outcome = Outcome("a.zip", data, is_document=lambda stream, name: inner_name.endswith(".docx"))
    assert outcome.files == files | ({"inner.zip/inside": b"2"} if inner_name == "inner.zip" else {})
    assert len(outcome.errors) == 1


def test_joined_zips():
    outcome = Outcome("a.zip", zip_of({"a": b"1"}) + zip_of({"b": b"2"}))
    assert (outcome.files, outcome.errors) == ({"a": b"1", "b": b"2"}, [])


@pytest.mark.parametrize("has_directory", [False, True])
@pytest.mark.parametrize("replacement", [b"", bytes(500)])
def test_bytes_lost_or_gained_in_one_entry_cost_only_that_entry(has_directory, replacement):
    data = zip_of(FILES) if has_directory else without_directory(zip_of(FILES))
    outcome = Outcome("a.zip", data.replace(noise(700)[100:160], replacement))
    assert outcome.files | {"dir/b.bin": noise(700)} == FILES
    assert next(member.identifier for member in outcome.members if member.notes) == "a.zip/dir/b.bin"


@pytest.mark.parametrize("which", range(4))
def test_an_entry_that_a_damaged_directory_lacks_is_found(which):
    parts = zip_of(FILES).split(b"PK\1\2")
    outcome = Outcome("a.zip", b"PK\1\2".join(parts[: which + 1]) + b"????" + b"PK\1\2".join(parts[which + 1 :]))
    assert (outcome.files, len(outcome.errors)) == (FILES, 1)


def test_an_entry_that_a_sound_directory_leaves_out_is_a_warning():
    first, second = raw_zip(b"kept", b"1", b"1"), without_directory(raw_zip(b"deleted", b"2", b"2"))
    local = without_directory(first)
    data = local + second + first[len(local) : -6] + struct.pack("<IH", len(local + second), 0)
    outcome = Outcome("a.zip", data)
    assert (outcome.files, outcome.errors) == ({"kept": b"1"}, [])
    assert "'deleted'" in outcome.warnings[0]


def test_overlapping_entries_are_read_only_within_reason():
    body = noise(100_000)
    outcome = Outcome("a.zip", raw_zip(b"a", body, body, copies=500))
    assert 4 <= len(outcome.bodies) <= 20
    assert len(outcome.bodies) + len(outcome.errors) == 500


def test_the_limit_holds_also_when_the_size_is_a_lie():
    packed = zlib.compress(bytes(50_000), wbits=-15)
    for claimed in (bytes(50_000), bytes(50)):
        outcome = Outcome("a.zip", raw_zip(b"a", packed, claimed, method=8), limits=Limits(member_bytes=1000))
        assert outcome.bodies == []
        assert "limits.member_bytes" in outcome.errors[0]


@pytest.mark.parametrize("streamed", [False, True])
def test_sizes_wiped_from_the_directory_do_not_make_an_empty_member(streamed):
    data = zip_of(FILES, streamed=streamed)
    crc_at = data.index(b"PK\1\2") + 16
    outcome = Outcome("a.zip", data[:crc_at] + bytes(12) + data[crc_at + 12 :])
    assert (outcome.files, outcome.errors, len(outcome.warnings)) == (FILES, [], 1)
