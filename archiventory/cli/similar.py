"""Find the images whose metadata is like that of one image. The inventory needs the rows of `--add exif`.

A rule is Directory.Tag:TYPE[:max]. With STRING, max is a number of edits; with INT, LONG or FLOAT it is a difference.
It is 0 unless given. The best matches come first: a table on a terminal, and CSV in a pipe or file.

examples:
  archiventory similar inventory/ --to photo.jpg --rule 'Exif IFD0.Model:STRING'
  archiventory similar inventory/ --to photos.zip/1.jpg --rule GPS.latitude:FLOAT:0.01 --rule GPS.longitude:FLOAT:0.01
"""

import argparse

from archiventory.cli import options, view_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    view_options.add_inventory(parser)
    add = parser.add_argument
    add("--to", required=True, metavar="FILE_OR_IDENTIFIER", help="the image to compare with")
    add("--rule", required=True, action="append", metavar="RULE", help="may be given several times")
    add("--min-passing", type=options.positive, metavar="N", help="how many rules an image must pass (default: all)")


def run(args: argparse.Namespace) -> int:
    from archiventory.errors import UsageError
    from archiventory.photos.similar import find_similar
    from archiventory.photos.similarity_rules import Rule
    from archiventory.views.query import print_result

    rules = list(map(Rule.parse, args.rule))
    min_passing = args.min_passing or len(rules)
    if min_passing > len(rules):
        raise UsageError(f"--min-passing {min_passing} is more than the number of rules, {len(rules)}")
    with view_options.opened(args.inventory) as inventory:
        print_result(inventory, find_similar(inventory, args.to, rules, min_passing))
    return 0
