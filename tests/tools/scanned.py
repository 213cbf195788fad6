"""Scans made-up members through the command line."""

from collections import defaultdict

from archiventory.rows import parse
from tests.command import archiventory
from tests.tools.samples import zipped


def scanned(folder, members, tools, settings="", **options):
    """Values by member, tool and property."""
    (folder / "in.zip").write_bytes(zipped(members))
    (folder / "settings.toml").write_text(settings)
    arguments = ["--tools", tools, "--num-cores", 1, "-s", folder / "settings.toml", folder / "in.zip"]
    found = defaultdict(lambda: defaultdict(dict))
    for row in parse(archiventory(*arguments, **options).stdout):
        found[row.identifier.removeprefix("in.zip/")][row.tool].setdefault(row.property, []).append(row.value)
    return found
