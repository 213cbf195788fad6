"""A report's short form, for the terminal."""

import shutil
import textwrap
from typing import Any

from archiventory.console.summary import plural
from archiventory.rows import escape
from archiventory.views.examples import example_text
from archiventory.views.report.figures import percent, size_text
from archiventory.views.report.model import Panel, Report
from archiventory.views.terminal import Figure, print_table

_LINES = {"coverage": 10, "formats": 10, "types": 5}
_OTHER_LINES = 3


def print_report(report: Report) -> None:
    scanned = f", scanned {report.scanned}" if report.scanned else ""
    print(f"{escape(report.collection or 'Inventory')}: {plural(report.inputs, 'input')}{scanned}")
    _print_panel(report.coverage)
    if report.first.total.members:
        print()
        _print_wrapped(f"The figures below cover {report.first.scope.covers}. --scope chooses another part.")
        for panel in report.first.panels.values():
            _print_panel(panel)
    else:
        print("\nThere are no members to describe.")
    if report.unopened.lines:
        _print_panel(report.unopened)
    _print_panel(report.troubles)
    print("\nFor examples, charts and whole tables, add -o report.html")


def _print_panel(panel: Panel) -> None:
    print(f"\n{panel.title}")
    _print_wrapped(f"Not known: scan with --add {panel.needs}." if panel.needs else panel.summary, "  ")
    if lines := panel.lines[: _LINES.get(panel.key, _OTHER_LINES)]:
        kinds = [heading.kind for heading in panel.headings]
        cells = [list(map(_cell, kinds, line.cells)) for line in lines]
        print_table([heading.label for heading in panel.headings], cells, "  ")
        if panel.groups > len(lines):
            print(f"  and {panel.groups - len(lines):,} more")


def _print_wrapped(text: str, indent: str = "") -> None:
    print(
        textwrap.fill(
            text,
            min(shutil.get_terminal_size().columns, 120),
            initial_indent=indent,
            subsequent_indent=indent,
            break_on_hyphens=False,
        )
    )


def _cell(kind: str, value: Any) -> object:
    if kind in ("bytes", "share"):
        return Figure(size_text(value) if kind == "bytes" else percent(value))
    if kind == "formats":
        value = " + ".join(" ".join(filter(None, found)) for found in value)
    if kind == "digest":
        return value[:12]
    if kind == "answer":
        value = value.text or "-"
    return value if kind == "count" else example_text(value, 100)
