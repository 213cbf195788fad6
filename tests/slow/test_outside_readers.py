"""The real demystify and Brunnhilde read our exports, and count what we count."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import archiventory as library
from tests.command import archiventory
from tests.views import made

CRAWLS = Path(__file__).parents[3] / "shared" / "corpus" / "crawls"
# Both readers count an input that has an error of its own as a file.
COUNTS = """
    SELECT count(*), count(*) FILTER (coalesce(puids[1], 'fmt/0') = 'fmt/0'), count(*) FILTER (size = 0),
        count(*) FILTER (len(puids) > 1), sum(size), count(DISTINCT "hash.sha1") FILTER (size > 0),
        count(*) FILTER (size IS NULL)
    FROM typed_entries WHERE kind <> 'revisit' AND (kind <> 'input' OR errors IS NOT NULL)"""


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readers")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "-q", "demystify-digipres==2.0.0", "brunnhilde==1.9.6"], check=True)
    # Brunnhilde asks siegfried for its version even when it is given a CSV.
    (folder / "bin/sf").symlink_to(shutil.which("true"))
    return folder / "bin"


@pytest.fixture(scope="module", params=["crawls", "awkward"])
def counted(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param) / "inventory"
    if request.param == "crawls":
        archiventory("scan", "--tools", "droid,record,hash", "-o", folder, *CRAWLS.glob("*.gz"))
    else:
        made.save(folder, made.collection())
    with library.open(folder) as inventory:
        (counts,) = inventory.sql(COUNTS).fetchall()
    assert counts[0] > 10
    return folder, dict(
        zip(("files", "unknown", "empty", "several", "bytes", "distinct", "unread"), counts, strict=True)
    )


def figures(text, labels):
    return {key: int(re.search(rf"{re.escape(label)}\D*(\d+)", text)[1]) for key, label in labels.items()}


def test_demystify(programs, counted, tmp_path):
    folder, counts = counted
    archiventory("export", folder, "--as", "droid-csv", "-o", tmp_path / "droid.csv")
    command = [programs / "demystify", "--txt", "--export", "droid.csv"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    labels = {
        "files": "Total Files:",
        "unknown": "Total Unidentified Files:",
        "empty": "Total Zero-byte Files",
        "several": "Total Multiple Identifications",
        "bytes": "Size of the accession",
    }
    assert figures(result.stdout, labels) == {key: counts[key] for key in labels}


def test_demystify_finds_no_duplicates_without_hashes(programs, tmp_path):
    rows = archiventory("scan", "--tools", "droid", "samples/containerfile.zip").stdout
    archiventory("export", "-", "--as", "droid-csv", "-o", tmp_path / "droid.csv", input=rows)
    command = [programs / "demystify", "--txt", "--export", "droid.csv"]
    text = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert figures(text, {"files": "Total Files:", "copies": "Identical Content"}) == {"files": 2, "copies": 0}


def test_brunnhilde(programs, counted, tmp_path):
    folder, counts = counted
    archiventory("export", folder, "--as", "siegfried-csv", "-o", tmp_path / "sf.csv")
    command = [programs / "brunnhilde.py", "--noclam", "--csv", tmp_path / "sf.csv", folder, tmp_path / "out"]
    subprocess.run(command, check=True, env={**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"})
    labels = {
        "files": "Total files:",
        "unknown": "Unidentified files:",
        "empty": "Empty (zero byte) files:",
        "distinct": "Distinct files:",
    }
    counts = counts | {"empty": counts["empty"] + counts["unread"]}  # As siegfried does, we give those size 0.
    assert figures((tmp_path / "out/report.html").read_text(), labels) == {key: counts[key] for key in labels}
