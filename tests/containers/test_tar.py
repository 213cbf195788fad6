import bz2
import io
import lzma
import tarfile

import pytest

from archiventory.settings import Limits
from identifiers.binary.decoders import zstd_module
from tests.containers.builders import gzipped, noise, prose, tar_of
from tests.containers.outcome import Outcome

FILES = {"a.txt": prose(900), "long/" * 30 + "é": noise(700), "empty": b"", "PK\3\4": prose(512, 1)}
PRINTED = {name.replace("\3\4", "%03%04"): body for name, body in FILES.items()}


def entry(name, data=b"", format=tarfile.GNU_FORMAT, **fields):
    info = tarfile.TarInfo(name)
    for field, value in {"size": len(data), **fields}.items():
        setattr(info, field, value)
    return info.tobuf(format) + data + bytes(-len(data) % 512)


def with_checksum(header):
    return header[:148] + b"%06o\0 " % (sum(header[:148] + header[156:512]) + 256) + header[156:]


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
@pytest.mark.parametrize("compress", [bytes, gzipped, bz2.compress, lzma.compress, zstd_module().compress])
def test_formats_and_compressions(format, compress):
    outcome = Outcome("any", compress(tar_of(FILES, format)))
    assert (outcome.format, outcome.files, outcome.trouble) == ("tar", PRINTED, [])
    assert outcome.facts[0]["date"] == "2015-03-04T05:06:07Z"


def test_a_tar_from_before_ustar():
    old = entry("old", b"x")
    assert Outcome("any", with_checksum(old[:257] + bytes(8) + old[265:]) + bytes(1024)).files == {"old": b"x"}


def test_an_empty_tar():
    outcome = Outcome("a.tar", tar_of({}))
    assert (outcome.format, outcome.members) == ("tar", [])


def test_only_files_are_members_and_a_hard_link_is_named():
    stream = io.BytesIO()
    tarfile.open(fileobj=stream, mode="w", pax_headers={"comment": "for all"}).close()
    others = [entry("d", type=tarfile.DIRTYPE), entry("s", type=tarfile.SYMTYPE), entry("p", type=tarfile.FIFOTYPE)]
    link = entry("b", type=tarfile.LNKTYPE, linkname="a")
    outcome = Outcome("t", b"".join([stream.getvalue()[:1024], *others, entry("a", b"x"), link, bytes(1024)]))
    assert (outcome.identifiers, outcome.errors) == (["t/a", "t/b"], [])
    assert "hard link to a" in outcome.warnings[0]


def sparse_entries():
    def pax(data, **fields):
        return entry("s", data, tarfile.PAX_FORMAT, pax_headers={f"GNU.sparse.{k}": v for k, v in fields.items()})

    yield pax(b"abc", size="2000", map="10,1,1000,2")
    yield pax(b"2\n10\n1\n1000\n2\n".ljust(512, b"\0") + b"abc", realsize="2000", major="1")
    old = entry("s", b"abc", type=tarfile.GNUTYPE_SPARSE)
    table = (b"%011o\0" * 4 % (10, 1, 1000, 2)).ljust(97, b"\0")
    yield with_checksum(old[:386] + table + b"%011o\0" % 2000 + old[495:])


@pytest.mark.parametrize("sparse", list(sparse_entries()), ids=["0.1", "1.0", "old"])
def test_a_sparse_file_has_its_holes(sparse):
    outcome = Outcome("t", sparse + tar_of({"next": b"x"}))
    assert outcome.files == {"s": bytes(10) + b"a" + bytes(989) + b"bc" + bytes(998), "next": b"x"}


@pytest.mark.parametrize("compress", [bytes, gzipped])
@pytest.mark.parametrize("damaged", ["one", "two"])
@pytest.mark.parametrize("replacement", [b"???", b"?", bytes(3)])
def test_a_damaged_header_costs_one_entry(compress, damaged, replacement):
    files = {"one": b"1", "two": b"2", "three": b"3"}
    outcome = Outcome("a.tar", compress(tar_of(files).replace(damaged.encode(), replacement)))
    del files[damaged]
    assert (outcome.files, len(outcome.errors)) == (files, 1)


