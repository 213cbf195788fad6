"""Runs the action that stages payloads, and gives what it finds to a folder or to a stream."""

import os
import shutil
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from archiventory.console.progress import Progress
from archiventory.errors import ArchiventoryError, UsageError
from archiventory.extraction.choice import Types, spellings
from archiventory.extraction.folder import Counts, Sighting, is_output, open_folder
from archiventory.extraction.inventory import SavedInputs
from archiventory.extraction.picking import PickedSource, by_input, picked
from archiventory.extraction.staging import Find, Staging
from archiventory.inputs import Inputs, Source, find_sources
from archiventory.inputs.find import lies_in
from archiventory.rows import escape
from archiventory.scanning.plan import Plan
from archiventory.scanning.pool import Pool, worker_count
from archiventory.storage.local import local_path

_NO_FILE = "format 1 also listed what is no file, such as a link, a folder or an ACL"


class Job(msgspec.Struct):
    sources: Sequence[Source]
    typing_plan: Plan
    """The tools that decide types, and the settings for reading."""
    types: Types
    report: Callable[[str, str, str], None]
    """Takes `error` or `warning`, an identifier and the cause."""
    identifiers: Sequence[str] | None = None
    """As they were given, if members were chosen by name."""
    inventory: SavedInputs | None = None
    cores: int | None = None
    quiet: bool = False


def typing_plan(plan: Plan, types: Types, *, names_files: bool = True) -> Plan:
    """The checked plan of the tools that decide types. It has none where no type is needed."""
    properties = {name: plan.create_tool(name).properties for name in plan.tools}
    for wanted in ("mime", *(["puid"] if types.puids else [])):
        if not any(wanted in given for given in properties.values()):
            raise UsageError(f"extract needs a tool that gives `{wanted}`, such as droid; see --tools")
    is_needed = names_files or types != Types()
    plan = replace(
        plan, tools={name: plan.tools[name] for name in plan.tools if is_needed and "mime" in properties[name]}
    )
    plan.prepare()
    return plan


def named_sources(inputs: Inputs, identifiers: Sequence[str] | None, folder: str) -> Sequence[Source]:
    """What an earlier run wrote in `folder` is left out, unless it is named."""
    named, is_inside = set(map(local_path, inputs.paths)), lies_in(folder)
    sources = [source for source in find_sources(inputs) if source.uri in named or not is_output(source.uri, is_inside)]
    if identifiers is None:
        return sources
    wanted = by_input(identifiers, {source.name for source in sources})
    return [picked(source, wanted[source.name], {}) for source in sources if source.name in wanted]


def check_folder(path: str, catalogue_url: str | None) -> None:
    with open_folder(path, catalogue_url, Counts()):
        pass


def extract_to_folder(job: Job, path: str, catalogue_url: str | None = None) -> Counts:
    counts = Counts()
    with (
        open_folder(path, catalogue_url, counts) as folder,
        closing(_sightings(job, folder.path, folder.waiting_room, counts)) as sightings,
    ):
        for sighting in sightings:
            folder.add(sighting)
    return counts


def extract_to_stream(job: Job, stream: BinaryIO) -> Counts:
    """Nothing is written unless exactly one member is chosen."""
    counts = Counts()
    with tempfile.TemporaryDirectory(prefix="archiventory-") as scratch:
        with closing(_sightings(job, scratch, scratch, counts)) as sightings:
            chosen = list(islice(sightings, 2))
        if not chosen:
            raise ArchiventoryError("no member was chosen, so nothing was written")
        if len(chosen) > 1:
            both = " and ".join(escape(sighting.identifier) for sighting in chosen)
            raise UsageError(f"--to - takes one member, but {both} both fit; name one with --identifier")
        with open(os.path.join(scratch, chosen[0].staged.sha256), "rb") as file:
            shutil.copyfileobj(file, stream)
    return counts


