"""The packed environment opens what needs libarchive, with the copy that it carries."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.containers.packs import COMPRESSORS, cab_of, lha_of, xar_of

SHARED = Path(__file__).parents[3] / "shared"
LOADED = """
from archiventory.containers.formats.libarchive.library import library
library()
print(*{line.split(maxsplit=5)[-1] for line in open("/proc/self/maps") if ".so" in line}, sep="", end="")
"""


def test_it_brings_libarchive(packed, tmp_path):
    def on_node(*args):
        return subprocess.check_output([tmp_path / "bin/python", *args], cwd=tmp_path, env={}, text=True, timeout=240)

    subprocess.run(["tar", "-xzf", packed, "-C", tmp_path], check=True)
    loaded = on_node("-c", LOADED).splitlines()
    assert str(tmp_path / "lib/libarchive.so.13") in loaded
    assert not [path for path in loaded if "libxml2" in path and not path.startswith(str(tmp_path))]

    inputs = {"a.cab": cab_of, "a.lzh": lha_of, "a.xar": xar_of}
    for name, build in inputs.items():
        (tmp_path / name).write_bytes(build({"été": b"x"}))
    compressed = {f"b{suffix}": compress(b"x") for suffix, compress in COMPRESSORS.values()}
    for name, data in compressed.items():
        (tmp_path / name).write_bytes(data)
    rows = on_node("-m", "archiventory", "--tools", "hash", "--num-cores", "1", *inputs, *compressed)
    wanted = {f"{name}/été" for name in inputs} | {f"{name}/b" for name in compressed}
    assert wanted <= {row.partition("\t")[0] for row in rows.splitlines()}


@pytest.mark.parametrize("samples", ["made", "public"])
def test_it_opens_every_kind_of_container(packed, tmp_path, samples):
    subprocess.run(["tar", "-xzf", packed, "-C", tmp_path], check=True)
    check = [sys.executable, SHARED / "check_containers.py", SHARED / "containers" / samples, tmp_path / "bin/python"]
    subprocess.run(check, cwd=tmp_path, env={}, check=True)
