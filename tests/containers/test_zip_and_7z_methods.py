"""Passwords, and the rarer ways to pack."""

import io
import lzma
import random
import unicodedata

import pytest

from archiventory.containers.formats.libarchive import library
from archiventory.containers.formats.sevenzip import blocks, filters
from archiventory.containers.formats.sevenzip.encryption import Keys
from archiventory.containers.formats.sevenzip.header import Coder, Step
from archiventory.containers.limits import Allowance, Exhausted, Watch
from archiventory.settings import Limits
from archiventory.storage import StorageError
from identifiers import MissingRequirement
from identifiers.binary.views import Replay
from identifiers.java import jvm
from tests.containers.builders import noise, prose, sevenzip_of
from tests.containers.outcome import Outcome, reading_of
from tests.containers.raw import raw_7z, raw_zip
from tests.containers.samples_of_zip_and_7z import FILES, PASSWORDS, sample

LOCKED = ["aes-header.7z", "aes-stored.7z", "two-passwords.7z", "aes.zip", "two-passwords.zip"]
SAMPLES = [*LOCKED, "BCJ2.7z", "ARM64.7z", "RISCV.7z", "SWAP4.7z", "ppmd.zip"]
TEXT = prose(200)


def bits(*fields):
    """Each is a value and its width, lowest bit first."""
    value = at = 0
    for field, width in fields:
        value, at = value | field << at, at + width
    return value.to_bytes((at + 7) // 8, "little")


SHRUNK = raw_zip(b"a", bits(*((byte, 9) for byte in TEXT), (257, 9)), TEXT + TEXT[:2], method=1)
# Two trees of 64 codes of 6 bits, plain bytes, and a copy of the last byte with the shortest length.
IMPLODED = raw_zip(
    b"a",
    b"\3\xf5\xf5\xf5\xf5" * 2 + bits(*((byte << 1 | 1, 9) for byte in TEXT), (0, 7), (63, 6), (63, 6)),
    TEXT + TEXT[-1:] * 2,
    method=6,
)


def read(name, data, **settings):
    reading = reading_of(name, io.BytesIO(data), **settings)
    return reading, [value for member in reading for _, value in member.notes]


@pytest.mark.parametrize("name", SAMPLES)
def test_samples(name):
    outcome = Outcome(name, sample(name), passwords=PASSWORDS)
    assert (outcome.files, outcome.trouble) == (FILES, [])


@pytest.mark.parametrize("name", LOCKED)
@pytest.mark.parametrize("passwords", [(), ("hunter2",)])
def test_without_the_password(name, passwords):
    reading, errors = read(name, sample(name), passwords=passwords)
    assert reading.is_locked
    assert len(errors) == (1 if "header" in name else len(FILES))
    assert all("is encrypted" in error and "hunter2" not in error for error in errors)


@pytest.mark.parametrize(
    ("name", "opened"), [("two-passwords.7z", ["code.bin", "z.txt"]), ("two-passwords.zip", ["z.txt"])]
)
def test_one_password_of_two(name, opened):
    outcome = Outcome(name, sample(name), passwords=("secret",))
    assert outcome.files == {key: FILES[key] for key in opened}
    assert ["is encrypted" in error for error in outcome.errors] == [True] * (len(FILES) - len(opened))


def test_wrong_passwords_that_pass_the_check_byte_give_no_bytes():
    wrong, data = tuple(f"wrong {number}" for number in range(1500)), sample("two-passwords.zip")
    outcome = Outcome("a.zip", data, passwords=wrong)
    assert (outcome.bodies, ["(or it is damaged)" in error for error in outcome.errors]) == ([], [True] * 3)
    outcome = Outcome("a.zip", data, passwords=wrong + PASSWORDS)
    assert (outcome.files, outcome.trouble) == (FILES, [])


@pytest.mark.parametrize("name", ["aes-header.7z", "two-passwords.zip"])
def test_a_password_with_its_accent_apart(name):
    assert Outcome(name, sample(name), passwords=("secret", unicodedata.normalize("NFD", "pässword"))).files == FILES


@pytest.mark.parametrize("name", ["aes.zip", "two-passwords.zip"])
def test_encrypted_entries_without_the_directory(name):
    data = sample(name)
    outcome = Outcome(name, data[: data.index(b"PK\1\2")], passwords=PASSWORDS)
    assert (outcome.files, len(outcome.errors)) == (FILES, 1)


def test_a_changed_byte_under_aes_is_found_without_a_crc():
    data = bytearray(sample("aes.zip"))
    data[data.index(b"code.bin") + 500] ^= 1
    outcome = Outcome("a.zip", bytes(data), passwords=PASSWORDS)
    assert [error.partition(",")[0] for error in outcome.errors] == ["the entry fails its authentication check"]


def test_a_changed_method_under_aes_is_found_without_a_crc():
    outcome = Outcome("a.zip", sample("aes.zip").replace(b"AE\3\x08", b"AE\3\0"), passwords=PASSWORDS)
    assert [error.partition(",")[0] for error in outcome.errors] == [
        "the entry is not of the size that its header gives"
    ]


def test_damage_in_a_long_encrypted_block_keeps_what_came_before():
    files = {"a": noise(600_000), "b": b"last"}
    data = sevenzip_of(files, password="secret", filters=[{"id": 0x21, "preset": 0}, {"id": 0x06F10701}])
    outcome = Outcome("a.7z", data[:500_000] + bytes(70_000) + data[570_000:], passwords=("wrong", "secret"))
    assert outcome.bodies[0][:499_000] == files["a"][:499_000]
    assert not any("encrypted" in error for error in outcome.errors)


def test_bytes_out_of_bcj2_vouch_for_a_password_only_if_its_main_stream_is_packed():
    stored, packed = (Step(Coder(method, b""), 0, (0,)) for method in (b"\0", b"\3\1\1"))
    steps = (Step(Coder(b"\3\3\1\x1b", b""), 1, (main, packed, packed, 3)) for main in (stored, packed))
    assert list(map(blocks._fails_on_noise, steps)) == [False, True]


def test_a_key_of_too_many_rounds_is_refused():
    outcome = Outcome("a.7z", raw_7z(bytes(16), b"a", b"\6\xf1\7\1", bytes([40])), passwords=PASSWORDS)
    assert "2^40 rounds" in outcome.errors[0]


def test_keys_with_ever_new_salts_use_up_the_allowance():
    keys = Keys(Allowance(Limits(input_bytes=30_000), 0, Watch()).count_unpacked)
    assert len({keys.key(b"p", bytes([salt]), 10) for salt in (0, 1, 2, 2, 2)}) == 3
    with pytest.raises(Exhausted):
        keys.key(b"p", b"\3", 10)


def test_shrink_and_implode():
    assert Outcome("a.zip", SHRUNK).files == {"a": TEXT + TEXT[:2]}
    assert Outcome("a.zip", IMPLODED).files == {"a": TEXT + TEXT[-1:] * 2}
    assert Outcome("a.zip", SHRUNK).trouble + Outcome("a.zip", IMPLODED).trouble == []


@pytest.mark.parametrize("name", ["ARM64.7z", "RISCV.7z"])
def test_filters_that_an_old_liblzma_lacks(name, monkeypatch):
    def refuse(coder):
        raise lzma.LZMAError

    monkeypatch.setattr(filters, "_xz_decoder", refuse)
    outcome = Outcome(name, sample(name))
    assert (outcome.files, outcome.trouble) == (FILES, [])


def test_what_is_not_installed_is_named_for_each_entry(monkeypatch):
    def no_java(name):
        raise MissingRequirement("found no Java; install one")

    monkeypatch.setattr(jvm, "java_class", no_java)
    monkeypatch.setenv(library.LIBRARY_VARIABLE, "absent")
    monkeypatch.setattr(library, "library", library.library.__wrapped__)
    for data, wanted in ((SHRUNK, ["Java"]), (sample("BCJ2.7z"), ["libarchive"] * 3)):
        reading, errors = read("any", data)
        assert all(word in error and "install" in error for word, error in zip(wanted, errors, strict=True))
        assert reading.may_pass


def test_a_failure_of_the_store_passes_through_libarchive(monkeypatch):
    def fail(*_):
        raise StorageError("gone")

    data = sample("BCJ2.7z")
    monkeypatch.setattr(Replay, "read", fail)
    with pytest.raises(StorageError):
        read("a.7z", data)


@pytest.mark.parametrize("name", [*SAMPLES, "shrunk.zip", "imploded.zip"])
def test_no_loss_is_silent(name):
    whole = {"shrunk.zip": SHRUNK, "imploded.zip": IMPLODED}.get(name) or sample(name)
    bodies, choose = set(Outcome(name, whole, passwords=PASSWORDS).bodies), random.Random(name).randrange
    for _ in range(15):
        at = choose(8, len(whole))
        for data in (whole[:at], whole[:at] + bytes([whole[at] ^ choose(1, 256)]) + whole[at + 1 :]):
            outcome = Outcome(name, data, passwords=PASSWORDS)
            sound = {member.payload.content.read() for member in outcome.members if member.payload and not member.notes}
            assert sound <= bodies
            assert sound == bodies or outcome.errors
