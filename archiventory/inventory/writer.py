"""Writes a saved inventory so that it can be continued from any moment.

Every change is a new part followed by a new ledger, each put in place atomically. A part that the ledger does not
list is a leftover, and the next run removes it.
"""

import contextlib
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import IO, NamedTuple

import msgspec

from archiventory.errors import ArchiventoryError, UsageError
from archiventory.inputs import Source
from archiventory.inventory import folder as files
from archiventory.inventory.folder import PART, inside
from archiventory.inventory.hashes import own_digests
from archiventory.inventory.ledger import LedgerEntry, Part, State, key_of, read_ledger, seal_ledger, write_ledger
from archiventory.inventory.lock import locked
from archiventory.inventory.manifest import FORMAT_VERSION, Manifest, read_manifest, write_manifest
from archiventory.inventory.parts import PartDraft, check_parts, read_part, scratch_folder, without
from archiventory.inventory.resume import Backlog, backlog, check_same_answers, raises_a_limit, upgraded
from archiventory.inventory.signatures import save_signatures
from archiventory.scanning.plan import Plan
from archiventory.scanning.results import Chunk, End, Tally
from archiventory.storage import NotFound, public_uri, store_for
from archiventory.storage.local import UNFINISHED_PREFIX
from identifiers.pronom import releases
from identifiers.pronom.formats import format_table

PART_BYTES = 256 << 20
# A part is committed after a tenth of the time run so far: little is ever at stake, and parts stay few.
COMMIT_SECONDS = (1, 600)
_ROWS_IN_MEMORY = 4 << 20


class Scanned(NamedTuple):
    source: Source
    tally: Tally
    end: End


