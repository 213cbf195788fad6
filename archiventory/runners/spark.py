"""`-r spark`: the same job, through mrjob's Spark harness."""

import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from mrjob.spark.runner import SparkMRJobRunner

from archiventory.errors import ArchiventoryError
from archiventory.inventory import folder as files
from archiventory.runners.cluster.client import Client
from archiventory.runners.cluster.waves import run_in_waves
from archiventory.runners.launch import Launch
from archiventory.storage import is_remote

# mrjob.conf and -D override these.
JOB_DEFAULTS = {
    # A worker with Tika's JVM lives beside the executor, not in its heap.
    "spark.executor.memoryOverhead": "1536m",
    "spark.speculation": "false",
    "spark.app.name": "archiventory",
}


class SparkClient(Client, SparkMRJobRunner):  # type: ignore[misc]
    PROGRESS = re.compile(r"Finished task .* in stage 0\..*\((?P<done>\d+)/(?P<of>\d+)\)")

    @classmethod
    def _default_opts(cls) -> dict[str, Any]:
        return {**super()._default_opts(), "jobconf": JOB_DEFAULTS}

    @property
    def work_folder(self) -> str:
        return str(self._spark_tmp_dir)

    @property
    def runs_here(self) -> bool:
        return not self._spark_executors_have_own_wd()

    def wave_options(self, folder: str, mappers: int) -> list[str]:
        # Spark makes a partition of each file, but not of each line.
        tasks = files.inside(folder, "tasks")
        for task in range(mappers):
            files.write(tasks, str(task), b"%d\n" % task)
        return ["--spark-tmp-dir", folder, tasks]

    def _run(self) -> None:
        if not shutil.which(self.get_spark_submit_bin()[0]):
            raise ArchiventoryError(
                "cannot find spark-submit; set SPARK_HOME, give --spark-submit-bin, or install the extra `spark`"
            )
        if not is_remote(self.work_folder):
            os.makedirs(self.work_folder, exist_ok=True)  # The harness takes it to be there.
        super()._run()

    def _default_python_bin(self, local: bool = False) -> list[str]:
        """The driver's, and that of executors unless --env or --task-python-bin names another."""
        return [sys.executable]

    def _emulate_archives_on_spark(self) -> bool:
        """Since 3.1, Spark unpacks archives under every master."""
        return False

    def _run_spark_submit(self, args: Sequence[str], env: Mapping[str, str], **_: object) -> tuple[int, dict[str, Any]]:
        # The spark-submit that pip installs finds its own home through this Python.
        return self.follow(args, {"PYSPARK_DRIVER_PYTHON": self._python_bin()[0], **env})


def run(launch: Launch) -> None:
    run_in_waves(launch, SparkClient)
