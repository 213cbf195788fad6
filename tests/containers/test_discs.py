"""ISO 9660 and UDF."""

import struct

import pytest

from tests.containers.builders import noise, zip_of
from tests.containers.media import LINKED, MORE, NUMBERS, TREE, changed, dmg_of, image
from tests.containers.outcome import Outcome

PLAIN = {"A.TXT": NUMBERS, "B.TXT": MORE, "README": MORE}
DISCS = {
    "plain.iso": PLAIN,
    "rockridge.iso": {**LINKED, f"1/2/3/4/5/6/7/8/9/{'long' * 60}": MORE},
    "xa.iso": LINKED,
    "zisofs.iso": TREE,
    "apple.iso": LINKED,
    "bridge.iso": {"docs/numbers.txt": NUMBERS, "été.txt": b"summer\n", "EMPTY.DAT": b""},
    "stick.iso": {**TREE, **{f"partition 2/{name}": body for name, body in TREE.items()}},
    "hybrid.iso": {
        **TREE,
        **{f"only-{tree}.txt": f"{tree}\n".encode() for tree in ("iso", "joliet", "mac")},
        "forked.bin": b"data\n",
        "forked.bin:rsrc": b"resource\n",
    },
    "udf.img": {"docs/numbers.txt": NUMBERS, "summer.txt": b"summer\n", "empty.dat": b""},
    "bluray.iso": {"BDMV/STREAM/00000.m2ts": NUMBERS, "BDMV/index.bdmv": MORE, "BDMV/MovieObject.bdmv": MORE},
    "sparable.udf": {},
    "virtual.udf": {},
    "stick.udf": {},
}


def files_of(name, data):
    outcome = Outcome(name, data)
    outcome.files.pop(name)
    return outcome


def record_of(disc, name):
    return disc.index(name) - 33


@pytest.mark.parametrize("name", DISCS)
def test_each_file_comes_once_under_its_best_name(name):
    outcome = files_of("nameless", image(name))
    assert (outcome.format, outcome.files, outcome.trouble) == ("iso", DISCS[name], [])


@pytest.mark.parametrize("name", ["plain.iso", "rockridge.iso", "bridge.iso"])
def test_dates_are_in_utc(name):
    assert {facts["date"] for facts in Outcome(name, image(name)).facts[1:]} == {"2015-03-04T05:06:06Z"}


def test_a_date_before_1970_in_another_zone():
    disc = image("plain.iso")
    disc = changed(disc, record_of(disc, b"A.TXT;1") + 18, struct.pack("6Bb", 60, 1, 2, 3, 4, 5, -20))
    assert Outcome("a.iso", disc).facts[1]["date"] == "1960-01-02T08:04:05Z"


def test_the_extents_of_a_file_are_joined():
    disc = image("plain.iso")
    unfinished = changed(disc, record_of(disc, b"A.TXT;1") + 25, b"\x80")
    outcome = files_of("a.iso", unfinished.replace(b"B.TXT;1", b"A.TXT;1"))
    assert (outcome.files, outcome.trouble) == ({"A.TXT": NUMBERS + MORE, "README": MORE}, [])
    assert files_of("a.iso", unfinished).errors == ["the file's last extent is missing, at byte 0"]


def test_a_symbolic_link_is_no_file_even_where_joliet_lists_one():
    disc = image("xa.iso")
    assert "link".encode("utf-16-be") in disc
    assert "link" not in files_of("a.iso", disc).files


def test_a_name_in_an_unknown_code_page_gives_way_to_joliet():
    disc = image("stick.iso").replace("été.txt".encode(), b"\xe9t\xe9__.txt")
    assert files_of("a.iso", disc).files == DISCS["stick.iso"]


@pytest.mark.parametrize("header", [b"\0\2\0\1", b"\0\2\0\2\0\0\x08\0\0\0\x08\0"])
def test_a_copy_of_whole_sectors(header):
    disc = image("plain.iso")
    sectors = (b"\0" + b"\xff" * 10 + b"\0" + header + disc[at : at + 2048] for at in range(0, len(disc), 2048))
    outcome = files_of("a.bin", b"".join(sector.ljust(2352, b"\xaa") for sector in sectors))
    assert (outcome.files, outcome.trouble) == (PLAIN, [])


def test_a_disc_in_a_dmg():
    outcome = files_of("a.dmg", dmg_of(image("hybrid.iso")))
    assert (outcome.format, outcome.files, outcome.trouble) == ("dmg", DISCS["hybrid.iso"], [])


def test_a_zip_that_ends_a_disc_is_not_appended_to_it():
    disc, inner = image("plain.iso"), zip_of({"inner.txt": b"inner"})
    at = record_of(disc, b"B.TXT;1")
    disc = changed(disc, at + 2, struct.pack("<I4xI", len(disc) // 2048, len(inner))) + inner
    assert set(files_of("a.iso", disc).files) == {*PLAIN, "B.TXT/inner.txt"}


def test_a_cut_disc_gives_what_it_has():
    disc = image("plain.iso")
    outcome = files_of("a.iso", disc[: disc.index(NUMBERS) + 5000])
    assert outcome.files == {"A.TXT": NUMBERS[:5000]}
    assert outcome.facts[1]["truncated"] == "cut"
    assert len(outcome.errors) == 4


def test_a_damaged_tree_is_made_up_for_by_the_next():
    disc = image("stick.iso")
    root = 2048 * int.from_bytes(disc[32768 + 158 : 32768 + 162], "little")
    outcome = files_of("a.iso", changed(disc, root, bytes(2048)))
    assert outcome.files == DISCS["stick.iso"]
    assert outcome.errors == ["files may be missing from the folder /: it does not start as a folder does"]


def test_a_folder_that_holds_itself():
    disc = image("zisofs.iso")
    disc = changed(disc, record_of(disc, b"\4DOCS") + 3, disc[32768 + 158 : 32768 + 166])
    assert files_of("a.iso", disc).errors == ["the folder docs/ leads to one that was read before"]


def test_a_changed_udf_entry_fails_its_checksum():
    outcome = files_of("a.udf", image("udf.img").replace(b"numbers.txt", b"numbers.txu"))
    assert outcome.errors == ["files may be missing from the folder docs/: a descriptor fails its checksum"]


def test_changed_zisofs_data_is_noticed():
    disc = image("zisofs.iso")
    outcome = files_of("a.iso", changed(disc, disc.index(b"\x37\xe4\x53\x96") + 900, b"xx"))
    assert "docs/numbers.txt" not in outcome.files
    assert outcome.errors[0].startswith("the compressed data is damaged")


@pytest.mark.parametrize(
    "data", [changed(noise(40_000), 32769, b"CD001"), b" CD001" * 9000, b"\0" + b"\xff" * 10 + bytes(9)]
)
def test_a_mark_alone_makes_no_disc(data):
    outcome = Outcome("a", data)
    assert (outcome.format, outcome.trouble) == ("file", [])
