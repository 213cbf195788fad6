"""What a collection holds, what is unknown or broken, and where the answers differ."""

from collections.abc import Sequence

from archiventory.inventory.tables import Inventory
from archiventory.views.report import collection
from archiventory.views.report.counts import Counts
from archiventory.views.report.findings import ScopeReader
from archiventory.views.report.model import SCOPES, Line, Report


def build_report(inventory: Inventory, first_scope: str | None = None) -> Report:
    """Without `first_scope`, the first that has members is shown."""
    counts = Counts(inventory)
    filled = [scope for scope in SCOPES if counts.amount(scope).members]
    scopes = filled[:1] if len(filled) == 2 else filled  # Else "everything" would repeat the only other one.
    first = next(scope for scope in (*scopes, *SCOPES) if first_scope in (None, scope.key))
    findings = [ScopeReader(counts, scope).findings() for scope in SCOPES if scope in (first, *scopes)]
    manifest = inventory.manifest
    report = Report(
        collection=inventory.collection,
        scanned=manifest.created[:10] if manifest else "",
        notices=inventory.notices,
        inputs=next(counts.rows("SELECT count(*) FROM input_names"))[0] - sum(e.is_gone for e in inventory.ledger),
        revisits=next(counts.rows("SELECT coalesce(sum(members), 0) FROM alike WHERE kind = 'revisit'"))[0],
        coverage=collection.coverage(counts),
        scopes=findings,
        first=next(found for found in findings if found.scope == first),
        unopened=collection.unopened(counts),
        troubles=collection.troubles(counts),
        engines=manifest.tools if manifest else {tool: {} for tool in sorted(counts.tools - {"container"})},
    )
    panels = [report.coverage, report.unopened, report.troubles]
    panels += [panel for found in findings for panel in found.panels.values()]
    _fill_examples(counts, [line for panel in panels for line in panel.lines])
    return report


def _fill_examples(counts: Counts, lines: Sequence[Line]) -> None:
    wanted = [{"position": position} for line in lines for position in line.positions]
    counts.inventory.create_table("wanted", wanted, {"position": "BIGINT"})
    identifiers = dict(counts.rows("SELECT position, identifier FROM entries SEMI JOIN wanted USING (position)"))
    for line in lines:
        line.examples = [identifiers[position] for position in line.positions]
