import io
import random
from functools import partial

import pytest

from archiventory.containers.formats.rar import unrar
from archiventory.settings import Limits
from archiventory.storage import StorageError
from identifiers.binary.content import MEMORY_BYTES
from tests.containers.builders import noise, prose, zip_of
from tests.containers.outcome import FORMATS, Outcome, Reading, options, reading_of
from tests.containers.rar_builders import END4, entry4, entry5, rar4_of, rar5_of

FILES = {"a.txt": prose(300), "folder/é 𝐀.bin": noise(200), "empty": b""}
PROGRAM = b"MZ" + noise(3000, 1) + b"Rar!\x1a\7\0" + noise(100, 2) + b"Rar!\x1a\7\1\0" + noise(100, 3)
BODY = noise(900)
hidden = partial(rar5_of, password="sésame")


def inside(outcome):
    return {member.key: member.payload.content.read() for member in outcome.members if member.payload and member.parent}


@pytest.mark.parametrize(("build", "date"), [(rar4_of, "2015-03-04T05:06:08"), (rar5_of, "2015-03-04T05:06:07Z")])
def test_files_come_with_their_dates(build, date):
    outcome = Outcome("a.dat", build(FILES))
    assert (outcome.format, inside(outcome), outcome.trouble) == ("rar", FILES, [])
    assert outcome.facts[1]["date"] == date


@pytest.mark.parametrize("build", [rar4_of, rar5_of, hidden])
def test_an_empty_archive_is_no_trouble(build):
    outcome = Outcome("a.rar", build({}), passwords=("sésame",))
    assert (outcome.format, inside(outcome), outcome.trouble) == ("rar", {}, [])


def test_undecodable_bytes_of_a_name_are_kept():
    assert inside(Outcome("a.rar", rar4_of([entry4(b"caf\x82.txt", b"1")]))) == {"caf\udc82.txt": b"1"}


def test_a_long_name_is_whole():
    assert inside(Outcome("a.rar", rar5_of({"n/" * 700 + "x": b"1"}))) == {"n/" * 700 + "x": b"1"}


def test_folders_and_symbolic_links_get_no_row():
    new = rar5_of([entry5("d", is_folder=True), entry5("s", link=(1, "f")), entry5("f", b"1")])
    old = rar4_of([entry4(b"s", b"f", mode=0o120777), entry4(b"f", b"1")])
    for data in new, old:
        assert Outcome("a.rar", data).identifiers == ["a.rar", "a.rar/f"]


def test_references_have_the_bytes_of_their_targets():
    links = {"copy": (5, "f"), "hard": (4, "f"), "far": (4, "copy"), "lost": (4, "gone")}
    entries = [entry5("f", BODY, password="p"), *(entry5(name, BODY, link=link) for name, link in links.items())]
    outcome = Outcome("a.rar", rar5_of(entries), passwords=("wrong", "p"))
    assert inside(outcome) == dict.fromkeys(["f", "copy", "hard", "far"], BODY)
    assert outcome.trouble == ["the entry is a hard link to gone"]


def test_each_entry_finds_its_own_password():
    keys = {"a": None, "b": "one", "c": "two", "d": "three", "e": "one", "f": None}
    data = rar5_of([entry5(name, name.encode(), password=key) for name, key in keys.items()])
    outcome = Outcome("a.rar", data, passwords=("wrong", "two", "one"))
    assert inside(outcome) == {name: name.encode() for name in "abcef"}
    assert outcome.trouble == ["the entry is encrypted, and no password fits (--password-file)"]
    assert len(outcome.members) == 7


@pytest.mark.parametrize("passwords", [(), ("wrong",), ("wrong", "worse")])
@pytest.mark.parametrize("data", [hidden(FILES), rar5_of([entry5("f", BODY, password="p")])], ids=["headers", "entry"])
def test_what_is_locked_says_so(data, passwords):
    reading = reading_of("a.rar", io.BytesIO(data), passwords=passwords)
    (note,) = [text for member in reading for _, text in member.notes]
    assert "encrypted" in note and "wrong" not in note and reading.is_locked


def test_encrypted_headers_open():
    outcome = Outcome("a.rar", hidden(FILES), passwords=("wrong", "sésame", "worse"))
    assert (inside(outcome), outcome.trouble) == (FILES, [])


def volumes(kind):
    pieces = slice(0, 300), slice(300, 600), slice(600, None)
    if kind == "new":
        parts = [[entry5("big", BODY, piece=piece)] for piece in pieces]
        parts[0].insert(0, entry5("first", b"1"))
        parts[2].append(entry5("last", b"2"))
        return {f"a.part0{n + 1}.rar": rar5_of(part, volume=n, has_next=n < 2) for n, part in enumerate(parts)}
    parts = [[entry4(b"big", BODY, piece=piece)] for piece in pieces]
    parts[0].insert(0, entry4(b"first", b"1"))
    parts[2].append(entry4(b"last", b"2"))
    names = "A.RAR", "A.R00", "A.R01"
    return {names[n]: rar4_of(part, flags=1 if n else 0x101, has_next=n < 2) for n, part in enumerate(parts)}


@pytest.mark.parametrize("kind", ["new", "old"])
def test_volumes_are_read_as_one(kind):
    beside = volumes(kind)
    first, *later = (Outcome(name, data, neighbours=beside) for name, data in beside.items())
    assert (inside(first), first.trouble) == ({"first": b"1", "big": BODY, "last": b"2"}, [])
    assert [(each.format, len(each.members), each.trouble) for each in later] == [("file", 1, [])] * 2


