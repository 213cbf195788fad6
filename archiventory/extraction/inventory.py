"""A saved inventory as what to extract from: its inputs, read as its scan read them, and the bytes that it expects."""

import contextlib
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec.structs import asdict, replace

from archiventory.errors import UsageError
from archiventory.extraction.choice import spellings
from archiventory.extraction.picking import NUMBER, PickedSource, by_input, picked, places_of, unnumbered
from archiventory.extraction.staging import Staged
from archiventory.inputs import Inputs, Source, container_of
from archiventory.inputs.find import find_unsettled
from archiventory.inventory.folder import MANIFEST, inside
from archiventory.inventory.ledger import LedgerEntry, key_of, read_ledger
from archiventory.inventory.manifest import FORMAT_1_CONTAINERS, read_manifest
from archiventory.inventory.signatures import own_signatures
from archiventory.scanning.plan import Plan
from archiventory.settings import Limits
from archiventory.storage import StorageError, public_uri, store_for
from identifiers.pronom import releases

# A seek reads ahead, so where more than this share of an input's members is wanted it is quicker to read them all.
_MOST_SOUGHT = 0.1
_ALWAYS_SOUGHT = 16
_NO_LIMIT = 1 << 60
_STRONGEST_FIRST = ("sha256", "sha512", "sha384", "sha224", "sha1", "md5", "crc32", "adler32")
_BATCH = 50_000


def inventory_among(inputs: Inputs) -> "SavedInputs | None":
    for path in inputs.paths:
        with contextlib.suppress(StorageError):
            if store_for(path).stat(path).is_folder and store_for(path).stat(inside(path, MANIFEST)):
                return SavedInputs(path, replace(inputs, paths=[other for other in inputs.paths if other != path]))
    return None


