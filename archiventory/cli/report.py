"""Profile an inventory: what it holds, what is unknown or broken, and where the tools disagree.

examples:
  archiventory report inventory/
  archiventory report inventory/ -o report.html
  archiventory scan --add record,hash crawl.warc.gz | archiventory report -
"""

import argparse
import sys

from archiventory.cli import view_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    view_options.add_inventory(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="write one self-contained web page")
    parser.add_argument(
        "--scope",
        choices=("top", "nested", "aside", "all"),
        help="count top-level captures and files (the default), nested files, redirects and error pages, or all",
    )


def run(args: argparse.Namespace) -> int:
    from pathlib import Path

    from archiventory.storage import public_uri
    from archiventory.views.delivery import check_destination, delivered
    from archiventory.views.report import build_report

    check_destination(args.output, args.inventory)
    with view_options.opened(args.inventory) as inventory:
        report = build_report(inventory, args.scope)
        if not args.output:
            from archiventory.views.report.text import print_report

            print_report(report)
            return 0
        from archiventory.views.report.page import render_page

        with delivered(args.output, inventory.scratch) as path:
            Path(path).write_bytes(render_page(report))
    if args.output != "-":
        print(f"Wrote {public_uri(args.output)}", file=sys.stderr)
    return 0
