"""Write an inventory in a format that other systems read.

examples:
  archiventory export inventory/ --as parquet --wide -o members.parquet
  archiventory export inventory/ --as droid-csv -o droid.csv
  archiventory export inventory/ --as csv --wide --only hash,exif.GPS --require GPS.latitude
"""

import argparse
import pkgutil
import sys
from typing import NamedTuple

from archiventory.cli import view_options
from archiventory.errors import UsageError
from archiventory.views.selection import Selection


class ExportFormat(NamedTuple):
    writer: str
    """`module:function` in archiventory. It is imported only when its format is chosen."""
    summary: str
    options: tuple[str, ...] = ()
    """The fields of Selection that it obeys. Giving another is wrong usage."""
    is_binary: bool = False


FORMATS = {
    "csv": ExportFormat(
        "views.exports.tables:write_csv", "rows, or with --wide members, for a spreadsheet", Selection._fields
    ),
    "jsonl": ExportFormat("views.exports.tables:write_jsonl", "the same as JSON, one object a line", Selection._fields),
    "parquet": ExportFormat(
        "views.exports.tables:write_parquet", "the same as Parquet", Selection._fields, is_binary=True
    ),
    "droid-csv": ExportFormat("views.exports.droid_csv:write", "DROID's CSV, which demystify reads", ("require",)),
    "siegfried-csv": ExportFormat(
        "views.exports.siegfried_csv:write", "siegfried's CSV, which Brunnhilde reads", ("require",)
    ),
    "profile": ExportFormat(
        "views.exports.profile:write", "counts by server type, each tool's type and year", ("require",)
    ),
    "hive": ExportFormat("views.exports.hive:write", "DDL for a Hive table over the saved inventory, with views of it"),
    "cc-links": ExportFormat(
        "harvest.openverse.export:write_cc_links", "Openverse's Parquet of Creative Commons links", (), True
    ),
    "openverse-tsv": ExportFormat(
        "harvest.openverse.export:write_image_tsv", "Openverse's TSV of the images on licensed pages"
    ),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "formats:\n" + "\n".join(f"  {name:<15}{chosen.summary}" for name, chosen in FORMATS.items())
    view_options.add_inventory(parser)
    parser.add_argument("--as", dest="format", choices=FORMATS, required=True, metavar="FORMAT", help="listed below")
    parser.add_argument("-o", "--output", metavar="FILE", help="a path or URI (default: standard output)")
    parser.add_argument("--wide", action="store_true", help="one row a member, one typed column a property")
    view_options.add_selection(parser)


def run(args: argparse.Namespace) -> int:
    from archiventory.views.delivery import check_destination, delivered

    chosen, selection = FORMATS[args.format], view_options.selection_from(args)
    for option, given, default in zip(Selection._fields, selection, Selection(), strict=True):
        if given != default and option not in chosen.options:
            raise UsageError(f"--{option} does not apply to {args.format}")
    if not selection.wide and (selection.prefix or selection.names != Selection().names):
        raise UsageError("--names and --prefix name the columns of --wide; add that")
    if chosen.is_binary and args.output in (None, "-") and sys.stdout.isatty():
        raise UsageError(f"{args.format} is not text; name a file with -o")
    check_destination(args.output, args.inventory)
    with view_options.opened(args.inventory) as inventory, delivered(args.output, inventory.scratch) as path:
        pkgutil.resolve_name(f"archiventory.{chosen.writer}")(inventory, selection, path)
    return 0
