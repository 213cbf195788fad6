"""Every input has rows of its own, and every member its place."""

import hashlib
import io
import os
import shutil
from datetime import datetime

import pytest

from archiventory.containers.reading import END_BYTES, Reading
from archiventory.storage.remote_file import Download, open_remote
from tests.command import archiventory, scan_rows, table
from tests.containers.builders import STAMP, each_gzipped, gzipped, noise, sevenzip_of, tar_of, warc_records, zip_of
from tests.containers.outcome import FORMATS, options
from tests.scan.helpers import SAMPLES, make_zip

BIG = {f"{number}.bin": noise(1 << 20, number) for number in range(12)}


def sha1(data):
    return hashlib.sha1(data).hexdigest()


def test_files_equals_sha1sum(tmp_path):
    folder = shutil.copytree(SAMPLES, tmp_path / "in")
    big = zip_of({"a": noise(3 * END_BYTES), "b": b"<html></html>"})
    more = {"big.zip": big, "cut.zip": big[:-999], "empty.warc": b"", "none.zip": zip_of({}), "note#2": b"words"}
    more |= {"big.tar.gz": gzipped(tar_of({"a": noise(3 * END_BYTES)})), "setup.exe": b"MZ" + bytes(99) + big}
    for name, data in more.items():
        (folder / name).write_bytes(data)
        os.utime(folder / name, (0, -86400))
    archiventory("-o", tmp_path / "out", folder, status=3)

    found = {name: rest for name, *rest in table(tmp_path / "out", "SELECT identifier, size, sha1 FROM files")}
    assert found == {path.name: [path.stat().st_size, sha1(path.read_bytes())] for path in folder.iterdir()}
    query = "SELECT name, puid, tika_mime, opened, depth, len(errors) > 0 FROM files WHERE date = '1969-12-31'"
    assert [row for row in table(tmp_path / "out", query) if row[0] not in ("empty.warc", "setup.exe", "none.zip")] == [
        ("big.tar.gz", "x-fmt/266", "application/gzip", True, 0, None),
        ("big.zip", "x-fmt/263", "application/zip", True, 0, None),
        ("cut.zip", "fmt/0", "application/zip", True, 0, True),
        ("note#2", "fmt/0", "text/plain", None, 1, None),
    ]
    inputs_among_members = table(tmp_path / "out", "SELECT identifier FROM members WHERE parent IS NULL ORDER BY 1")
    assert inputs_among_members == [("note#2",), ("setup.exe",)]
    assert table(tmp_path / "out", "SELECT DISTINCT depth FROM members WHERE parent = 'setup.exe'") == [(2,)]
    columns = [table(tmp_path / "out", f"DESCRIBE {name}") for name in ("files", "members")]
    assert [column[:2] for column in columns[0]] == [column[:2] for column in columns[1]]


@pytest.mark.parametrize("tools", ["record", "hash"])
def test_no_view_guesses_from_an_identifier(tmp_path, tools):
    crawl = each_gzipped(warc_records({"a.zip": zip_of({"in": b"1"}), "a.zip/in": b"2"}))
    names = {
        "invoice#42": b"",
        "backup/20200101120000/http://x/y.txt": b"",
        "caf\udce9": b"",
        "caf%E9": b"",
        "c": crawl,
    }
    (tmp_path / "t.tar").write_bytes(tar_of(names))
    archiventory("--tools", tools, "-o", tmp_path / "out", tmp_path / "t.tar")
    own_year, captured = 2015 if tools == "record" else None, f"{STAMP}/http://example.org/a.zip"
    assert table(
        tmp_path / "out", "SELECT parent, key, key_bytes, name, depth, opened, year, url IS NULL FROM members"
    ) == [
        ("t.tar", "invoice#42", None, "invoice#42", 1, None, own_year, True),
        ("t.tar", "backup/20200101120000/http://x/y.txt", None, "y.txt", 1, None, own_year, True),
        ("t.tar", "caf%E9", b"caf\xe9", "caf%E9", 1, None, own_year, True),
        ("t.tar", "caf%E9", None, "caf%E9", 1, None, own_year, True),
        ("t.tar", "c", None, "c", 1, True, own_year, True),
        ("t.tar/c", captured, None, "a.zip", 2, True, 2015, False),
        (f"t.tar/c/{captured}", "in", None, "in", 3, None, 2015, True),
        ("t.tar/c", f"{captured}/in", None, "in", 2, None, 2015, False),
    ]
    assert table(tmp_path / "out", "SELECT DISTINCT container FROM members") == [("t.tar",)]


