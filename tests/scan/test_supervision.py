"""A tool's trouble costs that tool's rows for that member, and a signal ends everything."""

import os
import signal
import subprocess
import time

import pytest

from tests.command import COMMAND, archiventory, heed_interrupts, scan_rows
from tests.scan.helpers import make_settings, make_zip

CAUSES = {
    "raise": "ValueError: no good",
    "hang": "timed out",
    "segfault": "signal 11",
    "exit": "exited with 7",
    "kill": "signal 9",
}


@pytest.mark.parametrize("cores", [1, 2])
def test_a_tool_that_raises_hangs_or_dies_costs_only_its_own_rows(tmp_path, cores):
    names = [name for number, kind in enumerate([*CAUSES, "print"]) for name in (f"a{number}", kind, f"b{number}")]
    settings = make_settings(tmp_path, 'tools = ["length", "trouble", "hash"]\nlimits.tool_seconds = 2')
    rows = scan_rows("-s", settings, "--num-cores", cores, make_zip(tmp_path / "a.zip", names), status=3)
    assert [row[:3] for row in rows] == [
        (f"a.zip/{name}", *finding)
        for name in names
        for finding in [("length", "length"), ("trouble", "error" if name in CAUSES else "fine"), ("hash", "sha1")]
    ]
    for row in rows:
        assert row.property != "error" or CAUSES[row.identifier.removeprefix("a.zip/")] in row.value


def test_a_jvm_out_of_memory_costs_only_the_rows_of_the_tool_that_filled_it(tmp_path):
    source = make_zip(tmp_path / "a.zip", ["before", "glutton", "after"])
    settings = make_settings(tmp_path, 'tools = ["glutton", "tika"]')
    rows = scan_rows("-s", settings, source, status=3, cwd=tmp_path)
    assert [row[:2] for row in rows if row.property == "error"] == [("a.zip/glutton", "glutton")]
    assert [row.value for row in rows if row.tool == "tika"] == ["text/plain"] * 3
    assert sorted(os.listdir(tmp_path)) == ["a.zip", "settings"]


def test_a_tool_that_cannot_load_ends_the_run(tmp_path):
    settings = make_settings(tmp_path, 'tools = ["launcher_only"]')
    run = archiventory("-s", settings, make_zip(tmp_path / "a.zip", ["x"]), status=1)
    assert run.stderr == b"archiventory: tool launcher_only could not be loaded: libexample is not installed\n"


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_every_worker_and_leaves_nothing(tmp_path, number):
    source = make_zip(tmp_path / "a.zip", list(map(str, range(20_000))))
    (scratch := tmp_path / "tmp").mkdir()
    with subprocess.Popen(
        [*COMMAND, "-s", make_settings(tmp_path), "--tools", "process", "--num-cores", "2", source],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(scratch)},
        preexec_fn=heed_interrupts,
        text=True,
    ) as run:
        workers = set()
        while len(workers) < 2:
            workers.add(run.stdout.readline().split()[-1])
        run.send_signal(number)
        _, said = run.communicate(timeout=20)
    if number == signal.SIGKILL:
        time.sleep(0.5)
    else:
        assert (run.returncode, said) == (128 + number, "archiventory: interrupted\n")
    assert not any(map(is_running, workers))
    assert not os.listdir(scratch)
