"""Compares a run with the inventory that it continues: may it, and what is left to do?"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from archiventory.errors import UsageError
from archiventory.inputs import Source
from archiventory.inputs.names import settle_names
from archiventory.inventory.manifest import LedgerEntry, Manifest
from archiventory.inventory.moves import STILL_BEING_WRITTEN, locate


def check_same_answers(saved: Manifest, now: Manifest) -> None:
    """Refuse to mix rows that different tools, signatures or options made."""
    before, after = _what_shapes_rows(saved), _what_shapes_rows(now)
    for key in {**before, **after}:
        if before.get(key) != after.get(key):
            raise UsageError(
                f"cannot resume: {key} was {before.get(key, 'not set')} and is now {after.get(key, 'not set')}. "
                "Use the same tools, signatures and settings, or a new folder"
            )


def raises_a_limit(saved: Manifest, now: Manifest) -> bool:
    """Then what ended in an error may now be read."""
    before = saved.settings.get("limits", {})
    return any(value > before.get(key, value) for key, value in now.settings.get("limits", {}).items())


def _what_shapes_rows(manifest: Manifest) -> dict[str, Any]:
    facts: dict[str, Any] = {"the stack": ",".join(sorted(manifest.tools))}
    for tool, versions in manifest.tools.items():
        facts |= {f"{tool}'s {key}": version for key, version in versions.items()}
        options = manifest.settings.get("tool", {}).get(tool, {})
        # The versions tell which signatures are used; where they lie does not matter.
        facts |= {f"{tool}'s option {key}": value for key, value in options.items() if key != "signatures"}
    facts["the depth"] = manifest.settings.get("limits", {}).get("depth")
    facts["the ZIP code page"] = manifest.settings.get("zip_code_page")
    return facts


@dataclass
class Backlog:
    sources: list[Source] = field(default_factory=list)
    """To be scanned."""
    stale: list[LedgerEntry] = field(default_factory=list)
    """Entries whose rows the coming ones replace."""
    unchanged: int = 0
    unchecked: int = 0
    """Done before, but out of reach now."""


def backlog(sources: Sequence[Source], ledger: Sequence[LedgerEntry], *, retry_errors: bool) -> Backlog:
    """Name the sources, find those to scan, and mark the entries of vanished inputs as missing."""
    paths = {source.path for source in sources if not source.missing}
    locate(ledger, sources)
    settle_names(sources, {entry.path: entry.name for entry in ledger})

    by_name = {entry.name: entry for entry in ledger}
    work = Backlog(
        stale=[
            entry
            for entry in ledger
            if entry.missing
            and entry.path.endswith(STILL_BEING_WRITTEN)
            and entry.path.removesuffix(STILL_BEING_WRITTEN) in paths
        ]
    )
    for source in sources:
        done = by_name.get(source.name)
        if done and done.part and done.size is not None and source.size is None:
            work.unchecked += not source.missing
        elif done and _is_current(done, source) and not (retry_errors and done.errors):
            work.unchanged += 1
        else:
            work.sources.append(source)
            work.stale += [done] if done else []
    return work


def _is_current(done: LedgerEntry, source: Source) -> bool:
    return done.state != "retry" and (done.size, done.modified) == (source.size, source.modified)
