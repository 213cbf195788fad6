import gzip
import json
import os
import resource
import shutil
import subprocess
import sys

import pytest

from archiventory.errors import ArchiventoryError
from archiventory.inventory.ledger import read_ledger
from archiventory.inventory.manifest import read_formats, read_manifest
from archiventory.inventory.parts import read_part
from tests.command import archiventory, scan_rows
from tests.scan.helpers import SAMPLES, as_printed, identifiers, make_zip, saved_rows

QUICK = ("--tools", "hash")

# Commits after every input, and is killed just before its Nth change to the folder.
DOOMED = """
import itertools, os, signal, sys
from archiventory.cli.main import main
from archiventory.inventory import writer
writer.COMMIT_SECONDS = (0, 0)
changes = itertools.count()
def watch(event, args):
    if event in ("os.rename", "os.remove") and "/out/" in str(args[0]) and next(changes) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
sys.exit(main(sys.argv[2:]))
"""


def states(folder):
    return {entry.name: entry.state for entry in read_ledger(str(folder))}


def test_an_inventory_accounts_for_every_input(tmp_path):
    shutil.copytree(SAMPLES, tmp_path / "in")
    (tmp_path / "in" / "cut.warc.gz").write_bytes((SAMPLES / "crawl-2015.warc.gz").read_bytes()[:3000])
    out = tmp_path / "out"
    archiventory("-o", out, "--gzip", tmp_path / "in", tmp_path / "absent.zip", status=3)
    manifest = read_manifest(str(out))
    assert (manifest.format_version, manifest.collection) == (2, "out")
    assert list(manifest.tools) == ["droid", "tika", "unixfile", "record", "hash"]
    assert "archiventory" in manifest.tools["droid"]["engine"]
    assert read_formats(str(out))["fmt/11"].name == "Portable Network Graphics"
    whole = dict.fromkeys(os.listdir(SAMPLES), "complete")
    assert states(out) == {**whole, "cut.warc.gz": "damaged", "absent.zip": "retry"}
    assert ("containerfile.zip/picture.png", "droid", "puid", "fmt/11") in as_printed(saved_rows(out))
    assert all(name.startswith("_") or name.endswith(".gz") for name in os.listdir(out))
    assert (out / "_SUCCESS").exists()


def test_an_earlier_inventory_is_never_overwritten_or_mixed(tmp_path):
    source, out = make_zip(tmp_path / "a.zip", ["x"]), tmp_path / "out"
    archiventory(*QUICK, "-o", out, source)
    before = {path: path.read_bytes() for path in out.iterdir()}
    assert b"--resume" in archiventory(*QUICK, "-o", out, source, status=2).stderr
    assert b"the stack" in archiventory("--tools", "record", "-o", out, "--resume", source, status=2).stderr
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_a_newer_format_is_refused(tmp_path):
    source, out = make_zip(tmp_path / "a.zip", ["x"]), tmp_path / "out"
    archiventory(*QUICK, "-o", out, source)
    (out / "_manifest.json").write_text(json.dumps({"format_version": 3}))
    assert b"upgrade" in archiventory(*QUICK, "-o", out, "--resume", source, status=1).stderr


def test_resume_follows_a_growing_archive(tmp_path):
    folder, out = tmp_path / "in", tmp_path / "out"
    for name in ("same", "changed", "vanished"):
        make_zip(folder / f"{name}.zip", ["old"])
    crawl = (SAMPLES / "crawl-2015.warc.gz").read_bytes()
    (folder / "c.warc.gz.open").write_bytes(crawl[:3000])
    archiventory(*QUICK, "-o", out, folder, status=3)
    kept = [row for row in as_printed(saved_rows(out)) if row.identifier.startswith("vanished")]

    make_zip(folder / "changed.zip", ["new", "newer"])
    make_zip(folder / "added.zip", ["new"])
    (folder / "vanished.zip").unlink()
    (folder / "c.warc.gz.open").rename(folder / "c.warc.gz").write_bytes(crawl)
    assert b"unchanged: 1 input" in archiventory(*QUICK, "-o", out, "--resume", folder).stderr
    assert as_printed(saved_rows(out)) == sorted(scan_rows(*QUICK, folder) + kept)
    assert [entry.name for entry in read_ledger(str(out)) if entry.missing] == ["vanished.zip"]


