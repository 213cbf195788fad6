"""The packed environment, away from everything that it was made from."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from archiventory.rows import parse
from tests.command import archiventory, scan_rows

SAMPLES = Path(__file__).parents[2] / "samples"
GLIBC = {"libc", "libm", "libdl", "libpthread", "librt", "libutil", "libresolv"}
USE_EVERYTHING = """
import json, os, ssl, subprocess, sys
import archiventory.job, archiventory.storage.hdfs, archiventory.storage.s3, boto3
from archiventory.scanning.plan import Plan
from archiventory.settings import Settings

plan = Plan.of(Settings(), ["fido", "siegfried", "thumbnail", "links"])
versions = plan.prepare()
for name in plan.tools:
    plan.create_tool(name).load()
boto3.client("s3", endpoint_url="http://127.0.0.1", aws_access_key_id="dummy", aws_secret_access_key="dummy")
used = {line.split(maxsplit=5)[-1].strip() for line in open("/proc/self/maps") if ".so" in line or ".mgc" in line}
used |= {vars(module).get("__file__") for module in list(sys.modules.values()) if hasattr(module, "__dict__")}
inherited = subprocess.check_output(["/bin/sh", "-c", "echo $LD_LIBRARY_PATH"], text=True).strip()
print(json.dumps({"used": [path for path in used if path and path.startswith("/")], "inherited": inherited}))
"""


@pytest.fixture(scope="module")
def root(packed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("node") / "unpacked é here"
    folder.mkdir()
    subprocess.run(["tar", "-xzf", packed, "-C", folder], check=True)
    return folder


def on_node(root, *args):
    """Through a link, as YARN gives it, and with no variable set."""
    if not (link := root.with_name("env")).exists():
        link.symlink_to(root)
    done = subprocess.run(["env/bin/python", *args], cwd=root.parent, env={}, capture_output=True, timeout=240)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def snapshot(root):
    """Without the JVM's class-data archive, which is kept only where it can be."""
    return {path: path.stat().st_mtime_ns for path in root.rglob("*") if path.is_file() and path.parent.name != "jvm"}


def test_it_gives_the_same_rows_and_needs_to_write_nothing(root):
    scan = [SAMPLES, "--add", "fido,siegfried,exif,document,thumbnail,links,record,hash", "--num-cores", "1"]
    before = snapshot(root)
    assert sorted(parse(on_node(root, "-m", "archiventory", *scan))) == sorted(scan_rows(*scan))
    assert snapshot(root) == before


def test_it_takes_only_the_c_library_from_the_node(root):
    found = json.loads(on_node(root, "-c", USE_EVERYTHING))
    own = {os.path.basename(path) for path in found["used"] if path.startswith(str(root))}
    others = {os.path.basename(path).partition(".")[0] for path in found["used"] if not path.startswith(str(root))}
    assert {"libjvm.so", "libmagic.so.1"} <= own
    assert {name for name in others if not name.startswith(("ld-", "libnss_"))} <= GLIBC
    assert found["inherited"] == ""


def test_refusals(tmp_path):
    assert b"must end in .tar.gz" in archiventory("pack", tmp_path / "env.zip", status=2).stderr
    lacking = archiventory("pack", tmp_path / "env.tgz", "--with", "no-such-package", status=1)
    assert b"no-such-package: it is not installed" in lacking.stderr
    assert not list(tmp_path.iterdir())
