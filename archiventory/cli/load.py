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
from archiventory.views.loaders import choose_loader


def add_arguments(parser: argparse.ArgumentParser) -> None:
    view_options.add_inventory(parser)
    parser.add_argument("url", metavar="URL", help="a Solr core or collection, or a database")
    parser.add_argument("--collection", metavar="NAME", help="default: the name in the manifest, or the file's")
    parser.add_argument("--table", metavar="NAME", help="the database table (default: members)")
    view_options.add_selection(parser)


def run(args: argparse.Namespace) -> int:
    print(choose_loader(args)(args), file=sys.stderr)
    return 0
