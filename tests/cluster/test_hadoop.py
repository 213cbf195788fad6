"""The job on real YARN and HDFS. A job takes many seconds, so each one checks several things."""

import getpass
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest

from archiventory.inventory.ledger import read_ledger
from identifiers.downloads import cache_dir
from tests.cluster.collection import make_collection
from tests.cluster.services.daemons import page
from tests.command import COMMAND, archiventory, heed_interrupts, scan_rows
from tests.scan.helpers import ROOT, SAMPLES, make_settings, make_zip, saved_rows
from tests.scan.stranger import build_wheel, pak_of
from tests.slow.torch_python import torch_python
from tests.tools.samples import pdf, photo, stop_sign

HADOOP = ("-r", "hadoop", "--no-conf")
# The nodes are this machine, so they can stand for nodes that have archiventory installed.
INSTALLED = ("--python-bin", sys.executable, "--cmdenv", f"ARCHIVENTORY_CACHE={cache_dir()}")


def download(hadoop, folder, tmp_path):
    return hadoop.client.download(folder, str(tmp_path / "downloaded"), overwrite=True)


def undated(rows):
    """A copy in HDFS has a date of its own."""
    inputs = {row.identifier for row in rows} - {row.identifier for row in rows if row.property == "parent"}
    return [row._replace(value="") if row.property == "date" and row.identifier in inputs else row for row in rows]


def test_a_packed_job_saves_the_rows_of_a_local_one(hadoop, packed, tmp_path):
    folder = make_collection(tmp_path / "in")
    archiventory("-o", tmp_path / "local", folder, status=3)
    out, source = f"{hadoop.new_folder()}/inventory", f"hdfs://{hadoop.upload(folder)}"
    args = (*HADOOP, "--env", packed, "--gzip", "-o", out, source)
    said = archiventory(
        *args, "--mapper-mb", 1, "-v", "-D", "mapreduce.job.reduces=2", env=hadoop.env, status=3
    ).stderr.decode()

    saved = download(hadoop, out, tmp_path)
    assert undated(saved_rows(saved)) == undated(saved_rows(tmp_path / "local"))
    assert sorted(os.listdir(saved)) == [
        "_SUCCESS",
        "_formats.json",
        "_ledger.jsonl",
        "_manifest.json",
        "_signatures.zip",
        "part-00000.gz",
    ]
    ledger = read_ledger(saved)
    assert {entry.name: entry.state for entry in ledger} == {
        entry.name: entry.state for entry in read_ledger(str(tmp_path / "local"))
    }
    counters = dict(re.findall(r"^\t\t(.+)=(\d+)$", said, re.MULTILINE))
    assert int(counters["Launched map tasks"]) > 1
    assert int(counters["members"]) == sum(entry.members for entry in ledger)
    assert int(counters["errors"]) == sum(entry.errors for entry in ledger) > 0
    count = archiventory("query", f"hdfs://{out}", "SELECT count(*) FROM rows", env=hadoop.env).stdout.split()[-1]
    assert int(count) == len(saved_rows(saved))
    assert b"--resume" in archiventory(*args, env=hadoop.env, status=2).stderr


def test_a_mapper_killed_half_way_is_run_again(hadoop, packed, s3, tmp_path):
    """With lists in HDFS, an input in S3, a configuration file, the user's own tool, and Fido."""
    make_zip(tmp_path / "in" / "many.zip", [f"member {number}" for number in range(300)])
    shutil.copytree(SAMPLES, tmp_path / "bucket", ignore=shutil.ignore_patterns("crawl-*"))
    lists = hadoop.new_folder()
    hadoop.client.write(f"{lists}/a", f"{hadoop.upload(tmp_path / 'in')}/many.zip\n")
    hadoop.client.write(f"{lists}/b", f"{s3.upload(tmp_path / 'bucket')}/deposit.zip\n")
    settings = make_settings(tmp_path, f'tool.killer = {{name = "member 200", marker = "{tmp_path}/killed"}}')
    stack = ("--tools", "tika,fido,unixfile")
    args = ("-r", "hadoop", "-c", ROOT / "mrjob.conf", "--env", packed, "-s", settings, "-d", lists)
    rows = scan_rows(*args, *stack, "--add", "killer", env=hadoop.env | s3.variables)
    assert (tmp_path / "killed").exists()
    assert sorted(rows) == sorted(scan_rows(*stack, tmp_path / "in", SAMPLES / "deposit.zip"))


