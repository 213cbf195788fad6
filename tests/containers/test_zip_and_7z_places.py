"""Where a ZIP or 7z lies: in several volumes, after a program, or at the end of something else."""

import io
import struct
import zipfile

import pytest

from tests.containers.builders import noise, prose, sevenzip_of, tar_of, zip_of
from tests.containers.outcome import Outcome
from tests.containers.raw import raw_zip

FILES = {"a": noise(700), "b": noise(2200, 1), "c": noise(100, 2), "d": noise(500, 3)}
ZIP = zip_of(FILES, zipfile.ZIP_STORED)
SEVENZIP = sevenzip_of(FILES, filters=[{"id": 0x33}])


def cut_up(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


def chopped(name, data, size=1000):
    return {f"{name}.{number:03}": piece for number, piece in enumerate(cut_up(data, size), 1)}


def split(size=1000, last="a.zip", letters="z"):
    archive = zipfile.ZipFile(io.BytesIO(ZIP))
    data, at = bytearray(b"PK\7\x08" + ZIP[:-22]), archive.start_dir + 4
    (first_disk, offset), length = divmod(at, size), len(data) - at
    for entry in archive.infolist():
        disk, place = divmod(entry.header_offset + 4, size)
        data[at + 34 : at + 36], data[at + 42 : at + 46] = struct.pack("<H", disk), struct.pack("<I", place)
        at += 46 + len(entry.filename)
    *earlier, rest = cut_up(bytes(data), size)
    rest += b"PK\5\6" + struct.pack("<4H2IH", len(earlier), first_disk, 4, 4, length, offset, 0)
    return {f"{last[:2]}{letters}{number:02}": piece for number, piece in enumerate(earlier, 1)} | {last: rest}


def read_all(volumes, without=None):
    """The sound members and the errors of all the files in a folder."""
    volumes = {name: data for name, data in volumes.items() if name != without}
    outcomes = [Outcome(name, data, neighbours=volumes) for name, data in volumes.items()]
    members = [member for outcome in outcomes for member in outcome.members if member.parent and not member.notes]
    found = [(member.identifier, member.payload.content.read()) for member in members]
    return found, [text for outcome in outcomes for text in outcome.trouble]


SETS = {
    "a.zip": split(),
    "A.ZIP": split(64, "A.ZIP", "Z"),  # The directory spans volumes too.
    "a.zipx": split(1000, "a.zipx", "zx"),
    "a.zip.001": chopped("a.zip", ZIP),
    "b.001": chopped("b", ZIP),
    "a.7z.001": chopped("a.7z", SEVENZIP),
}


@pytest.mark.parametrize("leader", SETS)
def test_volumes_are_read_as_one(leader):
    assert read_all(SETS[leader]) == ([(f"{leader}/{name}", body) for name, body in FILES.items()], [])


@pytest.mark.parametrize("leader", ["a.zip", "a.zip.001", "a.7z.001"])
@pytest.mark.parametrize("which", range(4))
def test_a_missing_volume_is_named(leader, which):
    missing = list(SETS[leader])[which]
    found, trouble = read_all(SETS[leader], without=missing)
    assert any(f"the volume {missing} is missing" in text for text in trouble)
    assert all(FILES[identifier[-1]] == body for identifier, body in found)
    if which == 1:
        assert [identifier[-1] for identifier, _ in found] == (["a"] if "7z" in leader else ["a", "c", "d"])


@pytest.mark.parametrize("leader", ["a.zip.001", "a.7z.001"])
def test_a_first_volume_without_its_signature(leader):
    assert read_all(SETS[leader] | {leader: b"?" + SETS[leader][leader][1:]})[1]


def test_a_split_zip_whose_last_volume_is_cut():
    found, trouble = read_all(split() | {"a.zip": split()["a.zip"][:-30]})
    assert (found, len(trouble)) == ([(f"a.zip/{name}", body) for name, body in FILES.items()], 1)


@pytest.mark.parametrize("data", [ZIP, SEVENZIP], ids=["zip", "7z"])
def test_whole_archives_with_numbers_for_names_are_no_set(data):
    found, trouble = read_all({"a.001": data, "a.003": data})
    assert (len(found), trouble) == (2 * len(FILES), [])


def test_a_wrong_disk_number_does_not_make_a_set():
    outcome = Outcome("a.zip", ZIP[:-18] + b"\1\0\1\0" + ZIP[-14:])
    assert (outcome.files, outcome.trouble) == (FILES, [])


@pytest.mark.parametrize("name", ["game.z64", "game.z80", "a.z01", "photo.002"])
def test_other_files_with_such_names(name):
    outcome = Outcome(name, noise(100))
    assert (outcome.format, outcome.trouble) == ("file", [])


def pe(code):
    header = b"MZ" + struct.pack("<58xI4s2xH16x", 64, b"PE\0\0", 1) + struct.pack("<16xII16x", len(code), 128)
    return header + code


def elf(code):
    return b"\x7fELF\2\1" + struct.pack("<34xQ10xHH2x", 64 + len(code), 64, 1) + code + bytes(64)


@pytest.mark.parametrize("stub", [pe(noise(900)), elf(noise(900)), b"MZ" + SEVENZIP[:8] + noise(900)], ids=len)
def test_a_self_extracting_7z(stub):
    data = stub + b";!@Install@!UTF-8!\n;!@InstallEnd@!" + SEVENZIP + b"certificates"
    outcome = Outcome("a.exe", data)
    assert (outcome.files, outcome.trouble) == ({"a.exe": data, **FILES}, [])
    assert Outcome("a.tar", tar_of({"a.exe": data})).bodies == outcome.bodies
    assert "ends before its header" in Outcome("a.exe", data[:-500]).errors[0]


@pytest.mark.parametrize("program", [pe, elf])
def test_a_7z_among_a_programs_own_bytes_is_not_looked_for(program):
    assert Outcome("a.exe", program(SEVENZIP)).identifiers == ["a.exe"]


def test_a_7z_in_a_self_extracting_zip_is_one_of_its_members():
    outcome = Outcome("a.exe", pe(b"code") + zip_of({"x.7z": SEVENZIP}, zipfile.ZIP_STORED))
    assert list(outcome.files) == ["a.exe", "x.7z", *(f"x.7z/{name}" for name in FILES)]


@pytest.mark.parametrize(
    "start",
    [
        bytes(32768) + b"\1CD001\1",
        bytes(510) + b"\x55\xaa",
        b"070701",
        b"\x60\xea",
        b"StuffIt (c)1997",
        b"From: a@example.org\r\nSubject: two\r\n lines\r\nMIME-Version: 1.0\r\n\r\n",
    ],
    ids=len,
)
def test_a_zip_at_the_end_of_another_container_is_not_appended(start):
    data = start + ZIP
    assert "disc/a" not in Outcome("disc", data + bytes(-len(data) % 512)).identifiers


def test_a_zip_after_a_picture_is_appended():
    assert "a.gif/a" in Outcome("a.gif", b"GIF89a" + noise(40_000) + ZIP).identifiers


MANIFEST = b'<manifest:manifest><manifest:file-entry manifest:full-path="content.xml">%b</manifest:file-entry>'


@pytest.mark.parametrize(
    ("data", "stays_shut"),
    [
        (zip_of({"content.xml": noise(99), "META-INF/manifest.xml": MANIFEST % b"<manifest:encryption-data >"}), True),
        (zip_of({"content.xml": prose(99), "META-INF/manifest.xml": MANIFEST % b""}), False),
        (zip_of({"Index/Document.iwa": noise(99), ".iwpv2": noise(104)}), True),
        (zip_of({"a.pages/.iwpv2": noise(104), "letter.txt": prose(99)}), False),
        (raw_zip(b"index.xml", noise(99), prose(99), method=25451), True),
    ],
    ids=range(5),
)
def test_an_encrypted_document_is_one_file(data, stays_shut):
    outcome = Outcome("any", data)
    assert (outcome.bodies == [data], outcome.trouble) == (stays_shut, [])
