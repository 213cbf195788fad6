"""Which files load, and what is said of those that do not."""

import shutil

import fido
import pytest

from identifiers import MissingRequirement
from identifiers.downloads import CACHE_VARIABLE
from identifiers.pronom import compiled, releases
from tests.pronom.build import DOCX, binary_file, container_file, sequence, write_release
from tests.pronom.conftest import start_droid

GOOD = binary_file([(sequence("41"), "")])


def fragment(position=1, low=0, high=0):
    return f'<LeftFragment Position="{position}" MinOffset="{low}" MaxOffset="{high}">4243</LeftFragment>'


@pytest.mark.parametrize(
    ("sequences", "message"),
    [
        (sequence("41??42"), "cannot read the pattern '41\\?\\?42'"),
        (sequence("4"), "cannot read the pattern"),
        (sequence(""), "cannot read the pattern"),
        (sequence("(41|4243)"), "must each be one byte"),
        (sequence("[!00:FF]"), "no byte can match"),
        (sequence("'€'"), "not one byte"),
        (sequence("41", "IndirectBOFoffset"), "IndirectBOFoffset is not supported"),
        (sequence("41", low=-1), "SubSeqMinOffset is '-1'"),
        (sequence("41", fragments=fragment(position=2)), "not numbered"),
        (sequence("41", fragments=fragment(low=2, high=1)), "contradict"),
        (sequence("41", fragments=fragment(high=1 << 30)), "spans over 64 MiB"),
        (sequence("41", fragments="<Novelty/>"), "<Novelty> in <SubSequence> is not supported"),
        ('<ByteSequence Sequence="41{2}42"/>', "Sequence attribute"),
    ],
)
def test_what_the_engine_cannot_honour_is_an_error(droid_with, sequences, message):
    with pytest.raises(MissingRequirement, match=f"binary.xml: signature 1: .*{message}"):
        droid_with(binary_file([(sequences, "")]))


@pytest.mark.parametrize(
    ("binary", "container", "message"),
    [
        (GOOD[:-5], None, "not well-formed XML"),
        (GOOD.replace("<InternalSignatureID>1", "<InternalSignatureID>9"), None, "names signature 9"),
        (GOOD, "<html/>", "lacks a signature file such as container-signature"),
        (GOOD, container_file([("RAR", "fmt/1", {"a": ""})]), "type RAR"),
        (GOOD, container_file([("ZIP", "fmt/1", {"{a": ""})]), "not a valid pattern"),
        (GOOD, container_file([("ZIP", "fmt/1", {"a[!]-x]": ""})]), "empty or not closed"),
    ],
    ids=["cut", "dangling", "no container file", "kind", "group", "bracket"],
)
def test_bad_files_are_named(droid_with, binary, container, message):
    with pytest.raises(MissingRequirement, match=message):
        droid_with(binary, container)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_newest_file_counts_however_it_was_saved(tmp_path, own_cache, encoding):
    folder = write_release(tmp_path / "release", GOOD)
    newer = binary_file([(sequence("42"), "")], version=10).replace("http:", "https:").replace("><", ">\r\n<")
    (tmp_path / "release/A (1).XML").write_text(newer, encoding=encoding)
    (tmp_path / "release/notes.xml").write_text("no XML at all")
    (tmp_path / "release/folder.xml").mkdir()
    assert start_droid(signatures=folder)(b"B")["puid"] == ["fmt/1"]


def test_v109_loads(own_cache):
    assert releases.in_use(fido.CONFIG_DIR).name == "V109"
    assert start_droid(signatures=fido.CONFIG_DIR)(DOCX)["puid"] == ["fmt/412"]


@pytest.mark.parametrize("kind", ["tables", "sieve"])
def test_a_damaged_cache_file_is_made_again(droid_with, own_cache, kind):
    droid_with(GOOD)
    (path,) = (own_cache / "pronom" / kind).glob("V*")
    path.write_bytes(cut := path.read_bytes()[:-9])
    assert droid_with(GOOD)(b"A")["puid"] == ["fmt/1"]
    assert len(path.read_bytes()) > len(cut)


def test_a_copied_cache_needs_no_compiling(tmp_path, own_cache, monkeypatch):
    releases.switch_to(releases.in_use(write_release(tmp_path / "release", GOOD)))
    start_droid()
    monkeypatch.setenv(CACHE_VARIABLE, str(shutil.move(own_cache, tmp_path / "elsewhere")))
    monkeypatch.delattr(compiled, "locked")
    assert start_droid()(b"A")["puid"] == ["fmt/1"]


def test_a_sieve_for_another_processor_is_replaced_even_in_a_cache_that_cannot_be_written(droid_with, own_cache):
    droid_with(GOOD)
    (path,) = (own_cache / "pronom/sieve").glob("V*")
    stored = bytearray(path.read_bytes()[4:])
    stored[stored.index(b"\xdb\xdb\xdb\xdb") + 12] ^= 0xFF  # Hyperscan's magic, version, length, then platform
    path.write_bytes(foreign := compiled._checksum(stored) + stored)
    # Permissions would not stop root.
    (path.parent / ".lock").unlink(missing_ok=True)
    for obstacle in (".lock", f"{path.name}.partial"):
        (path.parent / obstacle).mkdir()
    assert droid_with(GOOD)(b"A")["puid"] == ["fmt/1"]
    assert path.read_bytes() == foreign


def test_workers_keep_to_the_release_that_their_scan_began_with(tmp_path, own_cache):
    releases.switch_to(releases.in_use(write_release(tmp_path / "first", GOOD)))
    releases.pin()
    releases.switch_to(releases.in_use(write_release(tmp_path / "second", GOOD.replace('Version="1"', 'Version="2"'))))
    assert (releases.pinned().name, releases.in_use().name) == ("V1", "V2")
