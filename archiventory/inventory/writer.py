"""Writes a saved inventory so that it can be continued from any moment.

Every change is a new part followed by a new ledger, each put in place atomically. A part that the ledger does not
list is a leftover, and the next run removes it.
"""

import contextlib
import fcntl
import os
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import IO, Any

import msgspec

from archiventory.errors import ArchiventoryError, UsageError
from archiventory.inputs import Source
from archiventory.inventory import manifest as files
from archiventory.inventory.manifest import LedgerEntry, Manifest, State, inside
from archiventory.inventory.parts import PART, PartDraft, read_part, scratch_folder, without
from archiventory.inventory.resume import Backlog, backlog, check_same_answers, raises_a_limit
from archiventory.scanning.results import Chunk, End, Tally
from archiventory.storage import NotFound, public_uri, store_for
from archiventory.storage.local import UNFINISHED_PREFIX

PART_BYTES = 256 << 20
# A part is committed after a tenth of the time run so far: little is ever at stake, and parts stay few.
COMMIT_SECONDS = (1, 600)
_ROWS_IN_MEMORY = 4 << 20


def ledger_entry(source: Source, tally: Tally, end: End, part: str = "") -> LedgerEntry:
    state: State = "retry" if end.retry else "damaged" if tally.reading_errors else "complete"
    return LedgerEntry(
        source.name,
        source.path,
        source.size,
        source.modified,
        end.format,
        tally.members,
        state,
        part,
        missing=source.missing,
        errors=tally.errors,
    )


