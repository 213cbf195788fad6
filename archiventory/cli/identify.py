"""Show what each file itself is. Containers are not opened.

examples:
  archiventory identify report.pdf mystery.bin
  archiventory identify --add exif,hash photo.jpg
"""

import argparse

from archiventory.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a file, folder, glob or URI")
    options.add_stack_options(parser)


def run(args: argparse.Namespace) -> int:
    from itertools import groupby

    from archiventory.api import scan_sources
    from archiventory.console.identification import show_identification
    from archiventory.errors import FINISHED_WITH_ERRORS
    from archiventory.inputs import Inputs, find_sources
    from archiventory.scanning.plan import Plan
    from identifiers.pronom.formats import format_table

    plan = Plan.of(options.settings_from(args), args.add, open_containers=False)
    sources = find_sources(Inputs(args.files, may_be_list=False))
    plan.prepare()
    formats = format_table(plan.signatures) if "droid" in plan.tools else {}
    errors = 0
    # One worker keeps the files in the order given.
    for name, group in groupby(scan_sources(sources, plan, cores=1), key=lambda row: row.identifier):
        rows = list(group)
        show_identification(name, rows, formats)
        errors += sum(row.property == "error" for row in rows)
    return FINISHED_WITH_ERRORS if errors else 0
