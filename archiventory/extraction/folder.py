"""The folder that is extracted to.

Only a run that holds the catalogue's lock gives a payload its name there, so a payload has one name however many runs
there are. The file is in place before its record is, so the catalogue never lists a file that was not stored.
"""

import contextlib
import fcntl
import hashlib
import os
import re
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from archiventory.errors import ArchiventoryError
from archiventory.extraction.staging import Staged, has_size

if TYPE_CHECKING:
    from archiventory.extraction.catalogue import Catalogue, Record

CATALOGUE = "catalogue.sqlite"
WAITING_ROOM_PREFIX = ".unfinished-extract-"
STORED_NAME = re.compile(r"[0-9a-f]{64}\.[a-z0-9]+")
_BATCH_SIGHTINGS = 2000
_BATCH_SECONDS = 1


class Counts(msgspec.Struct):
    seen: int = 0
    stored: int = 0
    already_stored: int = 0
    duplicates: int = 0
    wrong_type: int = 0
    errors: int = 0


class Sighting(NamedTuple):
    input: str
    identifier: str
    staged: Staged


def is_output(path: str, is_inside: Callable[[str], bool]) -> bool:
    """Whether an earlier run wrote this file in the folder."""
    folder, name = os.path.split(path)
    if os.path.basename(folder).startswith(WAITING_ROOM_PREFIX):
        return is_inside(folder)
    return bool(STORED_NAME.fullmatch(name) or name.startswith(CATALOGUE)) and is_inside(path)


class Folder:
    def __init__(self, path: str, waiting_room: str, catalogue: "Catalogue", counts: Counts) -> None:
        self.path, self.waiting_room = path, waiting_room
        self._catalogue, self._counts = catalogue, counts
        self._met: set[bytes] = set()
        self._sightings: list[Sighting] = []
        self._due = time.monotonic() + _BATCH_SECONDS

    def add(self, sighting: Sighting) -> None:
        self._sightings.append(sighting)
        if len(self._sightings) >= _BATCH_SIGHTINGS or time.monotonic() > self._due:
            self.commit()

    def commit(self) -> None:
        sightings, self._sightings = self._sightings, []
        if not sightings:
            return
        now = datetime.now(UTC).replace(tzinfo=None, microsecond=0)
        files: list[Record] = []
        with self._catalogue.locked() as entries:
            names = entries.paths({sighting.staged.sha256 for sighting in sightings})
            for _, identifier, staged in sightings:
                if staged.sha256 not in names:
                    names[staged.sha256] = staged.name
                    files.append(_file_record(identifier, staged, now))
                self._place(staged, names[staged.sha256])
            entries.add(files, dict(_sighting_record(sighting, now) for sighting in sightings))
        self._due = time.monotonic() + _BATCH_SECONDS

    def _place(self, staged: Staged, name: str) -> None:
        if (digest := bytes.fromhex(staged.sha256)) in self._met:
            self._counts.duplicates += 1
            return
        self._met.add(digest)
        if not STORED_NAME.fullmatch(name):
            raise ArchiventoryError(f"the catalogue has a path that extract did not write, for {staged.sha256}")
        target, waiting = os.path.join(self.path, name), os.path.join(self.waiting_room, staged.sha256)
        if has_size(target, staged.size):
            self._counts.already_stored += 1
        else:
            # Nothing was staged if the payload lies here under another extension than the catalogue gives it.
            os.replace(waiting if os.path.exists(waiting) else os.path.join(self.path, staged.name), target)
            self._counts.stored += 1


def _file_record(identifier: str, staged: Staged, now: datetime) -> "Record":
    return {
        **{field: getattr(staged, field) for field in ("sha256", "size", "mime", "puid", "url")},
        "uuid": str(uuid.uuid4()),
        "path": staged.name,
        "identifier": identifier,
        "stored_at": now,
    }


def _sighting_record(sighting: Sighting, now: datetime) -> tuple[str, "Record"]:
    staged = sighting.staged
    key = hashlib.sha256(f"{staged.sha256}\0{sighting.input}\0{sighting.identifier}".encode()).hexdigest()
    place = {"input": sighting.input, "identifier": sighting.identifier, "url": staged.url, "date": staged.date}
    return key, {"sha256": staged.sha256, **place, "truncated": staged.truncated, "seen_at": now}


@contextlib.contextmanager
def open_folder(path: str, catalogue_url: str | None, counts: Counts) -> Iterator[Folder]:
    # These are slow to import, and `--to -` has no use for them.
    import sqlalchemy

    from archiventory.database import open_database
    from archiventory.extraction.catalogue import Catalogue

    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise ArchiventoryError(f"cannot make the folder {path}: {error.strerror}") from error
    url = catalogue_url or sqlalchemy.URL.create("sqlite", database=os.path.join(path, CATALOGUE))
    with open_database(url) as engine, _waiting_room(path) as waiting_room:
        folder = Folder(path, waiting_room, Catalogue(engine), counts)
        try:
            yield folder
        finally:
            folder.commit()


@contextlib.contextmanager
def _waiting_room(folder: str) -> Iterator[str]:
    """Every run holds a shared lock on the folder. One that ends alone also clears up after runs that were killed."""
    lock = os.open(folder, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_SH)
    rooms = [room := tempfile.mkdtemp(prefix=WAITING_ROOM_PREFIX, dir=folder)]
    try:
        yield room
    finally:
        with contextlib.suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            rooms = [entry.path for entry in os.scandir(folder) if entry.name.startswith(WAITING_ROOM_PREFIX)]
        for room in rooms:
            shutil.rmtree(room, ignore_errors=True)
        os.close(lock)
