import os
import shutil
import subprocess
import sys

from tests.command import archiventory, table
from tests.scan.helpers import make_zip, saved_rows
from tests.scan.test_inventory import DOOMED
from tests.slow.released import release_1


def test_killed_at_every_point_a_migration_loses_nothing(tmp_path):
    folder, stored, out = tmp_path / "in", tmp_path / "stored", tmp_path / "out"
    for name in ("same", "changed", "vanished", "too"):
        make_zip(folder / f"{name}.zip", ["x", "y"])
    release_1(tmp_path)("--tools", "hash", "-o", stored, folder)
    make_zip(folder / "changed.zip", ["z"])
    os.unlink(folder / "vanished.zip")
    kept = {row for row in saved_rows(stored) if not row.identifier.startswith("changed")}
    args, outcomes = ["--tools", "hash", "-q", "-o", out, "--resume", folder], []
    for point in range(50):
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(stored, out)
        is_unbroken = subprocess.run([sys.executable, "-c", DOOMED, str(point), *args]).returncode == 0
        assert kept <= set(table(out, "FROM rows"))
        archiventory(*args)
        outcomes.append((saved_rows(out), table(out, "SELECT identifier, sha1 IS NULL, missing FROM files")))
        if is_unbroken:
            break
    assert 8 < point < 49
    assert all(outcome == outcomes[-1] for outcome in outcomes)
    assert [row for row in outcomes[-1][1] if any(row[1:])] == [("vanished.zip", True, True)]