class InventoryWriter:
    """A context manager. Making one only checks the folder; `begin` is the first to write."""

    def __init__(self, folder: str, *, resume: bool, compress: bool = False) -> None:
        self.folder, self.compress = folder, compress
        self._store = store_for(folder)
        self._ledger: dict[str, LedgerEntry] = {}
        self._unfinished: dict[str, tuple[IO[bytes], Tally]] = {}
        self._draft: PartDraft | None = None
        self._drafted: list[LedgerEntry] = []
        self._draft_bytes = self._next_part = 0
        self._started = self._committed = time.monotonic()
        self._resume = resume
        self._held = contextlib.ExitStack()
        self._check_folder()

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
        """Error rows in the whole inventory, those of earlier runs included."""
        return sum(entry.errors for entry in self._ledger.values())

    def begin(self, sources: Sequence[Source], manifest: Manifest, formats: dict[str, Any]) -> Backlog:
        """Name the sources, clear away what is unfinished or out of date, and say what is left to scan."""
        self._lock()
        names = self._check_folder()
        is_new = files.MANIFEST not in names
        saved = manifest if is_new else files.read_manifest(self.folder)
        check_same_answers(saved, manifest)
        ledger = [] if is_new else files.read_ledger(self.folder)
        listed = {entry.part for entry in ledger if entry.part}
        work = backlog(sources, ledger, retry_errors=raises_a_limit(saved, manifest))
        for entry in ledger:
            if entry.part and entry.part not in names:
                raise ArchiventoryError(f"cannot resume: {inside(public_uri(self.folder), entry.part)} is gone")

        self._delete([files.SUCCESS])
        self._delete(name for name in names if _is_leftover(name) and name not in listed)
        self._next_part = 1 + max((int(match[1]) for name in listed if (match := PART.fullmatch(name))), default=-1)
        self._ledger = {entry.name: entry for entry in ledger}
        outdated = self._drop_rows(work.stale)
        self._ledger |= {source.name: ledger_entry(source, Tally(), End("", retry=True)) for source in work.sources}
        files.write_ledger(self.folder, self._ledger.values())
        self._delete(outdated)
        if is_new:
            files.write(self.folder, files.FORMATS, msgspec.json.encode(formats))
        if is_new or saved.settings.get("limits") != manifest.settings.get("limits"):
            saved.settings["limits"] = manifest.settings.get("limits", {})
            files.write_manifest(self.folder, saved)
        return work

    def add(self, chunk: Chunk) -> None:
        name = chunk.source.name
        if name not in self._unfinished:
            waiting = tempfile.SpooledTemporaryFile(_ROWS_IN_MEMORY, dir=scratch_folder(self.folder))  # noqa: SIM115
            self._unfinished[name] = waiting, Tally()
        rows, tally = self._unfinished[name]
        try:
            rows.write(chunk.lines)
            tally.add(chunk.tally)
            if chunk.end:
                self._draft = self._draft or PartDraft(self.folder, self.new_part_name())
                self._draft_bytes += rows.tell()
                rows.seek(0)
                shutil.copyfileobj(rows, self._draft.rows)
                self._unfinished.pop(name)[0].close()
                self._drafted.append(ledger_entry(chunk.source, tally, chunk.end, self._draft.name))
        except OSError as error:
            raise ArchiventoryError(f"cannot write rows for {public_uri(self.folder)}: {error.strerror}") from error
        soonest, latest = COMMIT_SECONDS
        now = time.monotonic()
        if self._draft_bytes > PART_BYTES or now - self._committed > min(soonest + (now - self._started) / 10, latest):
            self._commit_draft()

    def new_part_name(self) -> str:
        self._next_part += 1
        return f"part-{self._next_part - 1:05}{'.gz' if self.compress else ''}"

    def commit(self, entries: Iterable[LedgerEntry]) -> None:
        """Record finished inputs, whose parts are in place already."""
        self._ledger |= {entry.name: entry for entry in entries}
        files.write_ledger(self.folder, self._ledger.values())
        self._committed = time.monotonic()

    def finish(self) -> None:
        self._commit_draft()
        files.write(self.folder, files.SUCCESS, b"")

    def _commit_draft(self) -> None:
        if self._draft:
            self._draft.publish()
            self.commit(self._drafted)
            self._draft, self._drafted, self._draft_bytes = None, [], 0

    def _drop_rows(self, stale: Iterable[LedgerEntry]) -> list[str]:
        """Copy the parts that hold stale rows, without those. Gives the parts to delete once the ledger is written."""
        dropped = defaultdict(list)
        for entry in stale:
            self._ledger.pop(entry.name, None)
            if entry.part:
                dropped[entry.part].append(entry.name)
        copies: dict[str, str] = {}
        for entry in self._ledger.values():
            if entry.part in dropped:
                if entry.part not in copies:
                    draft = PartDraft(self.folder, self.new_part_name())
                    draft.rows.writelines(without(read_part(self.folder, entry.part), dropped[entry.part]))
                    draft.publish()
                    copies[entry.part] = draft.name
                entry.part = copies[entry.part]
        return list(dropped)

    def _check_folder(self) -> set[str]:
        """The names in the folder, if this run may write there."""
        shown = public_uri(self.folder)
        try:
            top = self._store.stat(self.folder)
        except NotFound:
            return set()
        if not top.is_folder:
            raise UsageError(f"{shown} is a file; -o takes a folder. For one file of rows, redirect standard output")
        names = {file.uri[len(top.uri.rstrip("/")) + 1 :] for file in self._store.walk(self.folder)}
        barely_begun = all(
            name in (files.LEDGER, files.FORMATS) or name.startswith(UNFINISHED_PREFIX) for name in names
        )
        if files.MANIFEST not in names and not barely_begun:
            raise UsageError(f"{shown} is not empty, and holds no inventory that --resume could continue")
        if names and not self._resume:
            raise UsageError(f"{shown} already holds an inventory; continue it with --resume, or name a new folder")
        return names

    def _lock(self) -> None:
        if local := scratch_folder(self.folder):
            try:
                os.makedirs(local, exist_ok=True)
                descriptor = os.open(local, os.O_RDONLY)
            except OSError as error:
                raise ArchiventoryError(f"cannot make the folder {self.folder}: {error.strerror}") from error
            self._held.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ArchiventoryError(f"another scan is writing to {self.folder}") from None
            except OSError:
                pass  # Some network file systems cannot lock a folder.

    def _delete(self, names: Iterable[str]) -> None:
        for name in names:
            self._store.delete(inside(self.folder, name))


def _is_leftover(name: str) -> bool:
    return bool(PART.fullmatch(name)) or name.startswith(UNFINISHED_PREFIX)
