"""Carries out `scan`: apart from its options, so that `--help` need import none of this."""

import argparse
import importlib
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack

import msgspec
from msgspec.structs import replace

from archiventory.cli.options import passwords_from, settings_from
from archiventory.cli.signatures import mention_old_release
from archiventory.console.progress import Progress
from archiventory.console.summary import emptied_folder, plural, resume_notes, summarise
from archiventory.errors import FINISHED_WITH_ERRORS, UsageError
from archiventory.inputs import Inputs
from archiventory.inputs.find import find_unsettled, with_standard_input
from archiventory.inputs.names import settle_names
from archiventory.inventory.manifest import leaves, new_manifest
from archiventory.inventory.resume import Backlog
from archiventory.inventory.signatures import own_signatures
from archiventory.inventory.writer import InventoryWriter
from archiventory.output import RowPrinter
from archiventory.rows import escape
from archiventory.runners.launch import ClusterOptions, Launch
from archiventory.scanning.plan import Plan
from archiventory.settings import INVENTORY_TOOLS, Output
from archiventory.storage import is_remote, public_uri

_NO_FILES = "there is no file in the folders given; if one is a disk, is it mounted?"
_EMPTY = "{} is empty; if it is a disk, is it mounted?"


def scan(args: argparse.Namespace) -> int:
    _share_hadoop_program(args.mrjob_args)
    with ExitStack() as held:
        inventory = None
        if args.output_dir:
            folder = _on_runner(args.output_dir, args.runner)
            inventory = held.enter_context(InventoryWriter(folder, resume=args.resume, compress=args.gzip))
        notes: list[str] = []
        plan = _continued_plan(args, inventory, notes) if inventory and inventory.saved else _plan(args)
        plan, inputs = (
            replace(plan, passwords=passwords_from(args)),
            held.enter_context(with_standard_input(_inputs(args))),
        )
        notes += [f"{public_uri(listed)} was read as a list of paths."] if (listed := inputs.implied_list()) else []
        empty: list[str] = []
        sources = find_unsettled(inputs, outside=inventory.folder if inventory else "", on_empty=empty.append)
        if not sources and not (inventory and inventory.saved):
            raise UsageError(_NO_FILES)
        alarms = {folder: _EMPTY.format(escape(folder)) for folder in empty} if sources else {"": _NO_FILES}
        if "droid" in plan.tools and not args.quiet and not (inventory and inventory.saved):
            mention_old_release(plan.signatures)
        versions = plan.prepare()
        if args.skip_known:
            plan = replace(plan, known_hashes=_index_hashes(args.skip_known, held))
        if inventory:
            backlog = inventory.begin(sources, new_manifest(inventory.folder, plan, versions), plan)
            alarms |= {folder: emptied_folder(folder) for folder in backlog.emptied if sources}
            sources = backlog.sources
            _mention_damage(backlog)
            notes += resume_notes(backlog)
        else:
            settle_names(sources)

        progress = held.enter_context(Progress(sources, quiet=args.quiet))
        output = inventory or RowPrinter(
            progress.write_rows, args.format, plan.settings.output, {source.name for source in sources}
        )
        cluster = ClusterOptions(args.env, args.mapper_mb << 20, args.wave, args.shared_files)
        _run(Launch(args.runner, plan, versions, sources, output, progress, args.mrjob_args, args.num_cores, cluster))
        if inventory:
            inventory.finish()
            notes += _closing_notes(inventory, plan, progress.tally.errors)

    if not args.quiet:
        print(*summarise(progress, versions), *notes, sep="\n", file=sys.stderr)
    for alarm in alarms.values():
        print(f"archiventory: {alarm}", file=sys.stderr)
    return FINISHED_WITH_ERRORS if alarms or (inventory.errors if inventory else progress.tally.errors) else 0


def _plan(args: argparse.Namespace) -> Plan:
    settings = settings_from(args)
    extra = INVENTORY_TOOLS if args.output_dir and settings.tools is None else ()
    return replace(Plan.of(settings, add=[*extra, *args.add]), is_saved=bool(args.output_dir))


def _continued_plan(args: argparse.Namespace, inventory: InventoryWriter, notes: list[str]) -> Plan:
    """Where the command line and its settings file are silent, the inventory's own settings count."""
    assert inventory.saved
    saved, settings = inventory.saved, settings_from(args, inventory.saved.own_settings())
    given = dict(leaves(msgspec.to_builtins(settings)))
    for name in saved.withheld:
        if name not in given and name.split(".")[1] in (*saved.tools, *saved.containers):
            raise UsageError(f"cannot resume: the setting {name} was not stored, as it may be secret; give it with -s")
    plan = Plan.of(settings, args.add)
    if not settings_from(args).tool.get("droid", {}).get("signatures"):
        folder = own_signatures(inventory.folder, saved)
        if folder is not None and folder != plan.signatures:
            plan = replace(plan, settings=settings.with_options("droid", signatures=folder))
            notes += [f"It keeps to the inventory's PRONOM release, {saved.documents['name']}."] * bool(folder)
    if newer := plan.containers.keys() - saved.containers.keys():
        notes.append(f"Not opened, as they were not when the inventory was begun: {', '.join(sorted(newer))}.")
    return replace(plan.limited_to(saved.containers), is_saved=True)


def _mention_damage(backlog: Backlog) -> None:
    for name, cause in backlog.damaged_parts.items():
        print(f"archiventory: {name} is damaged ({cause}), so its inputs are scanned again", file=sys.stderr)
    if backlog.secret_names:
        print(
            f"archiventory: the ledger and rows still hold a URL's parameters, which may be secret, in the names of "
            f"{plural(backlog.secret_names, 'input')}; --resume with a working URL for each clears them",
            file=sys.stderr,
        )


def _closing_notes(inventory: InventoryWriter, plan: Plan, new_errors: int) -> Iterator[str]:
    if inventory.missing:
        yield f"Missing: {plural(inventory.missing, 'input')}, whose rows are kept and left out of the figures."
    if inventory.errors > new_errors:
        yield f"With earlier runs, the inventory holds {plural(inventory.errors, 'error')}."
    if plan.settings.output != Output():
        yield "The [output] settings are for standard output; an inventory holds the standard form."
    yield f"Saved in {public_uri(inventory.folder)}; `archiventory report` profiles it."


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
    from archiventory.inventory.hashes import read_hashes
    from archiventory.scanning.known import write_index

    index = held.enter_context(tempfile.NamedTemporaryFile(prefix="archiventory-known-"))  # noqa: SIM115
    write_index(read_hashes(uri), index)
    return index.name


def _run(launch: Launch) -> None:
    module = "local" if launch.runner == "inline" else launch.runner
    try:
        if launch.sources:
            importlib.import_module(f"archiventory.runners.{module}").run(launch)
    except KeyboardInterrupt as interrupt:
        if isinstance(launch.output, InventoryWriter):
            interrupt.add_note("run the same command with --resume to go on")
        raise
