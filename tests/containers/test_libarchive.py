"""CAB, LHA, cpio, ar, deb, rpm and xar."""

import io
import locale
import random
import stat
import struct
from functools import partial
from pathlib import Path

import pytest

from archiventory.containers.formats.libarchive import library
from archiventory.settings import Limits
from archiventory.storage import StorageError
from tests.containers import packs
from tests.containers.builders import DATE, gzipped, noise, prose, tar_of, zip_of
from tests.containers.outcome import FailingStore, Outcome, reading_of
from tests.containers.packs import LOCAL_DATE, ar_of, cab_of, cabinet, cpio_entry, cpio_of, lha_entry, mszip_blocks

FILES = {"a.txt": prose(301), "empty": b"", "café.bin": noise(200), "表": b"last"}
BUILDERS = {
    "a.cab": cab_of,
    "a.lha": packs.lha_of,
    **{f"{kind}.cpio": partial(cpio_of, kind=kind) for kind in ("bin", "odc", "newc", "crc")},
    "a.ar": ar_of,
    "a.rpm": packs.rpm_of,
    "a.xar": packs.xar_of,
}
WITHOUT_CHECKSUMS = ("bin.cpio", "odc.cpio", "newc.cpio", "a.ar")
PROGRAM = b"MZ" + bytes(200) + b"MSCF\0\0\0\0 and -lh5- are in its code" + bytes(200)


def read(name, data, **settings):
    outcome = Outcome(name, data, **settings)
    outcome.files.pop(name, None)
    return outcome


@pytest.fixture
def plain_locale():
    before = locale.setlocale(locale.LC_CTYPE)
    locale.setlocale(locale.LC_CTYPE, "C")
    yield
    locale.setlocale(locale.LC_CTYPE, before)


@pytest.mark.parametrize("name", BUILDERS)
def test_members_names_and_dates_in_any_locale(name, plain_locale):
    characters = locale.nl_langinfo(locale.CODESET)
    outcome = read("gift", BUILDERS[name](FILES))
    assert (outcome.format, outcome.files, outcome.trouble) == (name.partition(".")[2], FILES, [])
    assert outcome.facts[-1]["date"] == (LOCAL_DATE if name in ("a.cab", "a.lha") else DATE)
    assert locale.nl_langinfo(locale.CODESET) == characters


@pytest.mark.parametrize("name", BUILDERS)
def test_reading_goes_on_after_a_member_that_is_too_big(name):
    files = {"big": bytes(90_000), "inner.zip": zip_of({"a": b"deep"})}
    stream = io.BytesIO(BUILDERS[name](files))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("archiventory.containers.reading.MEMORY_BYTES", 0)
        found = {member.key: member for member in reading_of(name, stream, limits=Limits(member_bytes=5000))}
    assert "limits.member_bytes" in found["big"].notes[0][1]
    assert found["a"].payload.content.read() == b"deep"


@pytest.mark.parametrize("name", BUILDERS)
def test_nothing_is_lost_in_silence(name):
    data, chance = BUILDERS[name](FILES), random.Random(name)
    bodies = sorted(FILES.values())
    for at in chance.sample(range(8, len(data)), 120):
        cut = read(name, data[:at])
        is_whole_ar = name == "a.ar" and at + at % 2 in (8, 370, 430, 690)  # It has no end marker.
        assert cut.errors or cut.files == FILES or is_whole_ar, at
        changed = read(name, data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :])
        if name in WITHOUT_CHECKSUMS:
            assert changed.errors or len(changed.files) >= len(FILES) - 1, at
        else:
            assert changed.errors or sorted(filter(None, changed.files.values())) == bodies[1:], at


@pytest.mark.parametrize("name", BUILDERS)
def test_an_error_of_the_store_passes_through_the_library(name, monkeypatch):
    monkeypatch.setattr("archiventory.containers.reading.MEMORY_BYTES", 0)
    monkeypatch.setattr(packs, "_crc16", lambda _: 0)
    with pytest.raises(StorageError):
        next(iter(reading_of(name, FailingStore(BUILDERS[name]({"a": noise(700_000)})))))


