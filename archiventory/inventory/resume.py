"""Compares a run with the inventory that it continues: may it, and what is left to do?"""

import contextlib
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from archiventory.errors import UsageError
from archiventory.inputs import Source
from archiventory.inputs.find import LITTER
from archiventory.inputs.names import settle_names
from archiventory.inventory.ledger import Key, LedgerEntry, key_of
from archiventory.inventory.manifest import Manifest
from archiventory.inventory.moves import StoredDigests, locate, root_of
from archiventory.storage import StorageError, public_uri, store_for
from archiventory.storage.local import STILL_BEING_WRITTEN

_WEB = ("http://", "https://")


def check_same_answers(saved: Manifest, now: Manifest) -> None:
    """Refuse to mix rows that different tools, readers, signatures or options made."""
    before, after = _what_shapes_rows(saved), _what_shapes_rows(now)
    for key in before | after:
        is_newly_installed = key not in before and " reader's " in key  # What it could not read is to be retried.
        if before.get(key) != after.get(key) and not is_newly_installed:
            raise UsageError(
                f"cannot resume: {key} was {before.get(key, 'not set')} and is now {after.get(key, 'not set')}. "
                "Use the same tools, signatures and settings, or a new folder"
            )


def upgraded(saved: Manifest, now: Manifest) -> Manifest:
    """A manifest of format 1 in today's format. What it did not record is taken to be as it is now."""
    return replace(
        saved,
        format_version=now.format_version,
        containers=now.containers,
        documents=saved.documents or now.documents,
        properties=now.properties,
    )


def raises_a_limit(saved: Manifest, now: Manifest) -> bool:
    """Then what ended in an error may now be read."""
    before = saved.settings.get("limits", {})
    return any(value > before.get(key, value) for key, value in now.settings.get("limits", {}).items())


def _what_shapes_rows(manifest: Manifest) -> dict[str, Any]:
    facts: dict[str, Any] = {"the stack": ",".join(sorted(manifest.tools)), **manifest.versions.labelled()}
    for table, names in (("tool", manifest.tools), ("container", manifest.containers)):
        for name in names:
            options = manifest.settings.get(table, {}).get(name, {})
            # The versions tell which signatures are used; where they lie does not matter.
            facts |= {f"{name}'s option {key}": value for key, value in options.items() if key != "signatures"}
    facts["the depth"] = manifest.settings.get("limits", {}).get("depth")
    facts["keep_shut"] = sorted(manifest.settings.get("keep_shut", ()))
    facts["the ZIP code page"] = manifest.settings.get("zip_code_page")
    return facts


@dataclass
class Backlog:
    sources: list[Source] = field(default_factory=list)
    """To be scanned."""
    stale: list[LedgerEntry] = field(default_factory=list)
    """Entries whose rows go, or are replaced by the coming ones."""
    unchanged: int = 0
    unchecked: int = 0
    """Done before, but out of reach now."""
    moved: int = 0
    forgotten: list[str] = field(default_factory=list)
    """Paths that were errors only for not being there, and that are no longer named."""
    emptied: list[str] = field(default_factory=list)
    """Folders that held inputs and now hold nothing, as when a disk is not mounted."""
    secret_names: int = 0
    """Inputs of format 1 that still have a URL's parameters in their names."""
    damaged_parts: dict[str, str] = field(default_factory=dict)


def backlog(
    sources: Sequence[Source],
    ledger: Sequence[LedgerEntry],
    *,
    retry_errors: bool,
    retry_locked: bool = False,
    salt: str = "",
    stored_digests: StoredDigests = lambda _: {},
    lost_rows: Collection[str] = (),
    begun: float = 0,
) -> Backlog:
    """Name the sources, find those to scan, and mark the entries of vanished inputs as missing.

    The inputs that have `lost_rows` are scanned again even if this run does not name them. `begun` is when the
    inventory was.
    """
    by_key: dict[Key, Source] = {}
    for source in sources:
        by_key.setdefault(key_of(source, salt), source)
    places = [public_uri(entry.exact_path) for entry in ledger]
    were_missing = {entry.name for entry in ledger if entry.missing}
    renamed = locate(ledger, by_key, salt, stored_digests)
    work = Backlog()
    for entry, place in zip(ledger, places, strict=True):
        work.moved += entry.name in renamed or public_uri(entry.exact_path) != place
    kept = _without_stale(ledger, by_key, renamed, work)
    work.emptied = _emptied_folders(kept, by_key, were_missing, begun)
    work.secret_names = sum(map(_has_secret_name, kept))

    done = {entry.key: entry for entry in kept}
    changed = {
        entry.path
        for entry in kept
        if entry.key in by_key and by_key[entry.key].size is not None and not _is_alike(entry, by_key[entry.key])
    }

    def must_scan(entry: LedgerEntry) -> bool:
        # Format 1 did not tell a locked entry from a damaged one.
        is_locked = entry.locked or (entry.rows_version == 1 and entry.state == "damaged")
        volumes = (f"{entry.path.rpartition('/')[0]}/{name}" for name in entry.volumes)
        return (retry_errors and entry.errors > 0) or (retry_locked and is_locked) or not changed.isdisjoint(volumes)

    settle_names([source for key, source in by_key.items() if key not in done], [entry.name for entry in kept])
    for key, source in by_key.items():
        if earlier := done.get(key):
            source.name = earlier.name
            _compare(earlier, source, work, must_scan=must_scan(earlier))
        else:
            work.sources.append(source)
    for entry in kept:
        if entry.name in lost_rows and entry.key not in by_key:
            work.sources.append(entry.source())
            work.stale.append(entry)
    return work


