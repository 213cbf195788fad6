import shutil
import zipfile
from pathlib import Path

from archiventory.inventory.ledger import read_ledger
from archiventory.inventory.parts import read_part
from archiventory.inventory.tables.members import PLACE
from archiventory.rows import Row, parse

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "samples"
PLUGINS = {
    "length": "Length",
    "process": "Process",
    "trouble": "Trouble",
    "glutton": "Glutton",
    "killer": "KillsMapperOnce",
    "launcher_only": "LauncherOnly",
    "typed": "Typed",
    "scribbler": "Scribbler",
    "script": "Script",
}


def make_zip(path, entries):
    """`entries` maps names to bytes; of a list of names, each holds itself."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name in entries:
            archive.writestr(name, entries[name] if isinstance(entries, dict) else name)
    return path


def make_settings(folder, text=""):
    """A settings file that knows the tools in plugins.py, with a copy of that beside it."""
    folder = folder / "settings"
    folder.mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_name("plugins.py"), folder / "own_tools.py")
    plugins = "".join(f'{name} = "own_tools:{tool}"\n' for name, tool in PLUGINS.items())
    (folder / "settings.toml").write_text(f"{text}\n[plugins]\n{plugins}")
    return folder / "settings.toml"


def saved_rows(folder):
    """Sorted, from the parts that the ledger lists."""
    parts = {part.name for entry in read_ledger(str(folder)) for part in entry.parts}
    return sorted(parse(b"".join(line for part in parts for line in read_part(str(folder), part))))


def identifiers(rows):
    return sorted({row.identifier for row in rows})


def as_printed(rows):
    """Without those that only an inventory has: a container's own, a loose file's date, and where members lie."""
    rows = [Row(*row) for row in rows]
    containers = {row.identifier for row in rows if row[1:] == ("container", "depth", "0")}
    inner = {row.identifier for row in rows if row[1:3] == ("container", "parent")}
    return [
        row
        for row in rows
        if (row.property not in PLACE if row.tool == "container" else row.identifier not in containers)
        and (row[1:3] != ("record", "date") or row.identifier in inner)
    ]
