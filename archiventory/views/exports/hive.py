"""Hive's DDL for a saved inventory where it lies. It reads the manifest and the ledger, never the rows."""

import re
from collections import defaultdict
from collections.abc import Iterable
from importlib.resources import files
from string import Template

from archiventory.errors import UsageError
from archiventory.inventory.folder import names_in
from archiventory.inventory.ledger import LedgerEntry
from archiventory.inventory.tables import Inventory
from archiventory.settings import DEFAULT_TOOLS, INVENTORY_TOOLS
from archiventory.storage import store_for
from archiventory.storage.uris import scheme_of
from archiventory.views.selection import Selection
from identifiers import Property, registry
from identifiers.tool import ANY_OTHER

# Their columns are always there, so that one query serves every inventory.
_DEFAULT_TOOLS = (*DEFAULT_TOOLS, *INVENTORY_TOOLS)
_TYPES = {"integer": "BIGINT", "number": "DOUBLE", "boolean": "BOOLEAN"}
_FLAGS = ("droid.extension_mismatch", "droid.empty")
"""Given only when they are true."""
_LONGEST_NAME = 100
# Quotes, `;` and `${` mean something to Hive's command line even inside a string.
_UNSAFE = re.compile(r"""['"\\;$\x00-\x1f]""")


def write(inventory: Inventory, _: Selection, path: str) -> None:
    if not (inventory.folder and inventory.manifest):
        raise UsageError("a Hive table is a folder; give one that `scan -o` wrote")
    sizes = names_in(inventory.folder)
    for part in (part for entry in inventory.ledger for part in entry.parts):
        if part.name not in sizes or part.size not in (None, sizes[part.name]):
            raise inventory.damaged(part.name, "it is gone, or has another size than was written")
    template = Template(files(__package__).joinpath("hive.sql").read_text("utf-8"))
    ddl = template.substitute(
        name=_table_name(inventory.manifest.collection),
        location=_literal(_location(inventory.folder)),
        missing=_lies_in(entry for entry in inventory.ledger if entry.is_gone),
        in_format_1=_lies_in(e for e in inventory.ledger if e.rows_version == 1 and e.format not in ("", "file")),
        columns=",\n".join(_columns(inventory)),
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


def _literal(text: str) -> str:
    return "'" + _UNSAFE.sub(lambda match: f"\\{ord(match[0]):03o}", text) + "'"


def _lies_in(inputs: Iterable[LedgerEntry]) -> str:
    """A test of an identifier. Hive cannot read the ledger, so the inputs' names stand in the view."""
    by_steps = defaultdict(list)
    for entry in inputs:
        by_steps[entry.name.count("/") + 1].append(_literal(entry.name))
    tests = (f"substring_index(identifier, '/', {steps}) IN ({', '.join(names)})" for steps, names in by_steps.items())
    return " OR ".join(tests) or "false"


def _columns(inventory: Inventory) -> list[str]:
    schemas = {name: dict(registry.create(name, registry.locate(name, {}), {}).schema()) for name in _DEFAULT_TOOLS}
    schemas["container"] = {"revisit": Property("a revisit's digest")}
    for tool, schema in inventory.declared(()).items():
        schemas[tool] = schemas.get(tool, {}) | dict(schema)
    columns: dict[str, str] = {}
    for tool, schema in schemas.items():
        for name in (name for name in schema if name != ANY_OTHER):
            column = "_".join(re.findall("[a-z0-9]+", f"{tool} {name}".lower()))
            while column in columns:
                column += "_"
            columns[column] = _value(tool, name, schema[name])
    return [f"  {value} AS `{column}`" for column, value in columns.items()]


def _value(tool: str, name: str, declared: Property) -> str:
    """A date stays ISO 8601 text, since Hive's TIMESTAMP would lose its zone."""
    found = f"if(tool = {_literal(tool)} AND property = {_literal(name)}, `value`, NULL)"
    if f"{tool}.{name}" in _FLAGS:
        return f"count({found}) > 0"
    if declared.repeats and name in ("mime", "puid") and declared.type == "text":  # So that one can group by them.
        return f"nullif(concat_ws(', ', sort_array(collect_set({found}))), '')"
    if declared.type in _TYPES:
        found = f"{found} = 'true'" if declared.type == "boolean" else f"CAST({found} AS {_TYPES[declared.type]})"
    return f"collect_list({found})" if declared.repeats else f"max({found})"