class SavedInputs:
    """`urls` name inputs of the inventory again, with the queries and passwords that it does not store."""

    def __init__(self, folder: str, urls: Inputs) -> None:
        self._folder, self._manifest = folder, read_manifest(folder)
        self._ledger = {entry.name: entry for entry in read_ledger(folder)}
        self._uris = self._match(find_unsettled(urls) if urls.paths or urls.lists else ())
        # On disk, since an inventory can list millions.
        self._expected = sqlite3.connect("")
        self._expected.execute(
            "CREATE TABLE expected (identifier PRIMARY KEY, input, size, algorithm, digest, offset, unnumbered)"
        )
        self._expected.execute("CREATE INDEX repeats ON expected (unnumbered) WHERE unnumbered IS NOT NULL")
        self._expected.execute("CREATE INDEX by_input ON expected (input)")
        self._is_unchanged: dict[str, bool] = {}
        self._seekable: set[str] = set()
        self.algorithms: set[str] = set()
        """Of the hashes that `objection` needs, once `sources` has been called."""

    def close(self) -> None:
        self._expected.close()

    def _match(self, given: Sequence[Source]) -> dict[str, str]:
        by_path = defaultdict(list)
        for entry in self._ledger.values() if given else ():
            by_path[public_uri(entry.exact_path)].append(entry)
        uris = {}
        for source in given:
            key = key_of(source, self._manifest.id)
            alike = by_path[key[0]] if source.uri.lower().startswith(("http://", "https://")) else []
            if exact := [entry for entry in alike if entry.key == key]:
                uris[exact[0].name] = source.uri
            # A URL may have been signed again. If it gives another file, the hashes will show that.
            elif len(fitting := [entry for entry in alike if len(alike) == 1 or entry.size == source.size]) == 1:
                uris.setdefault(fitting[0].name, source.uri)
            else:
                raise UsageError(
                    f"{public_uri(self._folder)} is a saved inventory, so any other input must be the URL of one of "
                    f"its own; {source.path} is not"
                )
        return uris

    def as_scanned(self, plan: Plan) -> Plan:
        """With all that decided the inventory's members. Plug-ins are never imported on an inventory's word."""
        settings, own = plan.settings, self._manifest.own_settings()
        stated = self._manifest.settings.get("limits", {})
        limits = {name: max(given, stated.get(name, _NO_LIMIT)) for name, given in asdict(settings.limits).items()}
        settings = replace(
            settings,
            limits=replace(Limits(**limits), depth=own.limits.depth),
            zip_code_page=own.zip_code_page,
            keep_shut=own.keep_shut,
            container={
                name: settings.container.get(name, {}) | own.container.get(name, {})
                for name in self._manifest.containers
            },
        )
        plan = replace(plan.limited_to(self._manifest.containers), settings=settings)
        self._seekable = {name for name in plan.containers if plan.create_format(name).can_seek}
        if (folder := own_signatures(self._folder, self._manifest)) is None:
            return plan
        if plan.signatures:
            return replace(plan, document_signatures=folder or str(releases.in_use().binary.parent))
        return replace(plan, settings=settings.with_options("droid", signatures=folder))

    def by_plan(self, plan: Plan, sources: Sequence[Source]) -> list[tuple[Plan, list[Source]]]:
        """Inputs whose rows are of format 1 were read with fewer formats, and with no allowance."""
        limits = replace(plan.settings.limits, input_bytes=_NO_LIMIT, input_members=_NO_LIMIT)
        first = replace(plan.limited_to(FORMAT_1_CONTAINERS), settings=replace(plan.settings, limits=limits))
        old, new = list[Source](), list[Source]()
        for source in sources:
            (old if self._is_format_1(source.name) else new).append(source)
        return [group for group in ((first, old), (plan, new)) if group[1]]

    def _is_format_1(self, name: str) -> bool:
        return name in self._ledger and self._ledger[name].rows_version == 1 and bool(self._ledger[name].part)

    def sources(self, identifiers: Sequence[str] | None) -> Sequence[Source]:
        if identifiers is None:
            self._read_expectations(self._ledger.keys(), None)
            return list(map(self._source, self._ledger.values()))
        wanted = by_input(identifiers, self._ledger)
        self._read_expectations(wanted.keys(), places_of(meant for each in wanted.values() for meant in each))
        offsets = dict(self._expected.execute("SELECT identifier, offset FROM expected"))
        wanted = defaultdict(set)
        for typed in identifiers:  # The likeliest spelling that the inventory lists is the one that is meant.
            for meant in [spelling for spelling in spellings(typed) if spelling in offsets][:1] or spellings(typed):
                wanted[container_of(meant, self._ledger)].add(meant)
        offsets = {identifier: offset for identifier, offset in offsets.items() if offset is not None}
        return [self._picked(entry, wanted[name], offsets) for name, entry in self._ledger.items() if name in wanted]

    def _picked(self, entry: LedgerEntry, wanted: set[str], offsets: dict[str, int]) -> PickedSource:
        if self._is_worth_seeking(entry, wanted):
            return picked(self._source(entry), wanted, offsets)
        repeats = frozenset(map(unnumbered, (each for each in wanted if unnumbered(each) != each)))
        source = picked(self._source(entry), wanted, {})
        return replace(source, renumbered=repeats) if self._is_format_1(entry.name) else source

    def _source(self, entry: LedgerEntry) -> Source:
        source = entry.source()
        return replace(source, uri=self._uris[entry.name], problem="") if entry.name in self._uris else source

    def _is_worth_seeking(self, entry: LedgerEntry, wanted: Collection[str]) -> bool:
        is_few = len(wanted) <= max(_ALWAYS_SOUGHT, entry.members * _MOST_SOUGHT)
        return is_few and entry.format in self._seekable and self._looks_unchanged(entry.name)

    def _looks_unchanged(self, name: str) -> bool:
        if name not in self._is_unchanged:
            source = self._source(self._ledger[name])
            self._is_unchanged[name] = False
            with contextlib.suppress(StorageError):
                now = None if source.problem else store_for(source.uri).stat(source.uri)
                self._is_unchanged[name] = bool(now and (now.size, now.modified) == (source.size, source.modified))
        return self._is_unchanged[name]

    def _read_expectations(self, names: Collection[str], identifiers: Collection[str] | None) -> None:
        from archiventory.inventory.tables import Inventory
        from archiventory.inventory.tables.sql import literal

        chosen = self._manifest.own_settings().tool.get("hash", {}).get("algorithms", ["sha1"])
        algorithm = next((name for name in _STRONGEST_FIRST if name in chosen), "sha1")
        stored = '"hash.sha1"' if algorithm == "sha1" else f"values_in(other, 'hash', {literal(algorithm)})[1]"
        with Inventory(self._folder, only=names) as inventory:
            places = [{"place": unnumbered(place)} for place in identifiers or ()]
            inventory.create_table("sought", places, {"place": "VARCHAR"})
            result = inventory.connection.execute(f"""
                SELECT identifier, container, size,
                    coalesce(known[1], {literal(algorithm)}), coalesce(known[2], {stored}),
                    CASE WHEN depth = 1 THEN TRY_CAST("record.offset" AS BIGINT) END, nullif(unnumbered, identifier)
                FROM (
                    SELECT *, values_in(other, 'container', 'known')[1].split(':') AS known,
                        regexp_replace(identifier, {literal(NUMBER)}, '\\1', 'g') AS unnumbered
                    FROM typed_entries)
                WHERE (is_examined(kind) OR kind = 'skipped' OR ({identifiers is not None} AND identifier = container
                        AND coalesce(size::VARCHAR, known[2], {stored}) IS NOT NULL))
                    AND ({identifiers is None} OR unnumbered IN (FROM sought))""")
            while rows := result.fetchmany(_BATCH):
                self._expected.executemany("INSERT OR REPLACE INTO expected VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
                self.algorithms |= {row[3] for row in rows if row[4] and row[3] in _STRONGEST_FIRST}

    def listed_as(self, name: str, identifier: str, staged: Staged | None) -> str:
        """Format 1 counted links, folders and ACLs among the repeats of a name, so its numbers may be higher."""
        if staged and self._is_format_1(name):
            select = "SELECT identifier, size, algorithm, digest FROM expected"
            for query, value in (
                (f"{select} WHERE identifier = ?", identifier),
                (f"{select} WHERE unnumbered = ? ORDER BY length(identifier), identifier", unnumbered(identifier)),
            ):
                for listed, size, algorithm, digest in self._expected.execute(query, (value,)):
                    if size in (None, staged.size) and digest in (None, staged.digests.get(algorithm)):
                        return str(listed)
        return identifier

    def lists_non_members(self, name: str) -> bool:
        """Whether rows that no member of this input fits must be those of links, folders and the like."""
        can_tell = not self._manifest.tools.keys().isdisjoint(("record", "hash"))
        return can_tell and self._is_format_1(name) and self._looks_unchanged(name)

    def is_non_member(self, identifier: str) -> bool:
        """Of one that was not met."""
        row = self._expected.execute("SELECT input FROM expected WHERE identifier = ?", (identifier,)).fetchone()
        return bool(row) and self.lists_non_members(row[0])

    def objection(self, name: str, identifier: str, staged: Staged | None) -> str:
        """Call it once for each member that is met. Says why its bytes cannot be taken for the inventory's."""
        query = "SELECT size, algorithm, digest FROM expected WHERE identifier = ?"
        size, algorithm, digest = self._expected.execute(query, (identifier,)).fetchone() or (None, "", None)
        self._expected.execute("DELETE FROM expected WHERE identifier = ?", (identifier,))
        if not staged:
            return ""
        if digest and staged.digests.get(algorithm) != digest:
            return f"its bytes are not those that were scanned: its {algorithm} was {digest}"
        if size is not None and staged.size != size:
            return f"its bytes are not those that were scanned: it had {size} of them, and has {staged.size}"
        entry = self._ledger[name]
        if not digest and identifier != name and "hash" in self._manifest.tools and entry.part and not entry.errors:
            return "it was not in its input when that was scanned"
        if digest or self._looks_unchanged(name):
            return ""
        return "its input has changed since the scan, and the inventory has no hash to check this member against"

    def unmet(self, name: str) -> int:
        """How many of an input's members have not been met."""
        (count,) = self._expected.execute("SELECT count(*) FROM expected WHERE input = ?", (name,)).fetchone()
        return int(count)
