"""`-r hadoop`: the job on YARN, through Hadoop Streaming."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mrjob.hadoop import HadoopJobRunner

from archiventory.errors import ArchiventoryError
from archiventory.inventory import folder as files
from archiventory.runners.cluster.client import Client
from archiventory.runners.cluster.waves import run_in_waves
from archiventory.runners.launch import Launch

# mrjob.conf and -D override these.
JOB_DEFAULTS = {
    # Room for the task's own JVM, and for a worker with Tika's.
    "mapreduce.map.memory.mb": "2048",
    "mapreduce.map.java.opts": "-Xmx256m",
    # A mapper's one line of input tells Hadoop nothing of its progress, so it would copy the wrong tasks.
    "mapreduce.map.speculative": "false",
    "mapreduce.job.name": "archiventory",
}
_JOB_ID = re.compile(r"(?:Submitting tokens for|Running) job: (job_\w+)")
_CANCEL_SECONDS = 30


class HadoopClient(Client, HadoopJobRunner):  # type: ignore[misc]
    PROGRESS = re.compile(r" map (?P<done>\d+)% reduce")
    _running_job = ""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{**options, "hadoop_input_format": "org.apache.hadoop.mapred.lib.NLineInputFormat"})

    @classmethod
    def _default_opts(cls) -> dict[str, Any]:
        return {**super()._default_opts(), "jobconf": JOB_DEFAULTS}

    @property
    def work_folder(self) -> str:
        return str(self._hadoop_tmp_dir)

    def wave_options(self, folder: str, mappers: int) -> list[str]:
        files.write(folder, "tasks", b"".join(b"%d\n" % task for task in range(mappers)))
        # Whatever the user's configuration says: a reducer would tear members' rows apart.
        fixed = ["-D", "mapreduce.input.lineinputformat.linespermap=1", "-D", "mapreduce.job.reduces=0"]
        return [*fixed, files.inside(folder, "tasks")]

    def note(self, line: str) -> None:
        if job := _JOB_ID.search(line):
            self._running_job = job[1]

    def cancel(self, cause: BaseException) -> None:
        if job := self._running_job:
            command = [*self.get_hadoop_bin(), "org.apache.hadoop.mapred.JobClient", "-kill", job]
            try:
                subprocess.run(command, capture_output=True, timeout=_CANCEL_SECONDS, check=True)
            except subprocess.SubprocessError:
                cause.add_note(f"the job may still be running: `mapred job -kill {job}` ends it")

    def _find_binaries_and_jars(self) -> None:
        try:
            super()._find_binaries_and_jars()
        except OSError as error:
            raise ArchiventoryError(f"cannot run hadoop ({error}); set HADOOP_HOME, or give --hadoop-bin") from error
        if not self.get_hadoop_streaming_jar():
            raise ArchiventoryError("cannot find Hadoop's streaming jar; give --hadoop-streaming-jar")

    def _run_hadoop(self, args: Sequence[str], env: Mapping[str, str], **_: object) -> tuple[int, dict[str, Any]]:
        return self.follow(args, env)

    def _log_counters(self, *_: object) -> None:
        """mrjob would search the cluster's logs for them."""

    def _create_setup_wrapper_scripts(self) -> None:
        super()._create_setup_wrapper_scripts()
        if self.is_trial:
            # As the job's output, even the complaint of a Python that cannot start reaches the launcher.
            script = Path(self._get_local_tmp_dir(), "trial.sh")
            script.write_text('"$@" 2>&1 || true\n')
            self._working_dir_mgr.add("file", str(script), script.name)

    def _script_args_for_step(self, *step: Any, **options: Any) -> list[str]:
        return [*(("/bin/sh", "trial.sh") if self.is_trial else ()), *super()._script_args_for_step(*step, **options)]


def run(launch: Launch) -> None:
    run_in_waves(launch, HadoopClient)
