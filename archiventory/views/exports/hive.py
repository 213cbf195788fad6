"""Hive's DDL for a saved inventory where it lies. It reads the manifest alone, never the rows."""

import re
from importlib.resources import files
from string import Template

from archiventory.errors import UsageError
from archiventory.inventory.manifest import Manifest
from archiventory.inventory.relation import Inventory
from archiventory.storage import store_for
from archiventory.storage.uris import scheme_of
from archiventory.views.selection import Selection

_DEFAULT_COLUMNS = {
    "droid": ("mime", "puid", "puid_by_extension", "extension_mismatch", "empty"),
    "tika": ("mime",),
    "unixfile": ("mime",),
    "record": ("size", "depth", "offset", "length", "date", "url", "status", "declared_mime", "encoding", "truncated"),
    "hash": ("sha1",),
    "container": ("revisit",),
}
_OPTIONAL_COLUMNS = dict.fromkeys(("fido", "siegfried"), ("mime", "puid"))
_TYPES = {
    **dict.fromkeys(("size", "offset", "length"), "BIGINT"),
    **dict.fromkeys(("depth", "status"), "INT"),
    **dict.fromkeys(("extension_mismatch", "empty"), "BOOLEAN"),
}
_LONGEST_NAME = 100
# Quotes, `;` and `${` mean something to Hive's command line even inside a string.
_UNSAFE = re.compile(r"""['"\\;$\x00-\x1f]""")


def write(inventory: Inventory, _: Selection, path: str) -> None:
    if not (inventory.folder and inventory.manifest):
        raise UsageError("a Hive table is a folder; give one that `scan -o` wrote")
    template = Template(files(__package__).joinpath("hive.sql").read_text("utf-8"))
    ddl = template.substitute(
        name=_table_name(inventory.manifest.collection),
        location=_UNSAFE.sub(lambda match: f"\\{ord(match[0]):03o}", _location(inventory.folder)),
        columns=",\n".join(_columns(inventory.manifest)),
        **{field: _exact(field) for field in ("identifier", "tool", "property", "value")},
    )
    with open(path, "w", encoding="utf-8") as file:
        file.write(ddl)


def _table_name(collection: str) -> str:
    name = "_".join(re.findall("[a-z0-9]+", collection.lower()))[:_LONGEST_NAME]
    return name if name[:1].isalpha() else f"inventory_{name}".rstrip("_")


def _location(folder: str) -> str:
    uri = store_for(folder).stat(folder).uri
    if wildcard := re.search(r"[*?\[{\\\ud800-\udfff]", uri):
        raise UsageError(f"Hive would misread the {wildcard[0]!r} in the folder's path; rename the folder")
    # Hadoop's own name for S3 is s3a.
    return f"file://{uri}" if scheme_of(uri) == "file" else re.sub("^s3:", "s3a:", uri)


def _exact(field: str) -> str:
    """Hive's ESCAPED BY would read \\t as t. No stored field holds \\001, so that can stand in for a backslash."""
    sql = f"`{field}`"
    for stored, meant in ((r"\\\\", r"\001"), (r"\\t", r"\t"), (r"\\n", r"\n"), (r"\\r", r"\r"), (r"\001", r"\\")):
        sql = f"replace({sql}, '{stored}', '{meant}')"
    return sql


def _columns(manifest: Manifest) -> list[str]:
    chosen = _DEFAULT_COLUMNS | {tool: names for tool, names in _OPTIONAL_COLUMNS.items() if tool in manifest.tools}
    return [f"  {_value(tool, name)} AS {tool}_{name}" for tool, names in chosen.items() for name in names]


def _value(tool: str, name: str) -> str:
    found = f"if(tool = '{tool}' AND property = '{name}', `value`, NULL)"
    if name in ("mime", "puid") and tool in ("droid", *_OPTIONAL_COLUMNS):
        return f"nullif(concat_ws(', ', sort_array(collect_set({found}))), '')"
    if _TYPES.get(name) == "BOOLEAN":
        return f"count({found}) > 0"
    return f"CAST(max({found}) AS {_TYPES[name]})" if name in _TYPES else f"max({found})"
