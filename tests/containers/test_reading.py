import io
import pickle
import tempfile
import tracemalloc

import pytest

from archiventory.containers.reading import Numbering
from archiventory.settings import Limits
from archiventory.storage import StorageError
from identifiers.binary.content import MEMORY_BYTES
from tests.containers.builders import (
    SITE,
    STAMP,
    each_gzipped,
    gzipped,
    noise,
    sevenzip_of,
    tar_of,
    warc_records,
    zip_of,
)
from tests.containers.outcome import Outcome, reading_of

MAKERS = {
    "zip": zip_of,
    "tar": lambda files: gzipped(tar_of(files)),
    "7z": lambda files: sevenzip_of(files, filters=[{"id": 0x21, "preset": 0}]),
    "warc": lambda files: each_gzipped(warc_records(files)),
}
makers = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


@makers
@pytest.mark.parametrize("make_inner", MAKERS.values(), ids=MAKERS)
def test_any_container_in_any_other(make, make_inner):
    inner = make_inner({"leaf": b"x"})
    outcome = Outcome("outer", make({"inner": inner}))
    assert (outcome.bodies, outcome.trouble) == ([inner, b"x"], [])
    assert outcome.identifiers[1].startswith(outcome.identifiers[0] + "/")
    assert [facts.get("depth") for facts in outcome.facts] == [None, "2"]
    assert pickle.loads(pickle.dumps(outcome.members))[1].payload.content.read() == b"x"


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_the_depth_limit_is_a_warning_on_the_container_that_stays_shut(depth):
    data = b"leaf"
    for _ in range(5):
        data = zip_of({"z": data})
    outcome = Outcome("z", data, limits=Limits(depth=depth))
    assert [bool(member.notes) for member in outcome.members] == [False] * (depth - 1) + [True]
    assert outcome.errors == []


def test_a_document_stays_shut():
    document = zip_of({"word/document.xml": b"x"})
    assert Outcome("a.zip", zip_of({"a.docx": document})).files == {"a.docx": document}
    outcome = Outcome("a.docx", document)
    assert (outcome.format, outcome.bodies, outcome.trouble) == ("file", [document], [])


@pytest.mark.parametrize("data", [b"text", b"", b"From the start", b"ZOO keepers", b"MZ" + bytes(600)])
def test_a_file_that_is_no_container_is_one_member(data):
    outcome = Outcome("folder/file", data)
    assert (outcome.format, outcome.identifiers, outcome.bodies) == ("file", ["folder/file"], [data])
    assert (outcome.members[0].payload.name, outcome.trouble) == ("file", [])


@pytest.mark.parametrize("name", ["a.zip", "A.WARC.GZ", "a.arc", "a.warc.gz.open", "a.tgz", "a.7z", "a.wacz"])
@pytest.mark.parametrize("data", [b"<html>Not found", b""])
def test_a_name_that_promises_a_container_in_vain(name, data):
    outcome = Outcome(name, data)
    assert (outcome.bodies, outcome.errors, len(outcome.warnings)) == ([data] if data else [], [], 1)


def test_identifiers_are_unique_across_nesting_cleaning_and_numbers():
    files = {"a#2": b"", "i/a": b"", "i": zip_of({"a": b""}), "%01": b"", "\1": b"", "a": b""}
    outcome = Outcome("t", tar_of(files) + tar_of({"a": b""}))
    assert list(outcome.files) == ["a#2", "i/a", "i", "i/a#2", "%01", "%01#2", "a", "a#3"]


def test_numbering_counts_on_in_little_memory():
    numbering = Numbering()
    assert [numbering.unique("a") for _ in range(20_000)][-1] == "a#20000"
    tracemalloc.start()
    assert all(numbering.claim(str(number) * 50) for number in range(50_000))
    used, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert used < 50_000 * 150


def test_trouble_in_a_nested_container_has_an_identifier_of_its_own():
    cut = b"".join(warc_records({"a": b"1"})) + b"WARC/1.0\r\nWARC-Ty"
    outcome = Outcome("a.zip", zip_of({"c.warc": cut}))
    assert outcome.identifiers == ["a.zip/c.warc", f"a.zip/c.warc/{STAMP}/{SITE}a", "a.zip/c.warc/"]
    assert len(outcome.errors) == 1


@makers
def test_a_failing_store_is_not_damage(make):
    class Failing(io.BytesIO):
        def read(self, size):
            if self.tell() <= 400_000 < self.tell() + size:
                raise StorageError("down")
            return super().read(size)

    with pytest.raises(StorageError):
        list(reading_of("a", Failing(make({"a": noise(700_000)}))))


@makers
def test_a_big_member_spills_and_a_full_disk_costs_only_that_member(make, monkeypatch, tmp_path):
    monkeypatch.setattr("identifiers.binary.content.MEMORY_BYTES", 1 << 20)
    data = make({"big": bytes(5 << 20), "small": b"x"})
    outcome = Outcome("a", data)
    assert outcome.members[0].payload.content.file
    assert outcome.bodies == [bytes(5 << 20), b"x"]
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    outcome = Outcome("a", data)
    assert outcome.bodies == [b"x"]
    assert ["temporary folder" in error for error in outcome.errors] == [True]


def test_a_big_local_file_is_not_copied(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with open(tmp_path / "big", "wb+") as stream:
        stream.seek(MEMORY_BYTES)
        stream.write(b"end")
        [member] = reading_of("big", stream)
    assert member.payload.content.read(MEMORY_BYTES) == b"end"
