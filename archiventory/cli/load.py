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
from archiventory.errors import FINISHED_WITH_ERRORS
from archiventory.views.loaders import PartlyLoaded, choose_loader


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
    try:
        print(choose_loader(args)(args), file=sys.stderr)
    except PartlyLoaded as partly:
        print(partly, file=sys.stderr)
        return FINISHED_WITH_ERRORS
    return 0
