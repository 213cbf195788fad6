"""Extracts everything from the folders of real and awkward containers that lie beside the project."""

import hashlib
import json
import os
from collections import defaultdict
from pathlib import Path

import pytest

from tests.command import archiventory
from tests.harvest.extraction import in_catalogue

SHARED = Path(__file__).parents[3] / "shared"


def hash_of(path, algorithm):
    with open(path, "rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def snapshot(folder):
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in folder.rglob("*")}


@pytest.mark.parametrize("name", ["corpus/crawls", "cases"])
def test_every_expected_member_comes_out_and_nothing_else_is_touched(tmp_path, name):
    inputs = SHARED / name
    cases = json.loads((inputs / "expected.json").read_text())
    # Deep enough that a name such as ../../x would still land where it is looked for.
    parent, scratch = tmp_path / "a" / "b" / "c" / "d", tmp_path / "scratch"
    parent.mkdir(parents=True)
    scratch.mkdir()
    (settings := tmp_path / "s.toml").write_text('keep_shut = ["gzip"]')  # What is in a download is not listed.
    folder, around, inputs_before = parent / "out", set(tmp_path.rglob("*")), snapshot(inputs)

    status = 3 if any(case["trouble"] == "error" for case in cases.values()) else 0
    environment = {**os.environ, "TMPDIR": str(scratch)}
    args = ("extract", "-s", settings, *(inputs / case for case in cases), "--to", "out")
    archiventory(*args, status=status, cwd=parent, env=environment)

    files = {path.name: path for path in folder.iterdir() if path.name != "catalogue.sqlite"}
    assert set(tmp_path.rglob("*")) == {*around, folder, folder / "catalogue.sqlite", *files.values()}
    assert snapshot(inputs) == inputs_before
    assert [name for name, path in files.items() if path.stem != hash_of(path, "sha256")] == []

    if name == "corpus/crawls":
        assert {path.suffix for path in files.values()} >= {".css", ".js", ".html", ".jpg", ".pdf", ".docx", ".odt"}

    described = {name: (hash_of(path, "sha1"), path.stat().st_size) for name, path in files.items()}
    found = defaultdict(list)
    query = "SELECT input, path FROM extracted_sightings JOIN extracted_files USING (sha256)"
    for container, path in in_catalogue(folder, query):
        found[Path(container).name].append(described[path])
    for case, expected in cases.items():
        members = [(member["sha1"], member["size"]) for member in expected["members"]]
        assert sorted(found[case]) == sorted(members) if expected["exact"] else set(members) <= set(found[case]), case
    for path in files.values():
        path.unlink()  # Some are huge, and pytest keeps its folders.
