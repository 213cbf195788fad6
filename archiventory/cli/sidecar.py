"""Write FILE.json beside each file, with its size, Adler-32 and properties. Fit to be Declad's metadata extractor.

A sidecar is never replaced. Each file gets one line on standard error.

examples:
  archiventory sidecar --namespace dune --set 'core.runs=[1]' dropbox/*.root
  archiventory sidecar --tools exif,hash photo.jpg
"""

import argparse
import sys

from archiventory.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE")
    add("--namespace", metavar="NAME", help="the files' MetaCat namespace")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a constant of the metadata, as JSON or text")
    options.add_stack_options(parser)


def run(args: argparse.Namespace) -> int:
    from datetime import datetime

    from archiventory.errors import FINISHED_WITH_ERRORS
    from archiventory.rows import escape
    from archiventory.scanning.plan import Plan
    from archiventory.sidecar import site_constants, write_sidecars

    settings = options.settings_from(args)
    constants = site_constants(settings.sidecar.constants, args.set)
    namespace = args.namespace or settings.sidecar.namespace
    status = 0
    for outcome in write_sidecars(args.files, Plan.of(settings, args.add, open_containers=False), namespace, constants):
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        # One write a line, because Declad's batches share a log.
        sys.stderr.write(f"{now} {escape(outcome.path)}: {escape(outcome.message)}\n")
        status = FINISHED_WITH_ERRORS if outcome.is_trouble else status
    return status
