"""The job on real Spark."""

import os
import sys

from tests.cluster.collection import make_collection
from tests.command import archiventory, scan_rows
from tests.scan.helpers import SAMPLES, make_settings, saved_rows

SPARK = ("-r", "spark", "--no-conf", "-D", "spark.ui.enabled=false", "--cmdenv", "SPARK_LOCAL_IP=127.0.0.1")
LOCAL = (*SPARK, "--spark-master", "local[2]")


def test_spark_gives_the_rows_of_a_local_run(tmp_path):
    folder = make_collection(tmp_path / "in")
    assert sorted(scan_rows(*LOCAL, "--mapper-mb", 1, folder, status=3)) == sorted(scan_rows(folder, status=3))


def test_the_licence_job(tmp_path):
    for name, runner in {"local": (), "spark": LOCAL}.items():
        archiventory(*runner, "--tools", "links,record", "--gzip", "-o", tmp_path / name, SAMPLES)
    assert saved_rows(tmp_path / "spark") == saved_rows(tmp_path / "local")
    archiventory("export", tmp_path / "spark", "--as", "cc-links", "-o", tmp_path / "links.parquet")
    pages = archiventory("query", tmp_path / "spark", f"SELECT count(*) FROM '{tmp_path}/links.parquet'").stdout
    assert pages.split()[-1] == b"4"


def test_a_failed_job_shows_the_cause(tmp_path):
    stack = ("-s", make_settings(tmp_path), "--tools", "launcher_only", SAMPLES / "deposit.zip")
    assert b"libexample is not installed" in archiventory(*LOCAL, *stack, status=1).stderr


def test_a_python_that_lacks_our_packages_is_named_as_the_cause():
    args = ("--task-python-bin", os.path.realpath(sys.executable), "--tools", "hash", SAMPLES / "deposit.zip")
    said = archiventory(*LOCAL, *args, status=1).stderr
    _, cause, fix = said.splitlines()
    assert b"No module named" in cause and b"archiventory pack" in fix