def _is_alike(entry: LedgerEntry, source: Source) -> bool:
    return (entry.size, entry.modified) == (source.size, source.modified)


def _compare(done: LedgerEntry, source: Source, work: Backlog, *, must_scan: bool) -> None:
    if done.part and done.size is not None and source.size is None:
        work.unchecked += not source.missing
    elif _has_secret_name(done):
        work.unchecked += 1
    elif must_scan or done.state == "retry" or not _is_alike(done, source):
        work.sources.append(source)
        work.stale.append(done)
    else:
        work.unchanged += 1
        if done.rows_version == 1 and done.format not in ("", "file") and (done.own_rows_failed or not done.own_part):
            source.lacks_only_own_rows = True
            work.sources.append(source)


def _without_stale(
    ledger: Sequence[LedgerEntry], sources: Mapping[Key, Source], renamed: Collection[str], work: Backlog
) -> list[LedgerEntry]:
    """Leaves out the entries that no longer stand for anything, so that their names are free."""
    kept = []
    for entry in ledger:
        finished = (entry.exact_path.removesuffix(STILL_BEING_WRITTEN), "")
        if entry.name in renamed or _can_shed_secret(entry, sources):
            work.stale.append(entry)
        elif entry.key in sources and not (entry.missing and finished != entry.key):
            kept.append(entry)
        elif entry.missing and not entry.url_digest and finished in sources and not sources[finished].missing:
            work.stale.append(entry)
        elif entry.key not in sources and _was_only_a_mistake(entry, sources):
            work.stale.append(entry)
            work.forgotten += [entry.path] * entry.missing
        else:
            kept.append(entry)
    return kept


def _has_secret_name(entry: LedgerEntry) -> bool:
    """Format 1 could leave a URL's query or `;` parameters in its name, and so in all its identifiers."""
    return entry.rows_version == 1 and entry.path.lower().startswith(_WEB) and ("?" in entry.name or ";" in entry.name)


def _can_shed_secret(entry: LedgerEntry, sources: Mapping[Key, Source]) -> bool:
    """By being scanned again under a clean name, unless that would put an error in the place of its members."""
    if not (_has_secret_name(entry) and (source := sources.get(entry.key))):
        return False
    return source.size is not None or source.modified is not None or not (entry.members and entry.part)


def _was_only_a_mistake(entry: LedgerEntry, sources: Mapping[Key, Source]) -> bool:
    """A path that was mistyped, or a folder that could not be listed and now has been."""
    if entry.size is not None or entry.members or entry.state != "retry" or not (entry.part or entry.missing):
        return False
    if entry.missing or entry.path.lower().startswith(_WEB):
        return entry.missing
    with contextlib.suppress(StorageError):
        store = store_for(path := entry.exact_path)
        return store.stat(path).is_folder and all((file.uri, "") in sources for file in store.walk(path))
    return False


def _emptied_folders(
    ledger: Sequence[LedgerEntry], sources: Collection[Key], were_missing: Collection[str], begun: float
) -> list[str]:
    """Each is told once, since its files may have been deleted. But one that is older than the inventory has had
    nothing deleted from it: a disk lay over it, and that is told for as long as it is part of what is scanned."""
    gone = [entry for entry in ledger if entry.is_gone]
    scanned = {root_of(entry) for entry in ledger if entry.key in sources} if gone else set()
    emptied, seen = [], set()
    for entry in gone:
        folder, is_news = os.path.dirname(entry.exact_path), entry.name not in were_missing
        while folder.startswith("/") and (folder, is_news) not in seen:
            seen.add((folder, is_news))
            with contextlib.suppress(OSError), os.scandir(folder) as listing:
                is_told = is_news or (root_of(entry) in scanned and os.stat(folder).st_mtime < begun)
                emptied += [folder] * (is_told and all(LITTER.fullmatch(found.name) for found in listing))
                break
            folder = os.path.dirname(folder)
    return list(dict.fromkeys(emptied))
