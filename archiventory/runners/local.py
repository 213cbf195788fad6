"""`-r local` and `-r inline`: the job on this machine, on every core or on one."""

from archiventory.runners.launch import Launch
from archiventory.scanning.pool import Pool, worker_count
from archiventory.scanning.stack import Stack


def run(launch: Launch) -> None:
    workers = 1 if launch.runner == "inline" else worker_count(launch.plan, launch.cores)
    with Pool(Stack(launch.plan), workers) as pool:
        # mrjob is slow to import; meanwhile the first worker is loading its tools.
        from archiventory.runners.streaming import StreamingJob

        with StreamingJob(launch, pool).make_runner() as runner:
            runner.run()
