"""A mapper by itself, started as Hadoop Streaming starts it."""

import os
import pickle
import subprocess
import sys

from archiventory.inputs import Source
from archiventory.runners.cluster import mapper
from archiventory.runners.cluster.orders import Orders
from archiventory.scanning.plan import Plan
from archiventory.settings import Settings
from tests.scan.helpers import make_zip


def test_a_later_attempt_takes_back_the_cause_that_an_earlier_one_left(tmp_path):
    plan = Plan.of(Settings(tools=("hash",)))
    tasks = [[Source("a.zip", str(make_zip(tmp_path / "a.zip", ["x"])))]]
    orders = Orders(plan, plan.prepare(), {}, tasks, str(tmp_path / "output"), str(tmp_path / "failures"))
    (tmp_path / "orders").write_bytes(pickle.dumps(orders))

    def attempt(number):
        task = {"mapreduce_task_partition": "0", "mapreduce_task_attempt_id": f"attempt_1_0001_m_000000_{number}"}
        command = [sys.executable, "-m", mapper.__name__, "--mapper", "--orders", tmp_path / "orders"]
        return subprocess.run(command, input=b"0\t0\n", env=os.environ | task, capture_output=True).returncode

    (tmp_path / "output").touch()
    assert attempt(0) == 1
    assert "with a.zip" in (tmp_path / "failures" / "0").read_text()
    (tmp_path / "output").unlink()
    assert attempt(1) == 0
    assert os.listdir(tmp_path / "failures") == []