@pytest.mark.parametrize("name", BUILDERS)
def test_without_the_library_a_row_says_what_to_install(name, monkeypatch):
    monkeypatch.setenv(library.LIBRARY_VARIABLE, "no-such-library.so")
    library.library.cache_clear()
    outcome = read(name, BUILDERS[name](FILES))
    assert (outcome.files, ["apt install libarchive13" in error for error in outcome.errors]) == ({}, [True])


@pytest.mark.parametrize(
    "data",
    [
        b"070701,Smith,12\n" * 20,
        b"070707" + b"1" * 200,
        b"\xc7\x71" + noise(200),
        b"a -lh5- method, " * 9,
        b"MSCF notes" * 9,
        PROGRAM,
    ],
    ids=range(6),
)
def test_ordinary_files_are_left_alone(data):
    outcome = read("a", data)
    assert (outcome.format, outcome.files, outcome.trouble) == ("file", {}, [])


@pytest.mark.parametrize("name", ["a.cab", "a.lha"])
def test_a_self_extracting_program(name):
    outcome = read("setup.exe", PROGRAM + BUILDERS[name](FILES))
    assert (outcome.files, outcome.trouble) == (FILES, [])


def test_a_cabinet_in_a_self_extracting_zip_is_one_of_its_files():
    assert read("setup.exe", PROGRAM + zip_of({"a.cab": cab_of(FILES)}, 0)).files["a.cab/表"] == b"last"


@pytest.mark.parametrize("name", ["a.cab", "a.lha"])
def test_legacy_names(name):
    def key(text, code_page, **settings):
        stored = text.encode(code_page).decode(errors="surrogateescape")
        return [*read(name, BUILDERS[name]({stored: b"x"}), **settings).files]

    assert key("été\\a", "latin-1") == key("été\\a", "cp437") == ["été/a"]
    assert key("表\\一覧表.txt", "cp932", zip_code_page="cp932") == ["表/一覧表.txt"]


def test_cpio_gives_only_files():
    others = [("dir", b"", stat.S_IFDIR), ("link", b"a.txt", stat.S_IFLNK), ("device", b"", stat.S_IFCHR)]
    before = b"".join(cpio_entry(name, body, mode=mode) for name, body, mode in others)
    outcome = read("a.cpio", cpio_of({"/etc/\udcff": b"x"}, before=before))
    assert (outcome.files, outcome.trouble) == ({"etc/%FF": b"x"}, [])


@pytest.mark.parametrize("bodies", [(b"", b"", b"same"), (b"same", b"", b""), (b"same",) * 3, (b"",) * 3])
def test_cpio_hard_links(bodies):
    links = b"".join(cpio_entry(name, body, inode=5, links=3) for name, body in zip("abc", bodies, strict=True))
    outcome = read("a.cpio", cpio_of({"d": b"other"}, before=links))
    assert (outcome.files, outcome.trouble) == ({**dict.fromkeys("abc", max(bodies)), "d": b"other"}, [])


def test_a_hard_link_whose_bytes_are_cut_off_is_not_empty():
    outcome = read("a.cpio", cpio_entry("a", b"", inode=5, links=2))
    assert not outcome.files
    assert any("hard link" in error for error in outcome.errors)


def test_xar_hard_links():
    link = '<file id="9"><name>b</name><type link="1">hardlink</type></file>'
    assert read("a.xar", packs.xar_of({"a": b"same"}, link)).files == {"a": b"same", "b": b"same"}


@pytest.mark.parametrize("kind", ["bin", "odc", "newc"])
@pytest.mark.parametrize("rest", [{}, {"c": b"z"}])
def test_cpio_goes_on_after_a_damaged_header(kind, rest):
    first = cpio_entry("a", b"x", kind)
    outcome = read("a.cpio", first + b"?" + cpio_of({"b": b"y", **rest}, kind)[1:])
    assert (outcome.files, len(outcome.errors)) == ({"a": b"x", **rest}, 1)


