"""What to read: the inputs that the user names, or those of a saved inventory, narrowed to the chosen members."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import asdict, replace

from archiventory.errors import UsageError
from archiventory.extraction.choice import spellings
from archiventory.extraction.layout import is_output
from archiventory.extraction.picking import PickedSource
from archiventory.inputs import Inputs, Source, container_of, find_sources
from archiventory.inputs.source import prefixes
from archiventory.inventory.manifest import MANIFEST, LedgerEntry, inside, read_ledger, read_manifest
from archiventory.rows import escape
from archiventory.settings import Settings
from archiventory.storage import StorageError, public_uri, store_for
from archiventory.storage.local import local_path

# A seek reads ahead, so where more than this share of an input's members is wanted it is quicker to read them all.
_MOST_SOUGHT = 0.1
_ALWAYS_SOUGHT = 16


def inventory_among(inputs: Inputs) -> str | None:
    for path in inputs.paths:
        with contextlib.suppress(StorageError):
            if store_for(path).stat(path).is_folder and store_for(path).stat(inside(path, MANIFEST)):
                if len(inputs.paths) > 1 or inputs.lists:
                    raise UsageError(f"{public_uri(path)} is a saved inventory, and so must be the only input")
                return path
    return None


def as_scanned(settings: Settings, inventory: str) -> Settings:
    """With the settings that decided the inventory's identifiers."""
    saved = read_manifest(inventory).settings
    limits = replace(settings.limits, depth=saved["limits"]["depth"])
    return replace(settings, limits=limits, zip_code_page=saved["zip_code_page"])


def named_sources(inputs: Inputs, identifiers: Sequence[str] | None, folder: str) -> Sequence[Source]:
    """What an earlier run wrote in `folder` is left out, unless it is named."""
    named = set(map(local_path, inputs.paths))
    sources = [source for source in find_sources(inputs) if source.uri in named or not is_output(source.uri, folder)]
    if identifiers is None:
        return sources
    wanted = _by_input(identifiers, {source.name for source in sources})
    return [_picked(source, wanted[source.name], {}) for source in sources if source.name in wanted]


def inventoried_sources(inventory: str, identifiers: Sequence[str] | None) -> Sequence[Source]:
    ledger = read_ledger(inventory)
    if identifiers is None:
        return [Source(entry.name, entry.path, entry.size, entry.modified) for entry in ledger]
    wanted = _by_input(identifiers, {entry.name for entry in ledger})
    ledger = [entry for entry in ledger if entry.name in wanted]
    sought = [entry.name for entry in ledger if _is_worth_seeking(entry, len(wanted[entry.name]))]
    offsets = _offsets(inventory, (identifier for name in sought for identifier in wanted[name])) if sought else {}
    return [_picked(Source(entry.name, entry.path, entry.size), wanted[entry.name], offsets) for entry in ledger]


def _by_input(identifiers: Sequence[str], names: Collection[str]) -> dict[str, set[str]]:
    wanted = defaultdict(set)
    for typed in identifiers:
        for identifier in spellings(typed):
            wanted[container_of(identifier, names)].add(identifier)
    if wanted and names and wanted.keys().isdisjoint(names):
        given, name = escape(identifiers[0]), escape(min(names))
        raise UsageError(
            f"{given} is no identifier of these inputs: one starts with an input's name, as in {name}/...; "
            "from `query`, select the column identifier"
        )
    return wanted


def _picked(source: Source, wanted: set[str], offsets: dict[str, int]) -> PickedSource:
    around = {place: offsets[place] for place in _places(wanted) if place in offsets}
    return PickedSource(**asdict(source), wanted=frozenset(wanted), offsets=around)


def _places(identifiers: Iterable[str]) -> set[str]:
    """The identifiers, and all that could be those of members that hold them."""
    return {place for identifier in identifiers for place in (identifier, *prefixes(identifier))}


def _is_worth_seeking(entry: LedgerEntry, wanted: int) -> bool:
    if entry.format not in ("warc", "arc") or wanted > max(_ALWAYS_SOUGHT, entry.members * _MOST_SOUGHT):
        return False
    try:
        now = store_for(entry.path).stat(entry.path)
    except StorageError:
        return False
    return (now.size, now.modified) == (entry.size, entry.modified)


def _offsets(inventory: str, identifiers: Iterable[str]) -> dict[str, int]:
    """Of the records, in the inputs themselves, that are or hold these members."""
    from archiventory.inventory.relation import open_inventory

    with open_inventory(inventory) as opened:
        opened.create_table("sought", [{"place": place} for place in _places(identifiers)], {"place": "VARCHAR"})
        found = opened.sql("""
            SELECT identifier, max(value) FILTER (property = 'offset')::BIGINT AS start FROM rows
            WHERE tool = 'record' AND property IN ('offset', 'depth') AND identifier IN (FROM sought)
            GROUP BY identifier HAVING count(*) FILTER (property = 'depth') = 0""")
        return dict(found.fetchall())