class InventoryWriter:
    """A context manager. Making one only checks the folder; `begin` is the first to write."""

    def __init__(self, folder: str, *, resume: bool, compress: bool = False) -> None:
        self.folder, self.compress = folder, compress
        self._store = store_for(folder)
        self._ledger: dict[str, LedgerEntry] = {}
        self._unfinished: dict[str, tuple[IO[bytes], Tally]] = {}
        self._draft: PartDraft | None = None
        self._drafted: list[Scanned] = []
        self._draft_bytes = self._next_part = 0
        self._started = self._committed = time.monotonic()
        self._resume = resume
        self._held = contextlib.ExitStack()
        self.check_lock: Callable[[], None] = lambda: None
        """Call it before changing the folder."""
        self.saved = self._saved_manifest(self._check_folder())
        """The manifest of the inventory that is continued, if there is one."""

    def __enter__(self) -> "InventoryWriter":
        return self

    def __exit__(self, *_: object) -> None:
        if self._draft:
            self._draft.discard()
        for rows, _tally in self._unfinished.values():
            with contextlib.suppress(OSError):
                rows.close()
        self._held.close()

    @property
    def errors(self) -> int:
        """Error rows of the inputs that are still there, those of earlier runs included."""
        return sum(entry.errors for entry in self._ledger.values() if not entry.is_gone)

    @property
    def missing(self) -> int:
        return sum(entry.is_gone for entry in self._ledger.values())

    def begin(self, sources: Sequence[Source], manifest: Manifest, plan: Plan) -> Backlog:
        """Name the sources, clear away what is unfinished or out of date, and say what is left to scan."""
        self.check_lock = self._held.enter_context(locked(self.folder))
        names = self._check_folder()
        saved = self._saved_manifest(names)
        kept = manifest if not saved else upgraded(saved, manifest) if saved.format_version == 1 else saved
        check_same_answers(kept, manifest)
        self._salt = kept.id
        ledger = read_ledger(self.folder) if saved else []
        listed = {part.name for entry in ledger for part in entry.parts}
        sound, damaged = check_parts(self.folder, ledger, kept, {name: inside(self.folder, name) for name in listed})
        lost_rows = {entry.name for entry in ledger if not _take_checked_parts(entry, sound)}
        work = backlog(
            sources,
            ledger,
            retry_errors=raises_a_limit(kept, manifest),
            retry_locked=bool(plan.passwords),
            salt=kept.id,
            stored_digests=partial(own_digests, self.folder),
            lost_rows=lost_rows,
            begun=datetime.fromisoformat(kept.created).timestamp(),
        )
        work.damaged_parts = damaged

        self._delete([files.SUCCESS])
        self._delete(name for name in names if _is_leftover(name) and name not in listed)
        if saved and saved.format_version == 1:  # First, so that an older release will not touch what follows.
            save_signatures(self.folder, releases.pinned(plan.signatures))
            write_manifest(self.folder, kept)
        self.compress |= any(name.endswith(".gz") for name in listed)
        numbered = (PART.fullmatch(name.removeprefix(files.DAMAGED_PREFIX)) for name in {*listed, *_set_aside(names)})
        self._next_part = 1 + max((int(match[1]) for match in numbered if match), default=-1)
        self._ledger = {entry.name: entry for entry in ledger}
        self._keep_as_evidence(name for name in damaged if name in names)
        self._drop_rows(work)
        self.check_lock()
        write_ledger(self.folder, self._ledger.values())
        self._delete(listed - {part.name for entry in self._ledger.values() for part in entry.parts})
        if not saved:
            files.write(self.folder, files.FORMATS, msgspec.json.encode(format_table(plan.signatures)))
            save_signatures(self.folder, releases.pinned(plan.signatures))
        if not saved or kept.settings.get("limits") != manifest.settings["limits"]:
            kept.settings["limits"] = manifest.settings["limits"]
            write_manifest(self.folder, kept)
        return work

    def add(self, chunk: Chunk[bytes]) -> None:
        name = chunk.source.name
        if name not in self._unfinished:
            waiting = tempfile.SpooledTemporaryFile(_ROWS_IN_MEMORY, dir=scratch_folder(self.folder))  # noqa: SIM115
            self._unfinished[name] = waiting, Tally()
        rows, tally = self._unfinished[name]
        try:
            rows.write(chunk.output)
            tally.add(chunk.tally)
            if chunk.end:
                self._draft = self._draft or PartDraft(self.folder, self.new_part_name())
                self._draft_bytes += rows.tell()
                rows.seek(0)
                shutil.copyfileobj(rows, self._draft.rows)
                self._unfinished.pop(name)[0].close()
                self._drafted.append(Scanned(chunk.source, tally, chunk.end))
        except OSError as error:
            raise ArchiventoryError(f"cannot write rows for {public_uri(self.folder)}: {error.strerror}") from error
        soonest, latest = COMMIT_SECONDS
        now = time.monotonic()
        if self._draft_bytes > PART_BYTES or now - self._committed > min(soonest + (now - self._started) / 10, latest):
            self._commit_draft()

    def new_part_name(self) -> str:
        self._next_part += 1
        return f"part-{self._next_part - 1:05}{'.gz' if self.compress else ''}"

    def commit(self, parts: Iterable[tuple[Part, Iterable[Scanned]]]) -> None:
        """Record finished inputs, whose parts are in place already."""
        for part, inputs in parts:
            for scanned in inputs:
                _record(self._ledger[scanned.source.name], scanned, part)
        self.check_lock()
        write_ledger(self.folder, self._ledger.values())
        self._committed = time.monotonic()

    def finish(self) -> None:
        self._commit_draft()
        self.check_lock()
        seal_ledger(self.folder, self._ledger.values())

    def _commit_draft(self) -> None:
        if self._draft:
            self.check_lock()
            self.commit([(self._draft.publish(), self._drafted)])
            self._draft, self._drafted, self._draft_bytes = None, [], 0

    def _drop_rows(self, work: Backlog) -> None:
        """Copy the parts that hold stale rows, without those, and give each source an entry that waits for its own."""
        dropped, earlier = defaultdict(list), {entry.name: entry for entry in work.stale}
        for entry in work.stale:
            del self._ledger[entry.name]
            for part in entry.parts:
                dropped[part.name].append(entry.name)
        for source in work.sources:
            if not source.lacks_only_own_rows:
                self._ledger[source.name] = self._waiting_entry(source, earlier.get(source.name))
            elif (entry := self._ledger[source.name]).own_part:
                dropped[entry.own_part.name].append(entry.name)
                entry.own_part, entry.errors = None, entry.errors - 1
        in_use = {part.name for entry in self._ledger.values() for part in entry.parts}
        copies = {name: self._copy(name, dropped[name]) for name in sorted(in_use & dropped.keys())}
        for entry in self._ledger.values() if copies else ():
            if entry.part in copies:
                entry.keep_in(copies[entry.part])
            entry.own_part = entry.own_part and copies.get(entry.own_part.name, entry.own_part)

    def _waiting_entry(self, source: Source, earlier: LedgerEntry | None) -> LedgerEntry:
        entry = LedgerEntry(source.name, "", source.size, source.modified, "", 0, "retry", rows_version=FORMAT_VERSION)
        entry.place_at(earlier.key if earlier and source == earlier.source() else key_of(source, self._salt))
        entry.missing = source.missing or bool(earlier and earlier.missing and source.uri == earlier.exact_path)
        return entry

    def _copy(self, name: str, left_out: Sequence[str]) -> Part:
        draft = PartDraft(self.folder, self.new_part_name())
        draft.rows.writelines(without(read_part(self.folder, name), left_out))
        self.check_lock()
        return draft.publish()

    def _keep_as_evidence(self, names: Iterable[str]) -> None:
        """A damaged part may hold the only rows that are left of a missing input."""
        for name in names:
            with self._store.open(inside(self.folder, name)) as stream:
                self._store.put(inside(self.folder, files.DAMAGED_PREFIX + name), stream)

    def _saved_manifest(self, names: set[str]) -> Manifest | None:
        is_begun = files.MANIFEST in names or any(map(PART.fullmatch, names))
        return read_manifest(self.folder) if is_begun else None

    def _check_folder(self) -> set[str]:
        """The names in the folder, if this run may write there."""
        shown = public_uri(self.folder)
        with contextlib.suppress(NotFound):
            if not self._store.stat(self.folder).is_folder:
                raise UsageError(
                    f"{shown} is a file; -o takes a folder. For one file of rows, redirect standard output"
                )
        names = {name for name in files.names_in(self.folder) if files.LOCK_PREFIX not in name}
        own = {name.removesuffix("._COPYING_") for name in names if not name.startswith(UNFINISHED_PREFIX)}
        if files.MANIFEST not in own and not own <= {files.LEDGER, files.FORMATS, files.SIGNATURES}:
            raise UsageError(f"{shown} is not empty, and holds no inventory that --resume could continue")
        if names and not self._resume:
            raise UsageError(f"{shown} already holds an inventory; continue it with --resume, or name a new folder")
        return names

    def _delete(self, names: Iterable[str]) -> None:
        for name in names:
            self.check_lock()
            self._store.delete(inside(self.folder, name))