def test_rpm_with_a_damaged_last_header():
    outcome = read("a.rpm", packs.rpm_of({"a": b"x"}, lambda payload: cpio_entry("b", b"y") + b"?" + payload[1:]))
    assert (outcome.files, len(outcome.errors)) == ({"b": b"y"}, 1)


def test_cpio_archives_in_a_row():
    outcome = read("initrd", cpio_of({"a": b"1"}) + bytes(512) + cpio_of({"b": b"2"}) + gzipped(cpio_of({"c": b"3"})))
    assert ([outcome.files[key] for key in ("a", "b", "appended/appended/c")], outcome.trouble) == (
        [b"1", b"2", b"3"],
        [],
    )


@pytest.mark.parametrize("format", [*packs.COMPRESSORS, None])
def test_rpm_payloads(format):
    outcome = read("a.rpm", packs.rpm_of(FILES, packs.COMPRESSORS[format][1] if format else bytes))
    assert (outcome.files, outcome.trouble) == (FILES, [])


def test_rpm_with_a_wrong_checksum_after_its_files():
    outcome = read("a.rpm", packs.rpm_of(FILES)[:-8] + bytes(8))
    assert (outcome.files, len(outcome.errors)) == (FILES, 1)


@pytest.mark.parametrize(
    "entries",
    [
        {"/": bytes(4), "//": b"lib/a-long-name.o/\n", "/0": b"x"},
        {"/": bytes(4), "/ ": bytes(8), "//": b"lib/a-long-name.o\0", "/0": b"x"},
        {"#1/20": b"__.SYMDEF SORTED\0\0\0\0" + bytes(8), "#1/17": b"lib/a-long-name.ox"},
        {"//": b"", "#1/17": b"lib/a-long-name.ox"},
    ],
    ids=["GNU", "Microsoft", "BSD", "empty table"],
)
def test_ar_tables_are_no_members(entries):
    outcome = read("a.a", ar_of(entries))
    assert (outcome.files, outcome.trouble) == ({"lib/a-long-name.o": b"x"}, [])


def test_ar_without_its_last_padding():
    outcome = read("a.a", ar_of({"a/": b"odd"})[:-1])
    assert (outcome.files, outcome.trouble) == ({"a": b"odd"}, [])


def test_deb():
    parts = {"debian-binary": b"2.0\n", "control.tar.gz": gzipped(tar_of({"control": b"Package: a"}))}
    outcome = read("a", ar_of({**parts, "data.tar.gz": gzipped(tar_of({"a": b"x"}))}))
    assert (outcome.format, outcome.files["data.tar.gz/a"], outcome.trouble) == ("deb", b"x", [])
    assert "without its data.tar" in read("a", ar_of(parts)).errors[0]


def test_compressed_lha():
    outcome = read("a", Path(__file__).with_name("lh5.lzh").read_bytes())
    assert ({*outcome.files}, outcome.trouble) == (
        {"image.png", "page.html", "docs/notes.txt", "café-en-été.txt", "empty.dat"},
        [],
    )
    assert outcome.files["image.png"].startswith(b"\x89PNG")


def test_lha_with_the_time_of_unix():
    old = lha_entry("a", b"x", extension=b"U\0" + struct.pack("<IHHH", packs.SECONDS, 0o100644, 0, 0))
    new = lha_entry("b", b"y", level=1, extension=struct.pack("<BIH", 0x54, packs.SECONDS, 0))
    outcome = read("a.lzh", old + new + lha_entry("c", b"z", level=1) + b"\0")
    assert [facts["date"] for facts in outcome.facts[1:]] == [DATE, DATE, LOCAL_DATE]


