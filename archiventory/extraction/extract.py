"""Extracts to a folder, or to a stream."""

import os
import shutil
import tempfile
from contextlib import closing
from itertools import islice
from typing import BinaryIO

from msgspec.structs import replace

from archiventory.errors import ArchiventoryError, UsageError
from archiventory.extraction.choice import Types
from archiventory.extraction.finds import Counts, Job, find_all
from archiventory.rows import escape
from archiventory.scanning.plan import Plan
from archiventory.settings import Settings


def typing_plan(settings: Settings, types: Types, *, names_files: bool = True) -> Plan:
    """The checked plan of the tools that decide types. It has none where no type is needed."""
    plan = Plan.of(settings)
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


def check_folder(path: str, catalogue_url: str | None) -> None:
    from archiventory.extraction.folder import open_folder

    with open_folder(path, catalogue_url, Counts()):
        pass


def extract_to_folder(job: Job, path: str, catalogue_url: str | None = None) -> Counts:
    from archiventory.extraction.folder import open_folder

    counts = Counts()
    with (
        open_folder(path, catalogue_url, counts) as folder,
        closing(find_all(job, folder.path, folder.waiting_room, counts)) as finds,
    ):
        for find in finds:
            folder.add(find)
    return counts


def extract_to_stream(job: Job, stream: BinaryIO) -> Counts:
    """Nothing is written unless exactly one member is chosen."""
    counts = Counts()
    with tempfile.TemporaryDirectory(prefix="archiventory-") as scratch:
        with closing(find_all(job, scratch, scratch, counts)) as finds:
            chosen = list(islice(finds, 2))
        if not chosen:
            raise ArchiventoryError("no member was chosen, so nothing was written")
        if len(chosen) > 1:
            both = " and ".join(escape(find.identifier) for find in chosen)
            raise UsageError(f"--to - takes one member, but {both} both fit; name one with --identifier")
        with open(os.path.join(scratch, chosen[0].staged.sha256), "rb") as file:
            shutil.copyfileobj(file, stream)
    return counts
