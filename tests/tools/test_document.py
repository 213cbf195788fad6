import subprocess
import sys

import pytest

from identifiers.java import jvm
from tests.tools.samples import docx, odt, pdf, photo, zipped
from tests.tools.scanned import scanned

WRITE_WORKBOOKS = """
from identifiers.java.jvm import java_class
for name, password in (("xls", None), ("locked xls", "secret")):
    java_class("org.apache.poi.hssf.record.crypto.Biff8EncryptionKey").setCurrentUserPassword(password)
    book = java_class("org.apache.poi.hssf.usermodel.HSSFWorkbook")()
    book.createSheet("Rents").createRow(0).createCell(0).setCellValue("Body text")
    book.createInformationProperties()
    book.getSummaryInformation().setTitle("Ledger")
    book.getSummaryInformation().setAuthor("Bursary")
    book.getSummaryInformation().setApplicationName("Abacus")
    book.write(java_class("java.io.File")(name))
# Excel 5's records BOF, FILEPASS and EOF.
records = bytes.fromhex("090808000005050000000000" "2f00040001020304" "0a000000")
old = java_class("org.apache.poi.poifs.filesystem.POIFSFileSystem")()
old.createDocument(java_class("java.io.ByteArrayInputStream")(records), "Book")
old.writeFilesystem(java_class("java.io.FileOutputStream")("locked old xls"))
"""
OPEN, LOCKED = {"encrypted": "false"}, {"encrypted": "true"}
EXPECTED = {
    "pdf": {
        "title": "Tides\tof Ísafjörður",
        "author": "Harbour office",
        "created": "2019-03-04T10:00:00Z",
        "modified": "2020-05-06T07:08:09Z",
        "pages": "3",
        "application": "Quill 2",
        "producer": "Press 9",
        **OPEN,
    },
    "docx": {
        "title": "Minutes",
        "author": "Parish clerk",
        "created": "2018-01-02T03:04:05Z",
        "pages": "7",
        "application": "Quill 3",
        **OPEN,
    },
    "odt": {"title": "Survey", "author": "Land registry", "pages": "2", "application": "Quill 4", **OPEN},
    "xls": {"title": "Ledger", "author": "Bursary", "application": "Abacus", **OPEN},
    "rtf": {"title": "Notice", "author": "Town hall", **OPEN},
    "locked pdf": LOCKED,
    "locked odt": LOCKED,
    "locked xls": LOCKED,
    "locked old xls": LOCKED,
    "photo": {},
    "zip": {},
    "text": {},
}


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    folder = tmp_path_factory.mktemp("document")
    jvm.prepare()
    subprocess.run([sys.executable, "-c", WRITE_WORKBOOKS], cwd=folder, check=True)
    members = {
        "pdf": pdf(title="Tides\tof Ísafjörður"),
        "docx": docx(),
        "odt": odt(),
        "rtf": rb"{\rtf1\ansi{\info{\title Notice}{\author Town hall}}Body text\par}",
        "locked pdf": pdf(locked=True),
        "locked odt": odt(locked=True),
        "broken pdf": b"%PDF-1.4\nand no more",
        "photo": photo(),
        "zip": zipped({"a": "b"}),
        "text": b"A PDF begins with %PDF- and a version.",
        **{name: (folder / name).read_bytes() for name in ("xls", "locked xls", "locked old xls")},
    }
    return scanned(folder, members, "document")


@pytest.mark.parametrize("name", EXPECTED)
def test_facts(documents, name):
    assert documents[name]["document"] == {key: [value] for key, value in EXPECTED[name].items()}


def test_a_broken_document_gives_a_warning(documents):
    assert list(documents["broken pdf"]["document"]) == ["warning"]
