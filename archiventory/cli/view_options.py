"""What the commands that read an inventory share."""

import argparse
import contextlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from archiventory.views.selection import Naming, Selection

if TYPE_CHECKING:
    from archiventory.inventory.tables import Inventory


def add_inventory(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inventory", metavar="INVENTORY", help="a folder from `scan -o`, a file of rows, or -")


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="A,B",
        help="keep these tools (droid), groups (exif.GPS) or properties (record.size)",
    )
    parser.add_argument(
        "--require", action="append", default=[], metavar="A,B", help="keep the members that have all of these"
    )
    parser.add_argument(
        "--names",
        choices=("snake", "camel", "digger"),
        default="snake",
        help="droid_puid (the default), droidPuid, or Metadata Digger's md_jpeg_image_width",
    )
    parser.add_argument("--prefix", default="", help="put this before each property's column name")


def selection_from(args: argparse.Namespace) -> Selection:
    def split(lists: list[str]) -> tuple[str, ...]:
        return tuple(name.strip() for names in lists for name in names.split(",") if name.strip())

    naming = Naming(is_camel=args.names == "camel")
    if args.names == "digger":
        from archiventory.photos import digger

        naming = digger.NAMING
    return Selection(split(args.only), split(args.require), getattr(args, "wide", False), naming, args.prefix)


@contextlib.contextmanager
def opened(uri: str) -> Iterator["Inventory"]:
    """Says on standard error if the inventory is incomplete."""
    from archiventory.inventory.tables import open_inventory

    with open_inventory(uri) as inventory:
        for notice in inventory.notices:
            print(f"archiventory: note: {notice}", file=sys.stderr)
        yield inventory