def _sightings(job: Job, folder: str, waiting_room: str, counts: Counts) -> Generator[Sighting, None, None]:
    with closing(_finds(job, folder, waiting_room)) as finds:
        for source, find in finds if job.identifiers is None else _as_meant(finds, job.identifiers, job.inventory):
            _account(find, job, counts)
            if find.staged:
                yield Sighting(source.path, find.identifier, find.staged)


def _finds(job: Job, folder: str, waiting_room: str) -> Generator[tuple[Source, Find], None, None]:
    inventory, workers = job.inventory, worker_count(job.typing_plan, job.cores)
    groups = inventory.by_plan(job.typing_plan, job.sources) if inventory else [(job.typing_plan, list(job.sources))]
    with Progress(job.sources, quiet=job.quiet) as progress:
        for plan, sources in groups:
            action = Staging(plan, job.types, folder, waiting_room, inventory.algorithms if inventory else ())
            with Pool(action, workers) as pool:
                for chunk in pool.scan(sources):
                    progress.count(chunk)
                    source = chunk.source
                    finds = _checked(chunk.output, source, inventory) if inventory else chunk.output
                    yield from ((source, find) for find in finds)
                    is_read_whole = chunk.end and not chunk.end.retry and job.identifiers is None
                    if is_read_whole and inventory and (unmet := inventory.unmet(source.name)):
                        yield source, _shortfall(source.name, unmet, inventory)


def _checked(finds: list[Find], source: Source, inventory: SavedInputs) -> Iterator[Find]:
    for find in finds:
        find.identifier = inventory.listed_as(source.name, find.identifier, find.staged)
        if objection := inventory.objection(source.name, find.identifier, find.staged):
            find.staged, find.notes = None, [*find.notes, ("error", objection)]
        if not (isinstance(source, PickedSource) and find.has_payload and find.identifier not in source.wanted):
            yield find


def _shortfall(name: str, unmet: int, inventory: SavedInputs) -> Find:
    if inventory.lists_non_members(name):
        return _note(name, "warning", f"nothing is given for {unmet} of its rows: {_NO_FILE}")
    return _note(name, "error", f"it no longer has {unmet} of the members that were scanned")


def _as_meant(
    finds: Iterator[tuple[Source, Find]], identifiers: Sequence[str], inventory: SavedInputs | None
) -> Iterator[tuple[Source, Find]]:
    """A member that only fits another spelling of an identifier waits until it is known that none fits exactly."""
    exact = {spellings(typed)[0] for typed in identifiers}
    inexact = {spelling for typed in identifiers for spelling in spellings(typed)} - exact
    met, waiting = set(), {}
    for source, find in finds:
        met.add(find.identifier)
        if find.identifier in inexact:
            waiting[find.identifier] = source, find
        else:
            yield source, find
    for typed in identifiers:
        if (meant := next((spelling for spelling in spellings(typed) if spelling in met), None)) is None:
            if inventory and any(map(inventory.is_non_member, spellings(typed))):
                yield Source("", ""), _note(typed, "warning", f"nothing is given for it: {_NO_FILE}")
            else:
                yield Source("", ""), _note(typed, "error", "no such member was found in the inputs")
        elif meant in waiting:
            yield waiting.pop(meant)


def _note(identifier: str, kind: str, cause: str) -> Find:
    return Find(identifier, [(kind, cause)], has_payload=False, is_shut=False)


def _account(find: Find, job: Job, counts: Counts) -> None:
    counts.seen += find.has_payload
    counts.wrong_type += find.is_other_type
    for kind, cause in find.notes:
        if kind == "revisit" and job.identifiers:
            kind, cause = "error", f"a revisit record has no payload; its digest is {cause}"
        counts.errors += kind == "error"
        # Oddities of unwanted members are noise, unless one is a container that may hide wanted ones.
        if kind == "error" or (kind == "warning" and not job.quiet and (find.is_shut or not find.is_other_type)):
            job.report(kind, find.identifier, cause)
