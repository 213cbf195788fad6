"""An mrjob runner whose rows appear as they are made. mrjob's own local ones hold all output until the end."""

from typing import Any

from mrjob.inline import InlineMRJobRunner

from archiventory.errors import UsageError
from archiventory.job import ScanJob
from archiventory.runners.launch import Launch
from archiventory.scanning.pool import Pool


class StreamingJob(ScanJob):
    def __init__(self, launch: Launch, pool: Pool[bytes]) -> None:
        try:
            super().__init__(list(launch.mrjob_args))
        except ValueError as error:
            raise UsageError(f"{error}; see --help") from error
        self.launch, self.pool = launch, pool
        self.set_up_logging(quiet=not self.options.verbose, verbose=self.options.verbose)

    def _runner_class(self) -> type:
        return StreamingRunner

    def _runner_kwargs(self) -> dict[str, Any]:
        return {**super()._runner_kwargs(), "job": self}


class StreamingRunner(InlineMRJobRunner):  # type: ignore[misc]
    """Runs the job's one mapper in this process; that mapper's pool uses the cores."""

    def __init__(self, job: StreamingJob, **options: Any) -> None:
        super().__init__(**options)
        self._job = job

    def run(self) -> None:
        launch = self._job.launch
        for _, chunk in self._job.map_pairs([(None, launch.sources)]):
            launch.progress.count(chunk)
            launch.output.add(chunk)