@pytest.mark.parametrize("kind", ["new", "old"])
@pytest.mark.parametrize("place", range(3))
def test_a_missing_volume_is_named_and_the_rest_is_read(kind, place):
    beside = volumes(kind)
    del beside[(gone := list(beside)[place])]
    outcomes = [Outcome(name, data, neighbours=beside) for name, data in beside.items()]
    assert f"the volume {gone} is missing" in outcomes[0].errors
    whole = [key for each in outcomes for key, body in inside(each).items() if len(body) == 1]
    assert whole == [["last"], ["first", "last"], ["first"]][place]


def test_a_set_may_start_with_a_program_and_hide_its_headers():
    first, second = (hidden([entry5(f"f{n}", b"1", password="sésame")], volume=n, has_next=not n) for n in range(2))
    beside = {"a.part1.exe": PROGRAM + first, "a.part2.rar": second}
    outcomes = [Outcome(name, data, neighbours=beside, passwords=("no", "sésame")) for name, data in beside.items()]
    assert [(inside(each), each.trouble) for each in outcomes] == [({"f0": b"1", "f1": b"1"}, []), ({}, [])]


def test_an_archive_that_is_only_named_like_a_volume_is_opened():
    outcome = Outcome("a.part2.rar", rar5_of(FILES), neighbours={"a.part1.rar": rar5_of({})})
    assert (inside(outcome), outcome.trouble) == (FILES, [])


def test_a_failure_of_the_store_passes_through_the_library():
    def fail(name):
        raise StorageError("no answer")

    stream = io.BytesIO(volumes("new")["a.part01.rar"])
    with pytest.raises(StorageError):
        list(Reading("a.part01.rar", stream, FORMATS, options(), open_neighbour=fail))


@pytest.mark.parametrize("build", [rar4_of, rar5_of, hidden])
def test_a_self_extracting_program_is_opened(build):
    outcome = Outcome("a.exe", PROGRAM + build(FILES) + b"certificate", passwords=("sésame",))
    assert (inside(outcome), outcome.trouble) == (FILES, [])


def test_a_program_that_holds_the_signature_is_just_a_program():
    outcome = Outcome("a.exe", PROGRAM)
    assert (outcome.format, outcome.identifiers, outcome.trouble) == ("file", ["a.exe"], [])


def test_the_outer_archive_of_a_program_wins():
    assert "in.rar/a.txt" in Outcome("a.exe", PROGRAM + zip_of({"in.rar": rar5_of(FILES)}, method=0)).files
    assert "in.zip/a.txt" in Outcome("a.exe", PROGRAM + rar5_of({"in.zip": zip_of(FILES)})).files


def test_archives_nest():
    outcome = Outcome("a.rar", rar5_of({"in.rar": rar4_of(FILES), "after": b"1"}))
    assert (outcome.files["in.rar/a.txt"], outcome.files["after"], outcome.trouble) == (FILES["a.txt"], b"1", [])


def test_damage_costs_only_its_own_entry():
    inner = rar5_of({"a": b"AAAA", "b": b"BBBB", "cx": b"CCCC"}).replace(b"AAAA", b"AAAB").replace(b"cx", b"cy")
    outcome = Outcome("a.rar", rar5_of({"in.rar": inner, "after": b"1"}))
    assert [member.key for member in outcome.members if member.notes] == ["a", ""]
    assert (outcome.files["in.rar/a"], outcome.files["in.rar/cy"]) == (b"AAAB", b"CCCC")
    assert outcome.errors[0] == "the entry fails its checksum"


def test_a_big_entry_is_streamed_from_a_big_file(tmp_path):
    files = {"big": noise(1 << 10) * (MEMORY_BYTES + 1024 >> 10), "after": b"1"}
    (path := tmp_path / "a.rar").write_bytes(rar5_of(files))
    with path.open("rb") as stream:
        members = list(reading_of("a.rar", stream))
    assert {member.key: member.payload.content.read() for member in members[:2]} == files
    assert not any(member.notes for member in members)


def test_reading_goes_on_after_an_entry_that_is_too_big():
    outcome = Outcome("a.rar", rar5_of([entry5("big", bytes(999)), entry5("f", b"1")]), limits=Limits(member_bytes=500))
    assert inside(outcome) == {"f": b"1"}
    assert "limits.member_bytes" in outcome.errors[0]


def test_what_follows_the_end_is_mentioned():
    assert Outcome("a.rar", rar5_of(FILES) * 2).trouble == ["other bytes follow the end of the RAR"]


def test_rar_4_may_lack_its_end_marker():
    outcome = Outcome("a.rar", rar4_of(FILES).removesuffix(END4))
    assert (inside(outcome), outcome.errors, len(outcome.warnings)) == (FILES, [], 1)


def test_a_missing_library_is_a_row(monkeypatch):
    monkeypatch.setattr(unrar, "find_spec", lambda name: None)
    monkeypatch.setattr(unrar, "_SYSTEM_LIBRARIES", ())
    unrar.library.cache_clear()
    assert "install" in Outcome("a.rar", rar5_of(FILES)).errors[0]


@pytest.mark.parametrize("build", [rar4_of, rar5_of, hidden])
def test_nothing_is_lost_in_silence(build):
    files = {name: body[:20] for name, body in FILES.items()}
    data, chance = build(files), random.Random(0)
    cuts = [data[:size] for size in range(8, len(data), 4 if build is hidden else 1)]
    places = chance.sample(range(len(data)), 60)
    changed = [data[:at] + bytes([data[at] ^ chance.randrange(1, 256)]) + data[at + 1 :] for at in places]
    for damaged in cuts + changed:
        outcome = Outcome("a.rar", damaged, passwords=("sésame",))
        assert outcome.trouble or inside(outcome) == files, damaged
        for member in outcome.members[1:]:
            assert member.notes or member.payload.content.read() in files.values() or outcome.errors, damaged
