"""The packed environment opens what needs libarchive, with the copy that it carries."""

import subprocess

from tests.containers.packs import COMPRESSORS, cab_of, lha_of, xar_of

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