def test_a_killed_launcher_is_resumed_after_its_last_wave(hadoop, tmp_path):
    # The rows of the second are enough to become a part by being renamed.
    make_zip(tmp_path / "in" / "a.zip", ["x"])
    make_zip(tmp_path / "in" / "b.zip", [f"{number:02000}" for number in range(9000)])
    out, source = f"{hadoop.new_folder()}/inventory", f"hdfs://{hadoop.upload(tmp_path / 'in')}/*.zip"
    args = [*HADOOP, *INSTALLED, "--tools", "hash", "--mapper-mb", "0", "--wave", "1", "-o", out, source]
    with subprocess.Popen([*COMMAND, *args], env=hadoop.env, stderr=subprocess.PIPE) as launcher:
        assert any(line.startswith(b"Wave 2 of 2") for line in launcher.stderr)
        time.sleep(2)  # So that its job runs on, beside that of the next launcher.
        launcher.kill()
    assert "_SUCCESS" not in hadoop.client.list(out)
    assert b"unchanged: 1 input" in archiventory(*args, "--resume", env=hadoop.env).stderr
    archiventory("--tools", "hash", "-o", tmp_path / "local", tmp_path / "in")
    saved = download(hadoop, out, tmp_path)
    assert saved_rows(saved) == saved_rows(tmp_path / "local")
    archiventory("describe", saved)  # which checks the sizes and checksums of the parts


def test_an_interrupt_ends_the_job_too(hadoop, tmp_path):
    def states():
        apps = json.loads(page(f"{hadoop.resource_manager}/ws/v1/cluster/apps").removeprefix("200"))["apps"].get(
            "app", []
        )
        return [(app["state"], app["finalStatus"]) for app in apps if app["name"] == tmp_path.name]

    stack = ("-s", make_settings(tmp_path), "--tools", "trouble", make_zip(tmp_path / "a.zip", ["hang"]))
    command = [*COMMAND, *HADOOP, *INSTALLED, "-D", f"mapreduce.job.name={tmp_path.name}", *stack]
    with subprocess.Popen(
        command, env=hadoop.env, stderr=subprocess.PIPE, process_group=0, preexec_fn=heed_interrupts
    ) as launcher:
        while launcher.poll() is None and states() != [("RUNNING", "UNDEFINED")]:
            time.sleep(0.2)
        work_folders = hadoop.client.list(f"/user/{getpass.getuser()}/tmp/mrjob", status=True)
        os.killpg(launcher.pid, signal.SIGINT)
        assert launcher.stderr.read().endswith(b"archiventory: interrupted\n")
    assert [final for _, final in states()] == ["KILLED"]
    assert {status["permission"] for _, status in work_folders} == {"700"}


@pytest.mark.timeout(600)
def test_the_optional_tools_run_on_local_files(hadoop, tmp_path):
    python, tools = torch_python(), ["exif", "document", "thumbnail", "labels", "links"]
    members = {"sign": stop_sign(), "photo": photo(), "pdf": pdf(), "page.html": b'<img src="photo">'}
    args = ("--tools", ",".join(tools), make_zip(tmp_path / "a.zip", members))
    on_yarn = (*HADOOP, *INSTALLED, "--python-bin", python, "-D", "mapreduce.map.memory.mb=4096")
    rows = scan_rows(*on_yarn, *args, env=hadoop.env, python=python)
    assert {row.tool for row in rows} == set(tools)
    assert ("a.zip/sign", "labels", "label", "stop sign") in rows
    assert rows == scan_rows(*args, python=python)


def test_a_failed_job_shows_the_cause(hadoop, tmp_path):
    stack = ("-s", make_settings(tmp_path), "--tools", "launcher_only", SAMPLES / "deposit.zip")
    run = archiventory(*HADOOP, *INSTALLED, "-D", "mapreduce.map.maxattempts=1", *stack, env=hadoop.env, status=1)
    assert b"libexample is not installed" in run.stderr
    assert b"Traceback" not in run.stderr


def test_before_a_big_job_a_trial_finds_what_a_node_lacks(hadoop, tmp_path):
    for number in range(12):
        make_zip(tmp_path / f"{number}.zip", ["x"])
    bare_python = os.path.realpath(sys.executable) + " -S"
    args = (*HADOOP, "--python-bin", bare_python, "--tools", "hash", "--mapper-mb", 0, tmp_path)
    said = archiventory(*args, env=hadoop.env, status=1).stderr
    assert b"No module named" in said
    assert b"Wave" not in said


def test_a_strangers_container_is_packed_from_its_wheel_and_opened(hadoop, tmp_path):
    pip = (sys.executable, "-m", "pip", "install", "-q", "--target", tmp_path / "site", build_wheel(tmp_path))
    subprocess.run(pip, check=True)
    env = hadoop.env | {"PYTHONPATH": str(tmp_path / "site")}
    archiventory("pack", tmp_path / "env.tgz", env=env)
    folder = make_zip(tmp_path / "in" / "a.zip", {"game.pak": pak_of({"inner": b"!"})}).parent
    args = ("--tools", "record,hash", folder, "-o")
    archiventory(*args, tmp_path / "local", env=env)
    archiventory(*HADOOP, "--env", tmp_path / "env.tgz", *args, f"file://{tmp_path}/yarn", env=env)
    assert saved_rows(tmp_path / "yarn") == saved_rows(tmp_path / "local")
    assert ("a.zip/game.pak/inner", "record", "size", "1") in saved_rows(tmp_path / "yarn")