def with_locked_start(data):
    """The first entry is marked as encrypted, so that no reader asks for its bytes."""
    data = bytearray(data)
    data[6] = data[data.rindex(b"big.bin") - 46 + 8] = 1
    return bytes(data)


@pytest.mark.parametrize(
    "make",
    [
        lambda: zip_of(BIG, 0),
        lambda: with_locked_start(zip_of({"big.bin": noise(9 << 20), **BIG}, 0)),
        lambda: tar_of(BIG),
        lambda: sevenzip_of(BIG, filters=[{"id": 0x33}]),
        lambda: b"".join(warc_records(BIG)),
    ],
    ids=["zip", "zip with a gap", "tar", "7z", "warc"],
)
def test_a_remote_container_is_hashed_in_the_one_fetch(make):
    data, fetched = make(), []

    def download_from(offset):
        stream = io.BytesIO(data[offset:])
        return Download(
            lambda size: fetched.append(part := stream.read(size)) or part, stream.close, offset, len(data), 1
        )

    *_, own = Reading("a", open_remote(download_from), FORMATS, options(), digests=["sha1"], has_own_rows=True)
    assert own.payload.whole.digests == {"sha1": sha1(data)}
    assert own.payload.content.read() == data[:END_BYTES] + data[-END_BYTES:]
    assert sum(map(len, fetched)) < len(data) + (1 << 20)


def test_standard_input_is_one_input(tmp_path):
    first, second = zip_of({"a": b"1"}), zip_of({"a": b"2"})
    assert scan_rows("--tools", "hash", "-", input=first) == [("stdin/a", "hash", "sha1", sha1(b"1"))]
    for data in (first, second, first):
        archiventory("--tools", "hash", "-o", tmp_path / "out", "--resume", "-", input=data)
    assert sorted(table(tmp_path / "out", "SELECT sha1 FROM files")) == sorted([(sha1(first),), (sha1(second),)])
    assert b"nothing came" in archiventory("-", input=b"", status=2).stderr


def test_a_path_that_is_not_utf8_is_kept_exactly(tmp_path):
    for name, text in (("caf\udce9.zip", b"byte"), ("caf%E9.zip", b"text")):
        os.utime(make_zip(tmp_path / "in" / name, {"a": text}), (0, 86400))
    archiventory("--tools", "hash", "-o", tmp_path / "out", tmp_path / "in")
    assert b"unchanged: 2" in archiventory("-o", tmp_path / "out", "--resume", tmp_path / "in").stderr
    archiventory("extract", tmp_path / "out", "--tools", "droid", "--mime", "*", "--to", tmp_path / "got")
    assert {path.read_bytes() for path in (tmp_path / "got").glob("*.bin")} == {b"byte", b"text"}
    assert table(tmp_path / "out", "SELECT DISTINCT date FROM files") == [(datetime(1970, 1, 2),)]


def test_folders_deeper_than_any_path_may_be(tmp_path):
    os.mkdir(tmp_path / "in")
    folders = [os.open(tmp_path / "in", os.O_RDONLY)]
    for _ in range(50):
        os.mkdir("d" * 200, dir_fd=folders[-1])
        folders.append(os.open("d" * 200, os.O_RDONLY, dir_fd=folders[-1]))
    with open("leaf", "wb", opener=lambda name, flags: os.open(name, flags, dir_fd=folders[-1])) as leaf:
        leaf.write(b"x")
    for folder in folders:
        os.close(folder)
    archiventory("--tools", "hash", "-o", tmp_path / "out", tmp_path / "in")
    assert table(tmp_path / "out", "SELECT name, sha1 FROM members") == [("leaf", sha1(b"x"))]
