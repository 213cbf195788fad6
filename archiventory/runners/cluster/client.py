"""mrjob's cluster runners, made to show progress, to name the cause of a failure, and to stop when we are stopped."""

import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from mrjob.bin import MRJobBinRunner

from archiventory.errors import ArchiventoryError

_CAUSE_LINES = 12
_CHATTER = re.compile(r"\s|$|[\d/: ,.-]*(INFO|DEBUG|WARN)\b(?!.*(failed with|FAILED|KILLED))")
# Spark says in many ways that something failed, around the one line that says what.
_WRAPPER = re.compile(
    r"Driver stacktrace:|Py4JJavaError|SparkHadoopWriter: Aborting"
    r"|(most recent call last\):|while writing rows|Job aborted\.|; aborting job)$"
)


class JobFailed(ArchiventoryError):
    """The message is what the client printed about it."""


class Client(MRJobBinRunner):  # type: ignore[misc]
    """Comes before mrjob's runner among a class's bases."""

    PROGRESS: ClassVar[re.Pattern[str]]
    """A line of the client's log, with groups `done` and, unless that is a percentage, `of`."""

    on_progress: Callable[[float], None]
    is_verbose = is_trial = False

    @property
    def work_folder(self) -> str:
        """A new folder that the launcher and the nodes can all reach."""
        raise NotImplementedError

    @property
    def runs_here(self) -> bool:
        """Whether the mappers are on this machine, with its files and its Python."""
        return False

    def wave_options(self, folder: str, mappers: int) -> list[str]:
        """Write the job's input under `folder`, so that each mapper gets one number. Gives mrjob's options for it."""
        raise NotImplementedError

    def note(self, line: str) -> None:
        """Called with each line of the client's log."""

    def cancel(self, cause: BaseException) -> None:
        """End a job that would outlive its client, or add a note to `cause` that it runs on."""

    def follow(self, command: Sequence[str], environment: Mapping[str, str]) -> tuple[int, dict[str, Any]]:
        """Takes the place of mrjob's own way to run a client, which cannot be interrupted."""
        causes: dict[str, str] = {}
        with subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as client:
            try:
                for line in client.stdout or ():
                    self.note(line)
                    if self.is_verbose:
                        sys.stderr.write(line)
                    if progress := self.PROGRESS.search(line):
                        self.on_progress(int(progress["done"]) / int(progress.groupdict().get("of", 100)))
                    elif not (_CHATTER.match(line) or _WRAPPER.search(line)):
                        # One line of each kind, so that a thousand tasks cannot crowd out the cause.
                        causes[re.sub(r"\d+", "", line)] = line
            except BaseException as cause:
                client.terminate()
                self.cancel(cause)
                raise
        if client.returncode:
            raise JobFailed("".join(list(causes.values())[-_CAUSE_LINES:]).strip())
        return 0, {}

    # Hadoop and Spark put a job's local files in a private folder themselves, without starting a JVM for each.
    def _wd_mirror(self) -> None:
        return None

    def _upload_local_files(self) -> None:
        pass
