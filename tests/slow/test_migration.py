import os
import shutil
import subprocess
import sys

import pytest

from tests.command import archiventory, table
from tests.containers.builders import zip_of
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


@pytest.mark.parametrize("tools", ["record,hash,links", "hash", "droid"])
def test_a_cut_part_or_ledger_of_format_1_is_refused(tmp_path, tools):
    out, settings = tmp_path / "out", tmp_path / "s.toml"
    settings.write_text('tool.hash.algorithms = ["sha1", "md5"]')
    for name in "ab":
        make_zip(tmp_path / "in" / f"{name}.zip", ["x", "y"])
    release_1(tmp_path)("-s", settings, "--tools", tools, "--num-cores", 1, "-o", out, tmp_path / "in")
    members = table(out, "SELECT identifier FROM members ORDER BY 1")
    for name in ("_ledger.jsonl", "part-00000"):
        whole = (out / name).read_bytes().splitlines(keepends=True)
        for lines in (len(whole) // 2, 0):
            (out / name).write_bytes(b"".join(whole[:lines]))
            assert f"{name} is damaged".encode() in archiventory("query", out, "FROM rows", status=1).stderr
        if name == "_ledger.jsonl":
            (out / name).write_bytes(b"".join(whole))
    archiventory("-o", out, "--resume", tmp_path / "in")
    assert table(out, "SELECT identifier FROM members ORDER BY 1") == members


def test_a_secret_in_a_name_of_format_1_goes_once_its_url_is_named(web, tmp_path):
    out = tmp_path / "out"
    places = [web.serve(name, zip_of({"x": name.encode()})) for name in ("b.zip", "1/a.zip", "2/a.zip")]
    urls = [f"{places[0]};jsessionid=SECRET", *(f"{place}?hdnts=SECRET" for place in places[1:])]
    release_1(tmp_path)("--tools", "hash", "-o", out, *urls)
    assert b"in the names of 2 inputs" in archiventory("-q", "-o", out, "--resume", urls[0]).stderr
    assert not archiventory("-q", "-o", out, "--resume", *(url + "2" for url in urls)).stderr
    assert table(out, "SELECT count(*), count(DISTINCT sha1) FROM members") == [(3, 3)]
    assert not any(b"SECRET" in path.read_bytes() for path in out.iterdir())
