import gzip
import struct
import zipfile

import pytest

from identifiers import Content
from identifiers.pronom.documents import document_test
from tests.pronom.build import (
    DOC,
    DOCX,
    DOCX_ENTRIES,
    WORD_TYPES,
    ZIP_MAGIC,
    binary_file,
    container_file,
    ole2_of,
    sequence,
    zip_of,
)

ZIP, OLE2 = ["x-fmt/263"], ["fmt/111"]


def patched(data, offset, number):
    return data[:offset] + struct.pack("<i", number) + data[offset + 4 :]


def test_documents_are_known_by_their_inner_files(droid):
    assert droid(DOCX, "a.docx")["puid"] == ["fmt/412"]
    assert droid(DOC, "a.doc")["puid"] == ["fmt/40"]
    assert droid(zip_of({"a.txt": "a"}))["puid"] == ZIP
    assert droid(ole2_of({"Other": b"a"}))["puid"] == OLE2


@pytest.mark.parametrize(
    ("method", "puid"), [(zipfile.ZIP_STORED, ["fmt/412"]), (zipfile.ZIP_BZIP2, ["fmt/412"]), (zipfile.ZIP_LZMA, ZIP)]
)
def test_only_the_methods_that_droid_reads_count(droid, method, puid):
    assert droid(zip_of(DOCX_ENTRIES, method))["puid"] == puid


def test_a_wrong_crc_does_no_harm_but_bad_data_does(droid):
    assert droid(patched(DOCX, DOCX.index(b"PK\1\2") + 16, 0))["puid"] == ["fmt/412"]
    assert droid(patched(DOCX, 30 + len("[Content_Types].xml"), -1))["puid"] == ZIP


@pytest.mark.parametrize(
    "damaged",
    [
        pytest.param(patched(DOC, 512 + 4, 1), id="the directory's chain loops"),
        pytest.param(patched(DOC, 512 + 4 * 6, 4), id="a stream's chain loops"),
        pytest.param(patched(DOC, 1536, 0), id="a mini chain loops"),
        pytest.param(patched(DOC, 1024 + 256 + 72, 1), id="the siblings loop"),
        pytest.param(patched(DOC, 44, 1 << 30), id="a huge table"),
        pytest.param(patched(DOC, 1024 + 128 + 120, 1 << 30), id="a huge stream"),
        pytest.param(patched(DOC, 1024 + 128 + 120, -2), id="a negative size"),
        pytest.param(patched(DOC, 1024 + 120, -2), id="a negative root"),
        pytest.param(DOC[: 1024 + 192] + b"\xea" + DOC[1024 + 193 :], id="a long name"),
        pytest.param(DOC[:1100], id="cut short"),
    ],
)
def test_with_a_damaged_ole2_file_the_binary_answer_stands(droid, damaged):
    assert droid(damaged)["puid"] == OLE2


@pytest.mark.parametrize(
    "damaged",
    [
        pytest.param(patched(DOCX, len(DOCX) - 10, 0), id="the directory's size"),
        pytest.param(DOCX[:-2] + b"\1\0", id="the comment's length"),
        pytest.param(patched(DOCX, DOCX.index(b"PK\1\2") + 20, 1 << 30), id="an entry's size"),
        pytest.param(patched(DOCX, DOCX.rindex(b"PK\1\2") + 28, 5000), id="a name's length"),
    ],
)
def test_with_a_wrong_number_in_a_zip_the_binary_answer_stands(droid, damaged):
    assert droid(damaged)["puid"] == ZIP


def test_a_local_header_needs_no_signature(droid):
    data = zip_of({"first": "", **DOCX_ENTRIES})
    assert droid(patched(data, data.index(b"PK\3\4", 1), 0))["puid"] == ["fmt/412"]


def test_an_entry_that_expands_hugely_is_read_only_in_part(droid):
    padding = " " * (24 << 20)
    late = droid(zip_of({"[Content_Types].xml": padding + WORD_TYPES}))
    assert late["puid"] == ZIP
    assert "'[Content_Types].xml' expands hugely" in late["warning"][0]
    assert droid(zip_of({"[Content_Types].xml": WORD_TYPES + padding})) == droid(DOCX)


@pytest.mark.parametrize(
    ("path", "fits", "does_not"),
    [
        ("a/*.xml", "a/b.xml", "a/b/c.xml"),
        ("**.xml", "a/b/c.xml", "a.XML"),
        ("{a,b}?.[!0-9]", "bc.d", "bc.1"),
        ("{containerFileName}.xml", "book.xml", "other.xml"),
        ("folder/", "folder/", "folder/a"),
    ],
)
def test_paths_may_be_patterns(droid_with, path, fits, does_not):
    binary = binary_file([(sequence(ZIP_MAGIC), ""), ("", "")])
    droid = droid_with(binary, container_file([("ZIP", "fmt/2", {path: ""})], [("ZIP", "fmt/1")]))
    assert [droid(zip_of({name: ""}), "book.zip")["puid"] for name in (fits, does_not)] == [["fmt/2"], ["fmt/1"]]


def test_a_gzip_signature_sees_the_stream_and_replaces_binary_ones(droid_with):
    binary = binary_file([(sequence("1F8B"), ""), (sequence("'plain'"), "")])
    droid = droid_with(binary, container_file([("GZIP", "fmt/2", {".": sequence("'in'")})], [("GZIP", "fmt/1")]))
    answers = [droid(data)["puid"] for data in (gzip.compress(b"inside"), gzip.compress(b"other"), b"plain")]
    assert answers == [["fmt/2"], ["fmt/1"], ["fmt/0"]]


@pytest.mark.parametrize(
    ("data", "shut"),
    [
        (DOCX, True),
        (zip_of({"META-INF/MANIFEST.MF": "Manifest-Version: 1.0\n"}), True),
        (zip_of({"a.txt": "a"}), False),
        (zip_of({"datapackage.json": '{"wacz_version": "1.1.1"}', "archive/": "", "archive/data.warc.gz": ""}), False),
        (DOCX[:-30], False),
    ],
    ids=["docx", "jar", "plain", "wacz", "cut"],
)
def test_documents_stay_shut(data, shut):
    assert document_test("")(Content(data), "a.zip") is shut
