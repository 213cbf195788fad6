"""The panels that describe the whole inventory."""

from archiventory.console.summary import plural
from archiventory.views.report.counts import EXAMPLES, MEASURES, MOST_LINES, Counts
from archiventory.views.report.model import Amount, Heading, Line, Panel

_PARTS = {
    "top": ("Captures and files", "What the inputs hold at their top level"),
    "nested": ("Nested files", "Found inside members that are containers themselves"),
    "redirect": ("Redirects", "The server answered with status 3xx"),
    "error page": ("Error pages", "The server answered with status 4xx or 5xx"),
    "dns": ("DNS lookups", "The crawler's own records"),
    "revisit": ("Revisits", "Unchanged since an earlier capture, so not stored again"),
    "skipped": ("Skipped", "Their hashes were known already, so no tool ran"),
    "unread": ("Unread", "Listed in a container, but their content could not be read"),
}


def coverage(counts: Counts) -> Panel:
    """Every member, in exactly one line."""
    panel = counts.new_panel("coverage", "What is counted", [Heading("Part"), Heading("Meaning")])
    panel.headings[2] = Heading("Members", "count")
    query = f"SELECT CASE WHEN kind = 'content' THEN scope ELSE kind END AS part, {MEASURES} FROM alike GROUP BY part"
    found = {part: measures for part, *measures in counts.rows(query)}
    for part, cells in _PARTS.items():
        if part in found:
            counts.add(panel, cells, found[part])
    panel.summary = "Each member of the collection belongs to one of these parts."
    if "top" in found and not counts.has_sizes:
        panel.summary += (
            " To get sizes, and to set redirects, error pages and nested files apart, scan with --add record."
        )
    return panel


def unopened(counts: Counts) -> Panel:
    """Archives of a kind that is not read, and containers that lie too deep."""
    panel = counts.new_panel("unopened", "Archives that were not opened", [Heading("Type", "code")])
    query = f"SELECT coalesce(mime, ''), {MEASURES} FROM alike WHERE NOT opened GROUP BY 1 ORDER BY members DESC, 1"
    for mime, *measures in counts.rows(query):
        counts.add(panel, [mime], measures)
    panel.summary = "Each is counted as one file. What it holds is not in this report."
    return panel


def troubles(counts: Counts) -> Panel:
    headings = [Heading("Container", "code"), Heading("Errors", "count"), Heading("Warnings", "count")]
    panel = Panel("troubles", "Errors and warnings", headings=[*headings, Heading("First cause")])
    errors = warnings = 0
    for *cells, positions in counts.rows(f"""
        SELECT container, coalesce(sum(len(errors)), 0), coalesce(sum(len(warnings)), 0),
            coalesce(arg_min(errors[1], position), arg_min(warnings[1], position)),
            coalesce(min(position, {EXAMPLES}) FILTER (errors IS NOT NULL), min(position, {EXAMPLES}))
        FROM typed_entries WHERE other IS NOT NULL AND coalesce(errors, warnings) IS NOT NULL
            AND container NOT IN (SELECT name FROM inputs WHERE missing AND (size IS NOT NULL OR members > 0))
        GROUP BY container ORDER BY 2 DESC, 3 DESC, 1"""):
        errors, warnings, panel.groups = errors + cells[1], warnings + cells[2], panel.groups + 1
        if len(panel.lines) < MOST_LINES:
            panel.lines.append(Line(cells, positions))
    panel.found = Amount(errors)
    panel.summary = f"{plural(errors, 'error')} and {plural(warnings, 'warning')} in the whole inventory."
    if panel.groups:
        panel.summary += " An error means that something was lost; a warning, that something was odd."
    return panel
