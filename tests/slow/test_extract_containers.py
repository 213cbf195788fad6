"""An inventory of every kind of container that lies beside the project goes through `extract` and the views."""

import gzip
import json
import shutil

import pytest

from tests.command import archiventory, table
from tests.harvest.extraction import extract, in_catalogue
from tests.slow.test_extract_shared import SHARED, hash_of

PASSWORD = "pw-heron"


def lay_out(samples, folder):
    for name, case in json.loads((samples / "expected.json").read_text()).items():
        (folder / name).mkdir(parents=True)
        for file in {name, *case.get("volumes", ())}:
            if case.get("gzipped"):
                (folder / name / file.removesuffix(".gz")).write_bytes(gzip.decompress((samples / file).read_bytes()))
            else:
                shutil.copy(samples / file, folder / name)


@pytest.mark.parametrize("samples", ["made", "public"])
def test_what_comes_out_is_what_the_rows_say(tmp_path, samples):
    lay_out(SHARED / "containers" / samples, tmp_path / "in")
    (tmp_path / "passwords").write_text(f"{PASSWORD}\npassword\n")
    written, unlock = tmp_path / "written", ("--password-file", tmp_path / "passwords")
    out = written / "inventory"
    archiventory("--tools", "record,hash,droid", *unlock, "-o", out, tmp_path / "in")

    for number, (rows, by_name) in enumerate((("members", False), ("members", True), ("files", True))):
        folder, named = written / str(number), archiventory("query", out, f"SELECT identifier FROM {rows}").stdout
        extract(out, *unlock, "--to", folder, *(() if by_name else ("--mime", "*")), input=named if by_name else b"")
        got = in_catalogue(
            folder, "SELECT s.identifier, path FROM extracted_sightings s JOIN extracted_files USING (sha256)"
        )
        assert {name: hash_of(folder / path, "sha1") for name, path in got} == dict(
            table(out, f"SELECT identifier, sha1 FROM {rows}")
        )

    for format in ("csv", "parquet", "droid-csv", "siegfried-csv"):
        archiventory("export", out, "--as", format, "-o", written / format)
    archiventory("report", out, "-o", written / "report.html")
    archiventory("load", out, f"sqlite:///{written}/loaded.db")
    assert [path for path in written.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()] == []
