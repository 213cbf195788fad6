"""Load an inventory into Solr, PostgreSQL, MySQL or SQLite, one document or row a member.

The key is the collection's name and the identifier, so a load can be repeated: after a failure, or with newer rows.

examples:
  archiventory load inventory/ sqlite:///collections.db
  archiventory load inventory/ postgresql://curator@localhost/archive
  archiventory load inventory/ http://localhost:8983/solr/archiventory
"""

import argparse
import sys

from archiventory.cli import view_options
from archiventory.errors import FINISHED_WITH_ERRORS, UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    view_options.add_inventory(parser)
    parser.add_argument("url", metavar="URL", help="a Solr core or collection, or a database")
    parser.add_argument("--collection", metavar="NAME", help="default: the name in the manifest, or the file's")
    parser.add_argument("--table", metavar="NAME", help="the database table (default: members)")
    parser.add_argument(
        "--as",
        dest="format",
        choices=("openverse-tsv",),
        help="INVENTORY is Openverse's image TSV, for the table image (a file is recognised without this)",
    )
    view_options.add_selection(parser)


def run(args: argparse.Namespace) -> int:
    from archiventory.harvest.openverse import load as openverse

    selection = view_options.selection_from(args)
    if args.format or openverse.is_image_tsv(args.inventory):
        if args.collection or selection.only or selection.require or selection.prefix:
            raise UsageError("an Openverse TSV is loaded whole; of the options only --table applies")
        malformed, closing = openverse.load(args.inventory, args.url, args.table)
        print(*malformed, closing, sep="\n", file=sys.stderr)
        return FINISHED_WITH_ERRORS if malformed else 0

    is_solr = args.url.lower().startswith(("http://", "https://"))
    if is_solr and (args.table or args.prefix or args.names == "camel"):
        raise UsageError("--table, --prefix and --names camel do not apply to Solr, whose schema names the fields")
    with view_options.opened(args.inventory) as inventory:
        if is_solr:
            from archiventory.views.loaders import solr

            closing = solr.load(inventory, selection, args.url, args.collection)
        else:
            from archiventory.views.loaders import sql

            closing = sql.load(inventory, selection, args.url, args.collection, args.table)
    print(closing, file=sys.stderr)
    return 0
