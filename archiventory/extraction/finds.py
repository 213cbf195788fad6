"""Runs the scan that stages payloads, and sorts its rows into finds, counts and trouble."""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

import msgspec

from archiventory.console.progress import Progress
from archiventory.extraction.choice import Types, spellings
from archiventory.extraction.staging import OTHER_TYPE, STAGED, Staged, staging_plan
from archiventory.inputs import Source
from archiventory.rows import Row, parse
from archiventory.scanning.plan import Plan
from archiventory.scanning.pool import Pool, worker_count

Report = Callable[[str, str, str], None]
"""Takes `error` or `warning`, an identifier and the cause."""

_STAGED = msgspec.json.Decoder(Staged)


class Job(msgspec.Struct):
    sources: Sequence[Source]
    typing_plan: Plan
    """The tools that decide types, and the settings for reading."""
    types: Types
    report: Report
    identifiers: Sequence[str] | None = None
    """As they were given, if members were chosen by name."""
    cores: int | None = None
    quiet: bool = False


class Counts(msgspec.Struct):
    seen: int = 0
    stored: int = 0
    already_stored: int = 0
    duplicates: int = 0
    wrong_type: int = 0
    errors: int = 0


class Find(NamedTuple):
    input: str
    identifier: str
    staged: Staged


def find_all(job: Job, folder: str, waiting_room: str, counts: Counts) -> Generator[Find, None, None]:
    plan = staging_plan(job.typing_plan, job.types, folder, waiting_room)
    met: set[str] = set()
    with Progress(job.sources, quiet=job.quiet) as progress, Pool(plan, worker_count(plan, job.cores)) as pool:
        for chunk in pool.scan(job.sources):
            progress.count(chunk)
            counts.seen += chunk.tally.members
            path = chunk.source.path
            rows = parse(chunk.lines)
            left_out = {row.identifier for row in rows if row.property == OTHER_TYPE}
            for row in rows:
                if job.identifiers:
                    met.add(row.identifier)
                if row.property == STAGED:
                    yield Find(path, row.identifier, _STAGED.decode(row.value))
                # Oddities of unwanted members are noise, unless one is a container that may hide wanted ones.
                elif row.property != "warning" or row.identifier not in left_out or "--depth" in row.value:
                    _account(row, job, counts)
    for typed in job.identifiers or ():
        if met.isdisjoint(spellings(typed)):
            _account(Row(typed, "", "error", "no such member was found in the inputs"), job, counts)


def _account(row: Row, job: Job, counts: Counts) -> None:
    if row.property == "revisit" and job.identifiers:
        row = row._replace(property="error", value=f"a revisit record has no payload; its digest is {row.value}")
    counts.wrong_type += row.property == OTHER_TYPE
    counts.errors += row.property == "error"
    if row.property == "error" or (row.property == "warning" and not job.quiet):
        job.report(row.property, row.identifier, row.value)
