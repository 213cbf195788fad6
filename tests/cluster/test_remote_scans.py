"""The command line, with its inputs and its output in HDFS and S3."""

import gzip
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cluster.services.s3 import ACCESS_KEY, SECRET_KEY
from tests.command import COMMAND, archiventory, scan_rows
from tests.scan.helpers import as_printed, make_settings, make_zip

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collection")
    shutil.copytree(SAMPLES, folder / "año 2015 [copy]")
    warc, deposit = (SAMPLES / "crawl-2015.warc.gz").read_bytes(), (SAMPLES / "deposit.zip").read_bytes()
    (folder / "cut.warc.gz").write_bytes(warc[:-900])
    (folder / "holed.warc.gz").write_bytes(warc[:3000] + bytes(200) + warc[3200:])
    (folder / "no directory.zip").write_bytes(deposit[:-60])
    (folder / "empty.warc.gz").touch()
    (folder / "#LATEST").write_text("no container\n")
    return folder


@pytest.fixture(scope="module")
def local_rows(collection):
    rows = scan_rows(collection, "--add", "record,hash", status=3)
    assert len({row.identifier for row in rows if row.property == "error"}) >= 3
    return sorted(rows)


class InHdfs:
    def __init__(self, server, collection):
        self.env, self._client = server.env, server.client
        self.folder = f"hdfs://{server.upload(collection)}"

    def write(self, uri, data):
        self._client.write(uri.removeprefix("hdfs://"), data, overwrite=True)


class InS3:
    def __init__(self, server, collection):
        self.env, self.write, self.folder = server.env, server.write, server.upload(collection)


@pytest.fixture(params=["hdfs", "s3"])
def remote(request, collection):
    return {"hdfs": InHdfs, "s3": InS3}[request.param](request.getfixturevalue(request.param), collection)


def saved_rows(remote, folder):
    printed = archiventory("export", folder, "--as", "jsonl", env=remote.env).stdout
    return sorted(tuple(json.loads(line).values()) for line in printed.splitlines())


def test_a_saved_and_resumed_scan_equals_the_local_one(remote, local_rows):
    output = f"{remote.folder}-inventory"
    cut = f"{remote.folder}/cut.warc.gz"
    remote.write(cut, (SAMPLES / "crawl-2021.warc.gz").read_bytes())
    first = archiventory(remote.folder, "-o", output, "--gzip", env=remote.env, status=3)
    archiventory(remote.folder, "-o", output, env=remote.env, status=2)

    remote.write(cut, (SAMPLES / "crawl-2015.warc.gz").read_bytes()[:-900])
    second = archiventory(remote.folder, "-o", output, "--resume", env=remote.env, status=3)
    assert as_printed(saved_rows(remote, output)) == local_rows
    assert b"Scanned 1 container" in second.stderr
    assert not any(secret.encode() in first.stderr + second.stderr for secret in (ACCESS_KEY, SECRET_KEY))


def test_a_gzipped_list_with_a_base_uri_and_a_glob(remote, collection):
    names = ["año 2015 [copy]/deposit.zip", "gone[1].zip"]
    remote.write(f"{remote.folder}.paths.gz", gzip.compress("\n".join(names).encode()))
    inputs = ["--list", f"{remote.folder}.paths.gz", "--base-uri", remote.folder, f"{remote.folder}/*/*.warc.gz"]
    rows = scan_rows(*inputs, "--tools", "hash", env=remote.env, status=3)
    local = scan_rows(collection / names[0], *collection.glob("*/*.warc.gz"), "--tools", "hash")
    assert [row.property for row in rows if row.identifier == "gone[1].zip"] == ["error"]
    assert sorted(row for row in rows if row.identifier != "gone[1].zip") == sorted(local)


def test_a_second_scan_is_refused_and_a_killed_one_blocks_none(remote, tmp_path):
    output, source = f"{remote.folder}-locked", make_zip(tmp_path / "a.zip", ["hang"])
    args = ("-s", make_settings(tmp_path), "--tools", "trouble", "--resume", "-o", output)
    with subprocess.Popen([*COMMAND, *args, source], env=remote.env) as first:
        while (
            first.poll() is None
            and subprocess.run([*COMMAND, "describe", output], env=remote.env, capture_output=True).returncode
        ):
            pass
        other = make_zip(tmp_path / "b.zip", ["fine"])
        try:
            assert b"another scan is writing" in archiventory(*args, other, env=remote.env, status=1).stderr
        finally:
            first.kill()
    archiventory(*args, other, env=remote.env)
    assert ("b.zip/fine", "trouble", "fine", "true") in saved_rows(remote, output)


def test_hdfs_is_locked_and_resumed_through_its_shell_too(hdfs, tmp_path):
    output, env = f"hdfs://{hdfs.new_folder()}/inventory", hdfs.env | {"dfs_webhdfs_enabled": "false"}
    archiventory("--tools", "hash", "-o", output, make_zip(tmp_path / "a.zip", ["x"]), env=env)
    folder = output.removeprefix("hdfs://")
    assert not [name for name in hdfs.client.list(folder) if "lock" in name]
    hdfs.client.rename(f"{folder}/_ledger.jsonl", f"{folder}/_ledger.jsonl._COPYING_")  # as a kill may leave it
    assert b"unchanged: 1" in archiventory("-o", output, "--resume", tmp_path / "a.zip", env=hdfs.env).stderr