@pytest.mark.parametrize("kept", [600, 1024, 1100])
def test_a_cut_is_an_error(kept):
    outcome = Outcome("t", tar_of({"a": prose(512), "b": b"x"})[:kept])
    assert outcome.bodies == [prose(512)[: kept - 512]]
    assert outcome.errors


def test_joined_tars():
    outcome = Outcome("t", tar_of({"a": b"1"}) + tar_of({"a": b"2"}))
    assert (outcome.files, outcome.errors) == ({"a": b"1", "a#2": b"2"}, [])


def test_limits():
    data = tar_of({"big": bytes(3000), "n" * 3000: b"1", "last": b"2"})
    outcome = Outcome("t", data, limits=Limits(member_bytes=2000, header_bytes=2000))
    assert (outcome.files, len(outcome.errors)) == ({"n" * 100: b"1", "last": b"2"}, 2)


def entry_of(kind, size, data=b""):
    entry = tarfile.TarInfo("odd")
    entry.type, entry.size = kind, size
    return entry.tobuf(tarfile.PAX_FORMAT) + data + bytes(-len(data) % 512)


def test_a_file_that_starts_in_another_volume_is_not_taken_for_whole():
    outcome = Outcome("a.tar", entry_of(b"M", 3, b"end") + tar_of({"next": b"x"}))
    assert (outcome.bodies, outcome.facts[0]["truncated"]) == ([b"end", b"x"], "cut")
    assert outcome.errors == ["the entry's start is in another volume, at byte 0"]


@pytest.mark.parametrize("data", [b"own", b""])
def test_a_hard_link_with_a_size_may_or_may_not_have_the_bytes(data):
    outcome = Outcome("a.tar", entry_of(tarfile.LNKTYPE, 3, data) + tar_of({"next": b"x"}))
    assert (outcome.bodies, outcome.errors) == ([data, b"x"] if data else [b"x"], [])


@pytest.mark.parametrize(
    "other",
    [
        *(entry("a", b"1000003\0user::rw-", type=bytes([kind])) for kind in b"AEIDNVg"),
        entry("a", type=b"I", size=5000),
        entry("d/", size=4096),
        entry("d/", type=b"\0"),
        entry("d", type=tarfile.DIRTYPE, size=4096),
        entry("s", type=tarfile.SYMTYPE, size=9),
        *(with_checksum(entry("d")[:100] + mode + entry("d")[107:]) for mode in (b"0040755", b"0120777", b"0140755")),
    ],
    ids=lambda other: repr(other[156:157]),
)
def test_what_is_no_file_gets_no_row(other):
    outcome = Outcome("t", other + entry("a", b"x") + other + bytes(1024))
    assert (outcome.identifiers, outcome.bodies, outcome.trouble) == (["t/a"], [b"x"], [])


@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_long_name_reaches_its_file_across_an_acl(format):
    long = entry("n" * 200, b"x", format)
    data = long[:1024] + entry("n", b"1000003\0user::rw-", type=b"A") + long[1024:] + bytes(1024)
    assert Outcome("t", data).files == {"n" * 200: b"x"}


@pytest.mark.parametrize(
    ("format", "mtime", "date"),
    [
        (tarfile.GNU_FORMAT, -1, "1969-12-31T23:59:59Z"),
        (tarfile.GNU_FORMAT, -2208988800, "1900-01-01T00:00:00Z"),
        (tarfile.PAX_FORMAT, -86400, "1969-12-31T00:00:00Z"),
        (tarfile.PAX_FORMAT, -86400.0, "1969-12-31T00:00:00Z"),
        (tarfile.PAX_FORMAT, -0.25, "1969-12-31T23:59:59Z"),
        (tarfile.GNU_FORMAT, -(2**80), None),
    ],
)
def test_dates_before_1970(format, mtime, date):
    assert Outcome("t", entry("a", b"x", format, mtime=mtime) + bytes(1024)).facts[0].get("date") == date
