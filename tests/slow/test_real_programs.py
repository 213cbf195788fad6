"""`tika` and `unixfile` against the programs themselves, on other people's files."""

import subprocess
import zipfile
from pathlib import Path

import pytest

from identifiers.java import jars
from identifiers.java.runtime import find_java
from tests.command import scan_rows

CORPUS = Path(__file__).parents[3] / "shared/corpus"
STOCK_TIKA = """
public class Stock {
    public static void main(String[] paths) {
        var out = System.out;
        System.setOut(System.err);
        var tika = new org.apache.tika.Tika();
        for (String path : paths) {
            try {
                out.println(tika.detect(new java.io.File(path)));
            } catch (java.io.IOException error) {
                out.println("error");
            }
        }
    }
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for name in ("formats", "skeletons", "container-skeletons"):
        with zipfile.ZipFile(CORPUS / f"{name}.zip") as archive:
            for number, entry in enumerate(archive.infolist()):
                if not entry.is_dir():
                    (folder / f"{name}-{number}{Path(entry.filename).suffix}").write_bytes(archive.read(entry))
    return folder


@pytest.fixture(scope="module")
def ours(folder, tmp_path_factory):
    corpus = tmp_path_factory.mktemp("zip") / "all.zip"
    with zipfile.ZipFile(corpus, "w") as archive:
        for path in folder.iterdir():
            archive.write(path, path.name)
    # Tika itself fails on a few of these files.
    rows = scan_rows("--tools", "tika,unixfile", "--depth", 1, corpus, status=3)
    return {
        (row.tool, Path(row.identifier).name): row.value if row.property == "mime" else row.property for row in rows
    }


def assert_same(ours, tool, command, folder):
    names = sorted(path.name for path in folder.iterdir())
    theirs = subprocess.check_output([*command, *names], cwd=folder, text=True).splitlines()
    assert len(names) > 2000
    assert {name: ours[tool, name] for name in names} == dict(zip(names, theirs, strict=True))


def test_unixfile_equals_file(ours, folder):
    assert_same(ours, "unixfile", ["file", "--mime-type", "--brief"], folder)


def test_tika_equals_tika_in_a_plain_jvm(ours, folder, tmp_path):
    (tmp_path / "Stock.java").write_text(STOCK_TIKA)
    java = [find_java().home / "bin/java", "-cp", ":".join(map(str, jars.class_path())), tmp_path / "Stock.java"]
    assert_same(ours, "tika", java, folder)
