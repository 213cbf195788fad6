import errno
import json
import os
import re
import zlib

import pytest

from archiventory import sidecar
from archiventory.errors import UsageError
from archiventory.scanning.plan import Plan
from archiventory.settings import Settings
from tests.command import archiventory
from tests.tools.samples import photo

PLUGINS = """
import os, pathlib
from identifiers import MissingRequirement, Tool

class Meddler(Tool):
    def examine(self, payload):
        if payload.name == "crash":
            os._exit(7)
        if payload.name == "growing":
            pathlib.Path("growing").write_text("longer than before")
        if payload.name == "raced":
            pathlib.Path("raced.json").write_text("theirs")
        return [("2nd opinion", "a"), ("2nd opinion", "b")]

class Absent(Tool):
    def prepare(self):
        raise MissingRequirement("install it")

class Unloadable(Tool):
    def load(self):
        raise RuntimeError("no luck")
"""


def written(folder, name):
    return json.loads((folder / f"{name}.json").read_text())


def outcomes(finished):
    return dict(line.split(" ", 1)[1].split(": ", 1) for line in finished.stderr.decode().splitlines())


def with_plugins(folder, tools, *names):
    (folder / "site_tools.py").write_text(PLUGINS)
    table = "".join(f'{name.lower()} = "site_tools:{name}"\n' for name in ("Meddler", "Absent", "Unloadable"))
    (folder / "s.toml").write_text(f"[plugins]\n{table}")
    return outcomes(archiventory("sidecar", "-s", "s.toml", "--tools", tools, *names, status=3, cwd=folder))


def test_a_sidecar_has_what_declad_and_metacat_need(tmp_path):
    data = photo()
    (tmp_path / "run [1].jpg").write_bytes(data)
    (tmp_path / "s.toml").write_text(
        '[sidecar]\nnamespace = "old"\n[sidecar.constants]\ncore.runs = [9]\n"fn.tier" = "raw"\nfn.since = 2024-05-06'
    )
    constants = ["--set", "core.runs=[1]", "--set", "fn.owner = site=a", "--set", "fn.good=true"]
    archiventory(
        "sidecar", "run [1].jpg", "--add", "exif", "-s", "s.toml", "--namespace", "dune", *constants, cwd=tmp_path
    )

    found = written(tmp_path, "run [1].jpg")
    metadata = found.pop("metadata")
    adler32 = f"{zlib.adler32(data):08x}"
    assert found == {"name": "run [1].jpg", "namespace": "dune", "size": len(data), "checksums": {"adler32": adler32}}
    expected = {
        "core.runs": [1],
        "fn.tier": "raw",
        "fn.since": "2024-05-06",
        "fn.owner": "site=a",
        "fn.good": True,
        "tika.mime": "image/jpeg",
        "exif.exif_subifd.date_time_original": "2021:06:05 14:30:09",
        "exif.gps.latitude": "51.5",
    }
    assert {key: metadata[key] for key in expected} == expected
    assert all(re.fullmatch(r"[a-z]\w*(\.[a-z]\w*)+", key) for key in metadata)
    assert (tmp_path / "run [1].jpg.json").stat().st_mode == (tmp_path / "s.toml").stat().st_mode
    assert len(list(tmp_path.iterdir())) == 3


def test_each_file_has_its_own_fate(tmp_path):
    for name in ("crash", "growing", "raced", "done", "done.json", "good"):
        (tmp_path / name).write_text("abc")
    os.mkfifo(tmp_path / "pipe")
    names = ["crash", "gone", "pipe", "growing", "raced", "done", "done.json", "good"]
    assert with_plugins(tmp_path, "meddler,record", *names) == {
        "crash": "written, adler32 024d0127; meddler failed: crashed: its process exited with 7",
        "gone": "failed: No such file or directory",
        "pipe": "failed: not a regular file",
        "growing": "skipped: it changed while it was read",
        "raced": "skipped: it has a sidecar",
        "done": "skipped: it has a sidecar",
        "done.json": "skipped: it is a sidecar",
        "good": "written, adler32 024d0127",
    }
    assert written(tmp_path, "good")["metadata"] == {"meddler.x2nd_opinion": ["a", "b"], "record.size": "3"}
    assert written(tmp_path, "crash")["checksums"] == {"adler32": "024d0127"}
    assert [(tmp_path / name).read_text() for name in ("raced.json", "done.json")] == ["theirs", "abc"]
    assert not (tmp_path / "growing.json").exists()
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(("tool", "cause"), [("absent", "install it"), ("unloadable", "no luck")])
def test_a_tool_that_cannot_start_costs_no_checksum(tmp_path, tool, cause):
    (tmp_path / "a").write_text("abc")
    assert cause in with_plugins(tmp_path, tool, "a")["a"]
    found = written(tmp_path, "a")
    assert (found["size"], found["checksums"]["adler32"]) == (3, "024d0127")
    assert cause in found["metadata"][f"{tool}.error"]


def test_a_file_system_without_hard_links(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    (tmp_path / "a").write_text("abc")
    (outcome,) = sidecar.write_sidecars([str(tmp_path / "a")], Plan.of(Settings(tools=("record",))), "", {})
    assert not outcome.is_trouble
    assert written(tmp_path, "a")["size"] == 3
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("assignment", "message"),
    [("core.runs", "KEY=VALUE"), ("runs=[1]", "joined by dots"), ("core.runs=[1", "truncated"), ("a.b=[c]", "quotes")],
)
def test_a_bad_constant_is_refused(assignment, message):
    with pytest.raises(UsageError, match=message):
        sidecar.site_constants({}, [assignment])