def _record(entry: LedgerEntry, scanned: Scanned, part: Part) -> None:
    source, tally, end = scanned
    retry = end.retry or tally.changed > 0
    if source.lacks_only_own_rows:
        entry.own_part, entry.own_rows_failed, entry.errors = part, retry, entry.errors + tally.errors
        return
    state: State = "retry" if retry else "damaged" if tally.reading_errors else "complete"
    entry.format, entry.members, entry.errors, entry.state = end.format, tally.members, tally.errors, state
    entry.locked, entry.volumes = end.is_locked, end.volumes
    entry.keep_in(part)


def _take_checked_parts(entry: LedgerEntry, sound: dict[str, Part]) -> bool:
    """Give a part of format 1 its checksum, and forget a damaged one. False if the input has thereby lost its rows."""
    entry.own_part = entry.own_part and sound.get(entry.own_part.name)
    if entry.part:
        entry.keep_in(sound.get(entry.part))
        if not entry.part:
            entry.state = "retry"
            return False
    return True


def _set_aside(names: Iterable[str]) -> set[str]:
    return {name for name in names if name.startswith(files.DAMAGED_PREFIX)}


def _is_leftover(name: str) -> bool:
    return bool(PART.fullmatch(name)) or name.startswith(UNFINISHED_PREFIX)
