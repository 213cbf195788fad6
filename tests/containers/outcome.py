"""Reads a container, and lays out what came of it for assertions."""

import io
import re

from archiventory.containers.container import ReadOptions
from archiventory.containers.reading import Reading
from archiventory.containers.registry import Formats, installed_formats
from archiventory.settings import Limits
from archiventory.storage import StorageError

READER_FAILED = re.compile(r"reading stopped, so members may be missing: [\w.]*(Error|Exception|error)\b")
"""A built-in reader raises only Damage."""
FORMATS = Formats(installed_formats())


def options(limits=None, **others):
    return ReadOptions(limits or Limits(), **{"is_document": lambda stream, name: name.endswith(".docx"), **others})


def reading_of(name, stream, start=0, neighbours=None, **settings):
    """`neighbours` has the bytes of the files beside it, by name."""

    def open_neighbour(name):
        return io.BytesIO(neighbours[name]) if name in (neighbours or ()) else None

    return Reading(name, stream, FORMATS, options(**settings), start=start, open_neighbour=open_neighbour)


class Outcome:
    def __init__(self, name, data, start=0, **settings):
        reading = reading_of(name, io.BytesIO(data), start, **settings)
        self.members = list(reading)
        self.format = reading.format
        self.identifiers = [member.identifier for member in self.members]
        assert len(set(self.identifiers)) == len(self.identifiers)
        examined = [member for member in self.members if member.payload]
        self.bodies = [member.payload.content.read() for member in examined]
        self.facts = [member.payload.facts for member in examined]
        self.files = {
            member.identifier.removeprefix(f"{name}/"): body for member, body in zip(examined, self.bodies, strict=True)
        }
        self.errors, self.warnings = self._notes("error"), self._notes("warning")
        self.trouble = self.errors + self.warnings
        assert not any(map(READER_FAILED.search, self.errors)), self.errors

    def _notes(self, wanted):
        return [value for member in self.members for kind, value in member.notes if kind == wanted]


class FailingStore(io.BytesIO):
    def read(self, size=-1):
        if self.tell() > 300_000:
            raise StorageError("the store went away")
        return super().read(size)
