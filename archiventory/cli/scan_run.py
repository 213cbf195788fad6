"""Carries out `scan`: apart from its options, so that `--help` need import none of this."""

import argparse
import importlib
import os
import sys
import tempfile
from contextlib import ExitStack

from msgspec.structs import replace

from archiventory.cli.options import settings_from
from archiventory.cli.signatures import mention_old_release
from archiventory.console.progress import Progress
from archiventory.console.summary import plural, summarise
from archiventory.errors import FINISHED_WITH_ERRORS
from archiventory.inputs import Inputs, Source, find_sources
from archiventory.inputs.find import find_unsettled
from archiventory.inventory.manifest import new_manifest
from archiventory.inventory.writer import InventoryWriter
from archiventory.output import RowPrinter
from archiventory.runners.launch import ClusterOptions, Launch
from archiventory.scanning.plan import Plan, Versions
from archiventory.settings import INVENTORY_TOOLS, Output
from archiventory.storage import is_remote, public_uri


def scan(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    _share_hadoop_program(args.mrjob_args)
    extra = INVENTORY_TOOLS if args.output_dir and settings.tools is None else ()
    plan = Plan.of(settings, add=[*extra, *args.add])
    inputs = _inputs(args)
    notes = [f"{public_uri(listed)} was read as a list of paths."] if (listed := inputs.implied_list()) else []

    with ExitStack() as held:
        inventory = None
        if args.output_dir:
            folder = _on_runner(args.output_dir, args.runner)
            inventory = held.enter_context(InventoryWriter(folder, resume=args.resume, compress=args.gzip))
        sources = find_unsettled(inputs, outside=inventory.folder) if inventory else find_sources(inputs)
        if not sources:
            notes.append("There is no file in the folders given.")
        if "droid" in plan.tools and not args.quiet:
            mention_old_release(plan.signatures)
        versions = plan.prepare()
        if args.skip_known:
            plan = replace(plan, known_hashes=_index_hashes(args.skip_known, held))
        if inventory:
            sources = _begin(inventory, sources, plan, versions, notes)

        progress = held.enter_context(Progress(sources, quiet=args.quiet))
        output = inventory or RowPrinter(
            progress.write_rows, args.format, settings.output, {source.name for source in sources}
        )
        cluster = ClusterOptions(args.env, args.mapper_mb << 20, args.wave, args.shared_files)
        _run(Launch(args.runner, plan, versions, sources, output, progress, args.mrjob_args, args.num_cores, cluster))
        if inventory:
            inventory.finish()

    errors = inventory.errors if inventory else progress.tally.errors
    if errors > progress.tally.errors:
        notes.append(f"With earlier runs, the inventory holds {plural(errors, 'error')}.")
    if inventory:
        notes.append(f"Saved in {public_uri(inventory.folder)}; `archiventory report` profiles it.")
    if not args.quiet:
        print(*summarise(progress, versions), *notes, sep="\n", file=sys.stderr)
    return FINISHED_WITH_ERRORS if errors else 0


def _share_hadoop_program(mrjob_args: list[str]) -> None:
    """`--hadoop-bin` also tells where HDFS is."""
    for word in mrjob_args:
        if word.startswith("--hadoop-bin="):
            from archiventory.storage.hdfs.site import PROGRAM_VARIABLE

            os.environ[PROGRAM_VARIABLE] = word.partition("=")[2]


def _inputs(args: argparse.Namespace) -> Inputs:
    if args.runner == "hadoop":
        lists = [*args.list, *(_on_runner(folder, args.runner) for folder in args.dir)]
        return Inputs(args.inputs, lists, args.base_uri, on_hadoop=True)
    return Inputs([*args.inputs, *args.dir], args.list, args.base_uri)


def _on_runner(path: str, runner: str) -> str:
    """Under Hadoop, as in mrjob and `hadoop fs`, a folder with no scheme is in HDFS."""
    if runner != "hadoop" or is_remote(path) or path.startswith("file://"):
        return path
    import getpass

    return f"hdfs://{path}" if path.startswith("/") else f"hdfs:///user/{getpass.getuser()}/{path}"


def _index_hashes(uri: str, held: ExitStack) -> str:
    from archiventory.inputs.hashes import read_hashes
    from archiventory.scanning.known import write_index

    index = held.enter_context(tempfile.NamedTemporaryFile(prefix="archiventory-known-"))  # noqa: SIM115
    write_index(read_hashes(uri), index)
    return index.name


def _begin(
    inventory: InventoryWriter, sources: list[Source], plan: Plan, versions: Versions, notes: list[str]
) -> list[Source]:
    from identifiers.pronom.formats import format_table

    manifest = new_manifest(inventory.folder, plan.settings, versions)
    backlog = inventory.begin(sources, manifest, format_table(plan.signatures))
    if backlog.unchanged:
        notes.append(f"Already done and unchanged: {plural(backlog.unchanged, 'input')}.")
    if backlog.unchecked:
        notes.append(f"Done earlier, but out of reach and so not checked: {plural(backlog.unchecked, 'input')}.")
    if plan.settings.output != Output():
        notes.append("The [output] settings are for standard output; an inventory holds the standard form.")
    return backlog.sources


def _run(launch: Launch) -> None:
    module = "local" if launch.runner == "inline" else launch.runner
    try:
        if launch.sources:
            importlib.import_module(f"archiventory.runners.{module}").run(launch)
    except KeyboardInterrupt as interrupt:
        if isinstance(launch.output, InventoryWriter):
            interrupt.add_note("run the same command with --resume to go on")
        raise
