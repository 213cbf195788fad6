"""Our engine against real DROID, on changed copies of real files and on an older release."""

import random
import zipfile
from pathlib import Path

import fido
import pytest

from benchmarks.engine import differences
from identifiers.pronom.releases import in_use
from tests.pronom.conftest import start_droid
from tests.pronom.test_answers import PDFA

SHARED = Path(__file__).parents[3] / "shared"


def changed(data, rng):
    at = rng.randrange(len(data))
    padding = bytes(rng.choice([1, 4, 5, 1024, 70_000]))
    return rng.choice([data, data[: at + 1], padding + data, data + padding, data[:at] + b"\1" + data[at + 1 :]])


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("changed"), random.Random(1)
    for corpus in ("formats", "skeletons", "container-skeletons"):
        with zipfile.ZipFile(SHARED / f"corpus/{corpus}.zip") as archive:
            # Damaged MP3 costs DROID seconds a file.
            entries = [entry for entry in archive.infolist() if entry.file_size and "fmt-134-" not in entry.filename]
            for number, entry in enumerate(rng.sample(entries, 250)):
                suffix = Path(entry.filename).suffix.encode("ascii", "ignore").decode()
                (folder / f"{corpus}-{number}{suffix}").write_bytes(changed(archive.read(entry), rng))
    return folder


@pytest.mark.parametrize(
    ("signatures", "scan_bytes"), [(fido.CONFIG_DIR, 65536), ("", -1), (str(SHARED / "pronom"), 1000)]
)
def test_the_answers_are_droids(files, signatures, scan_bytes):
    assert differences(files, in_use(signatures), scan_bytes) == {}


def test_a_signature_beyond_4_gib_is_found(tmp_path):
    with (tmp_path / "sparse").open("w+b") as file:
        file.write(b"%PDF-1.4\n")
        file.seek((4 << 30) + 12345)
        file.write(PDFA + b"%%EOF\n")
        file.flush()
        assert start_droid()(file)["puid"] == ["fmt/354"]
