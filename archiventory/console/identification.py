"""One file's rows as a table for a person."""

from collections.abc import Mapping, Sequence
from typing import Any

from archiventory.rows import Row, escape
from identifiers.pronom.findings import UNKNOWN_PUID

LONGEST_VALUE = 200


def show_identification(name: str, rows: Sequence[Row], formats: Mapping[str, Mapping[str, Any]]) -> None:
    """Properties of the form `Directory.Tag` are grouped under their directory."""
    groups: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for row in rows:
        directory, _, label = row.property.partition(".") if "." in row.property else ("", "", row.property)
        groups.setdefault((row.tool, escape(directory)), []).append((escape(label), _value(row, formats)))
    tool_width = max(len(row.tool) for row in rows)
    plain_width = max((len(row.property) for row in rows if "." not in row.property), default=0)

    print(escape(name))
    previous = ""
    for (tool, directory), findings in groups.items():
        if directory:
            width = max(len(label) for label, _ in findings)
            lines = [directory, *(f"  {label:<{width}}  {value}" for label, value in findings)]
        else:
            lines = [f"{label:<{plain_width}}  {value}" for label, value in findings]
        for line in lines:
            print(f"  {'' if tool == previous else tool:<{tool_width}}  {line}")
            previous = tool
    print(flush=True)


def _value(row: Row, formats: Mapping[str, Mapping[str, Any]]) -> str:
    value = escape(row.value)
    if row.property == "puid" and (known := formats.get(row.value)):
        return f"{value}  {known['name']} {known['version']}".rstrip()
    if row.property == "puid" and row.value == UNKNOWN_PUID:
        return f"{value}  (no signature matches)"
    if len(value) > LONGEST_VALUE and row.property not in ("error", "warning"):
        return f"{value[:LONGEST_VALUE]}... ({len(value):,} characters)"
    return value