@pytest.mark.parametrize(
    "broken",
    [lha_entry("b", b"y", b"-lh1-"), b"\0" + lha_entry("b", b"y")[1:], lha_entry("b", b"y").replace(b"\1b", b"\1B")],
    ids=["method", "false end", "header"],
)
def test_lha_goes_on_after_an_entry_that_cannot_be_read(broken):
    outcome = read("a.lzh", lha_entry("a", b"x") + broken + packs.lha_of({"c": b"z"}))
    assert (outcome.files, len(outcome.errors)) == ({"a": b"x", "c": b"z"}, 1)


def test_cab_files_out_of_order_and_with_the_same_bytes():
    outcome = read("a.cab", cabinet([("b", 2, 3, 0), ("a", 3, 0, 0), ("c", 2, 3, 0)], [mszip_blocks(b"aaabb")]))
    assert (outcome.files, outcome.trouble) == ({"a": b"aaa", "b": b"bb", "c": b"bb"}, [])


def test_cab_goes_on_at_the_next_folder():
    outcome = read("a.cab", cabinet([("a", 3, 0, 0), ("b", 2, 0, 1)], [[(b"CK\xff\xff", 3)], mszip_blocks(b"bb")]))
    assert (outcome.files, len(outcome.errors)) == ({"b": b"bb"}, 1)


def test_cab_with_a_method_that_the_library_lacks():
    assert "Quantum" in read("a.cab", cabinet([("a", 3, 0, 0)], [[(b"...", 3)]], method=2)).errors[0]


def test_a_set_of_cabinets():
    files = {"a": b"first", "long": prose(70_000), "b": b"after", "c": b"apart"}
    one, (two, size), three = mszip_blocks(files["a"] + files["long"] + files["b"])
    volumes = {
        "1.cab": cabinet([("a", 5, 0, 0), ("long", 70_000, 5, 0xFFFE)], [[one, (two[:50], 0)]], 0, None, "2.CAB"),
        "2.cab": cabinet([("long", 70_000, 5, 0xFFFF)], [[(two[50:], size), (three[0][:9], 0)]], 1, "1.cab", "3.cab"),
        "3.cab": cabinet(
            [("long", 70_000, 5, 0xFFFD), ("b", 5, 70_005, 0), ("c", 5, 0, 1)],
            [[(three[0][9:], three[1])], mszip_blocks(files["c"])],
            2,
            "1.cab",
        ),
    }
    for name, data in volumes.items():
        outcome = read(name, data, neighbours=volumes)
        assert (outcome.files, outcome.trouble) == (files if name == "1.cab" else {}, [])

    del volumes["2.cab"]
    first, last = (read(name, data, neighbours=volumes) for name, data in volumes.items())
    assert first.files == {"a": b"first", "long": files["long"][: (1 << 15) - 5]}
    assert all("the volume 2.CAB is missing" in error for error in first.errors) and first.errors
    assert last.files == {"c": b"apart"}
    assert len(last.errors) == 3


def test_lha_where_the_library_lacks_the_character_set(monkeypatch):
    monkeypatch.setattr("archiventory.containers.formats.libarchive.lha._EVERY_BYTE", b"hdrcharset=unheard-of")
    outcome = read("a.lzh", packs.lha_of({"été": b"x", "\udce9t\udce9": b"y", "c": b"z"}))
    assert (outcome.files, ["iconv" in error for error in outcome.errors]) == ({"été": b"x", "c": b"z"}, [True])


def test_cpio_with_a_damaged_first_header_needs_no_name():
    data = cpio_of({"a": b"x", "b": b"y"})
    outcome = read("gift", data[:20] + b"?" + data[21:])
    assert (outcome.files, len(outcome.errors)) == ({"b": b"y"}, 1)


def test_lha_with_a_wrong_sum_in_its_first_header():
    outcome = read("a.lzh", packs.lha_of({"a": b"x", "b": b"y"}).replace(b"\1a", b"\1A", 1))
    assert (outcome.files, [error.endswith("at byte 0") for error in outcome.errors]) == ({"b": b"y"}, [True])
