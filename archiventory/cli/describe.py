"""List every tool and property in an inventory, with counts and an example.

examples:
  archiventory describe inventory/
  archiventory scan --add exif photos/ | archiventory describe -
"""

import argparse

from archiventory.cli import view_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    view_options.add_inventory(parser)


def run(args: argparse.Namespace) -> int:
    from archiventory.views.examples import example_text
    from archiventory.views.properties import properties_of
    from archiventory.views.terminal import print_table

    with view_options.opened(args.inventory) as inventory:
        present = properties_of(inventory)
    lines = [
        (found.tool, found.name, found.members, found.values, example_text(found.example, 80)) for found in present
    ]
    print_table(("Tool", "Property", "Members", "Values", "Example"), lines)
    return 0