def test_a_saved_name_never_changes_and_what_was_out_of_reach_is_tried_again(tmp_path):
    first, second, out = make_zip(tmp_path / "1" / "a.zip", ["x"]), tmp_path / "2" / "b.zip", tmp_path / "out"
    archiventory(*QUICK, "-o", out, first, second, status=3)
    namesake = make_zip(tmp_path / "3" / "a.zip", ["x"])
    archiventory(*QUICK, "-o", out, "--resume", first, make_zip(second, ["x"]), namesake)
    assert identifiers(as_printed(saved_rows(out))) == [f"{namesake}/x", "a.zip/x", "b.zip/x"]


def test_a_raised_limit_reads_again_what_had_errors(tmp_path):
    folder, out, settings = tmp_path / "in", tmp_path / "out", tmp_path / "s.toml"
    make_zip(folder / "a.zip", ["x"])
    make_zip(folder / "b.zip", ["too long"])
    settings.write_text("limits.member_bytes = 4")
    archiventory(*QUICK, "-s", settings, "-o", out, folder, status=3)
    assert b"unchanged: 2 inputs" in archiventory("-o", out, "--resume", folder, status=3).stderr
    settings.write_text("limits.member_bytes = 400")
    assert b"unchanged: 1 input" in archiventory("-s", settings, "-o", out, "--resume", folder).stderr
    assert [row.property for row in as_printed(saved_rows(out))] == ["sha1", "sha1"]
    assert read_manifest(str(out)).settings["limits"]["member_bytes"] > 4


def test_a_cut_part_is_named(tmp_path):
    (tmp_path / "part-00000.gz").write_bytes(gzip.compress(b"rows\n")[:-9])
    with pytest.raises(ArchiventoryError, match=r"part-00000\.gz is damaged"):
        list(read_part(str(tmp_path), "part-00000.gz"))


@pytest.mark.parametrize("is_update", [False, True])
def test_killed_at_every_point_and_resumed_it_has_the_rows_of_an_unbroken_run(tmp_path, is_update):
    folder, earlier, out = tmp_path / "in", tmp_path / "earlier", tmp_path / "out"
    for name in "ab":
        make_zip(folder / f"{name}.zip", ["x", "y"])
    if is_update:
        archiventory(*QUICK, "-o", earlier, folder)
        make_zip(folder / "b.zip", ["changed"])
    archiventory(*QUICK, "-o", tmp_path / "unbroken", folder)
    expected = saved_rows(tmp_path / "unbroken")
    args = [*QUICK, "-q", "-o", out, "--resume", folder]
    for point in range(50):
        shutil.rmtree(out, ignore_errors=True)
        if is_update:
            shutil.copytree(earlier, out)
        if subprocess.run([sys.executable, "-c", DOOMED, str(point), *args]).returncode == 0:
            break
        assert point == 0 or not (out / "_SUCCESS").exists()
        archiventory(*args)
        assert saved_rows(out) == expected
        # Hive reads every file whose name does not start with _.
        visible = {name for name in os.listdir(out) if not name.startswith("_")}
        assert visible == {entry.part for entry in read_ledger(str(out))}
    assert 4 < point < 49


def test_a_disk_that_takes_no_more_is_a_failure_that_resume_mends(tmp_path):
    source, out = make_zip(tmp_path / "a.zip", [f"{number:0200}" for number in range(5000)]), tmp_path / "out"

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    run = archiventory(*QUICK, "-o", out, source, status=1, preexec_fn=limit)
    assert b"cannot write" in run.stderr
    assert b"Traceback" not in run.stderr
    assert not (out / "_SUCCESS").exists()
    archiventory(*QUICK, "-o", out, "--resume", source)
    assert len(as_printed(saved_rows(out))) == 5000
