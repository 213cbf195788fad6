"""The formats of `export`, one module each. A module is imported only when its format is chosen."""

import pkgutil
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from archiventory.views.selection import Selection

if TYPE_CHECKING:
    from archiventory.inventory.relation import Inventory

Writer = Callable[["Inventory", Selection, str], None]
"""Writes one file at the given local path. The command then puts it in place, or copies it to standard output."""


class ExportFormat(NamedTuple):
    writer: str
    """`module:function` in this package."""
    summary: str
    options: tuple[str, ...] = ()
    """The fields of Selection that it obeys. Giving another is wrong usage."""
    is_binary: bool = False

    def load(self) -> Writer:
        writer: Writer = pkgutil.resolve_name(f"{__name__}.{self.writer}")
        return writer


FORMATS = {
    "csv": ExportFormat("tables:write_csv", "rows, or with --wide members, for a spreadsheet", Selection._fields),
    "jsonl": ExportFormat("tables:write_jsonl", "the same as JSON, one object a line", Selection._fields),
    "parquet": ExportFormat("tables:write_parquet", "the same as Parquet", Selection._fields, is_binary=True),
    "droid-csv": ExportFormat("droid_csv:write", "DROID's CSV, which demystify reads", ("require",)),
    "siegfried-csv": ExportFormat("siegfried_csv:write", "siegfried's CSV, which Brunnhilde reads", ("require",)),
    "profile": ExportFormat("profile:write", "counts by server type, each tool's type and year", ("require",)),
    "hive": ExportFormat("hive:write", "DDL for a Hive table over the saved inventory, with views of it"),
    "cc-links": ExportFormat("openverse:write_cc_links", "Openverse's Parquet of Creative Commons links", (), True),
    "openverse-tsv": ExportFormat("openverse:write_image_tsv", "Openverse's TSV of the images on licensed pages"),
}
