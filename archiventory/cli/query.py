"""Run DuckDB SQL on an inventory. The result is a table on a terminal, and CSV in a pipe or file.

tables:
  rows      identifier, tool, property, value
  members   one row a member: identifier, container, kind, name, extension, size, mime, puid, url, date, sha1 and more
  files     the same columns for each input file, container or not
  formats   PRONOM's name and version for each puid
  inputs    the ledger: each input's path, size and state

examples:
  archiventory query inventory/ "SELECT mime, count(*), sum(size) FROM members GROUP BY ALL ORDER BY 2 DESC"
  archiventory query inventory/ "FROM rows WHERE property = 'error'"
  archiventory query inventory/ "DESCRIBE members"
"""

import argparse

from archiventory.cli import view_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    view_options.add_inventory(parser)
    parser.add_argument("sql", metavar="SQL")


def run(args: argparse.Namespace) -> int:
    from archiventory.views.query import print_result

    with view_options.opened(args.inventory) as inventory:
        print_result(inventory, args.sql)
    return 0
