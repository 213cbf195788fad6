"""Get members out of their containers. Each distinct payload is stored once, as DIR/SHA256.EXTENSION.

An INPUT may be a saved inventory: it stands for its inputs, and its offsets let single records be fetched by seeking.
What is extracted is then checked against its hashes. An input whose URL had a query must be named again after it.
Types are decided by content. A member is taken if it has any of the types given, and any of the identifiers given.
With an inventory and no other choice, what is piped in is read as identifiers.

examples:
  archiventory extract crawls/ --mime application/pdf --to pdfs
  archiventory extract crawls/ --mime 'image/*' --to images --catalogue postgresql://curator@localhost/archive
  archiventory extract inventory --identifier a.warc.gz/20130522085321/http://example.org/ --to - | less
  archiventory query inventory "SELECT identifier FROM members WHERE puid = 'fmt/0'" |
      archiventory extract inventory --to unknown
"""

import argparse
import fcntl
import os
import select
import stat
import sys
import termios
from typing import TYPE_CHECKING

from archiventory.cli import options
from archiventory.errors import FINISHED_WITH_ERRORS, UsageError

if TYPE_CHECKING:
    from archiventory.extraction.inventory import SavedInputs

_PATIENCE_SECONDS = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_input_options(parser.add_argument_group("inputs"))

    add = parser.add_argument_group("members (default: all)").add_argument
    add("--mime", type=options.names, action="extend", metavar="GLOB", help="such as application/pdf or 'image/*'")
    add("--puid", type=options.names, action="extend", metavar="PUID", help="such as fmt/18")
    add("--identifier", action="append", metavar="ID", help="- reads them from standard input, as `query` writes them")

    add = parser.add_argument_group("output").add_argument
    add("--to", required=True, metavar="DIR", help="a folder; - writes a single member to standard output")
    add_catalogue_option(parser)
    add("-q", "--quiet", action="store_true", help="show only errors")

    group = parser.add_argument_group("running")
    add = group.add_argument
    add("--tools", type=options.names, action="extend", metavar="A,B", help="asked in turn for the type")
    options.add_settings_options(group)
    add("--num-cores", type=options.positive, metavar="N", help="the most workers")


def add_catalogue_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--catalogue", metavar="URL", help="a PostgreSQL, MySQL or SQLite database (default: DIR/catalogue.sqlite)"
    )


def local_folder(typed: str, option: str) -> str:
    from archiventory.inventory.folder import MANIFEST
    from archiventory.storage import is_remote
    from archiventory.storage.local import local_path

    if not typed or is_remote(typed) or os.path.isfile(local_path(typed)):
        raise UsageError(f"{option} takes a folder on this machine")
    if os.path.exists(os.path.join(local_path(typed), MANIFEST)):
        raise UsageError(f"{option} {typed} is a saved inventory, whose folder must hold only its rows")
    return local_path(typed)


def run(args: argparse.Namespace) -> int:
    from contextlib import closing

    from archiventory.extraction.inventory import inventory_among

    if [] in (args.mime, args.puid):
        raise UsageError("--mime and --puid need a value")
    if args.to == "-" and args.catalogue:
        raise UsageError("--to - keeps no catalogue")
    if "-" in args.inputs:
        args.inputs.remove("-")
        args.identifier = [*(args.identifier or ()), "-"]
    if not (args.inputs or args.list):
        raise UsageError("name the containers to extract from, or their saved inventory")
    if not (inventory := inventory_among(options.inputs_from(args))):
        return _extract(args, None)
    with closing(inventory):
        if args.depth or args.zip_code_page:
            raise UsageError("an inventory is read with the --depth and --zip-code-page of its scan")
        # Elsewhere standard input is left alone, since it may be a calling script's.
        if not (args.mime or args.puid or args.identifier) and _is_piped():
            if not args.quiet:
                print("Reading identifiers from standard input.", file=sys.stderr)
            args.identifier = ["-"]
        return _extract(args, inventory)


def _extract(args: argparse.Namespace, inventory: "SavedInputs | None") -> int:
    from msgspec.structs import asdict, replace

    from archiventory.console.trouble import show_counts, show_trouble
    from archiventory.extraction import extract
    from archiventory.extraction.choice import choose_types
    from archiventory.scanning.plan import Plan

    folder = "" if args.to == "-" else local_folder(args.to, "--to")
    types, plan = choose_types(args.mime or (), args.puid or ()), Plan.of(options.settings_from(args))
    plan, identifiers = replace(plan, passwords=options.passwords_from(args)), _identifiers(args.identifier)
    if inventory:
        plan, sources = inventory.as_scanned(plan), inventory.sources(identifiers)
    else:
        sources = extract.named_sources(options.inputs_from(args), identifiers, folder)
    plan = extract.typing_plan(plan, types, names_files=bool(folder))
    job = extract.Job(sources, plan, types, show_trouble, identifiers, inventory, args.num_cores, args.quiet)
    if folder:
        counts = extract.extract_to_folder(job, folder, args.catalogue)
        if not args.quiet:
            show_counts("Members", asdict(counts))
            if identifiers is None and _is_piped() and _has_unread_bytes():
                print("Standard input was not read; --identifier - takes identifiers from it.", file=sys.stderr)
    else:
        counts = extract.extract_to_stream(job, sys.stdout.buffer)
    return FINISHED_WITH_ERRORS if counts.errors else 0


def _is_piped() -> bool:
    return sys.stdin is not None and stat.S_IFMT(os.fstat(0).st_mode) in (stat.S_IFIFO, stat.S_IFREG)


def _has_unread_bytes() -> bool:
    return any(fcntl.ioctl(0, termios.FIONREAD, bytes(4)))


def _identifiers(given: list[str] | None) -> list[str] | None:
    from archiventory.extraction.choice import read_identifiers

    if given is None:
        return None
    if "-" in given and sys.stdin.isatty():
        raise UsageError("--identifier - reads standard input, but nothing is piped in")
    if "-" in given and not select.select([0], [], [], _PATIENCE_SECONDS)[0]:
        print("Waiting for identifiers on standard input; to take every member, give --mime '*'.", file=sys.stderr)
    piped = read_identifiers(sys.stdin.buffer) if "-" in given else []
    return list(dict.fromkeys([*(typed for typed in given if typed != "-"), *piped]))
