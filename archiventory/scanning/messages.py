"""What passes between the pool and a worker."""

from typing import NamedTuple

import msgspec

from archiventory.inputs.source import Source
from archiventory.scanning.results import End, Tally
from archiventory.scanning.whereabouts import Failures


class Place(NamedTuple):
    """The next member to read in a task."""

    source: int
    member: int


class Read(msgspec.Struct):
    """To a worker: read these sources. It answers with Examined or Spare for each batch."""

    sources: list[Source]
    start: Place
    failures: Failures


class Examine(msgspec.Struct):
    """To a worker: examine a batch that another has read. It answers with Examined."""

    batch: bytes
    failures: Failures


class Ready(msgspec.Struct):
    """From a worker: its tools are loaded."""


class Spare(msgspec.Struct):
    """From a worker: a batch for another to examine."""

    batch: bytes
    reached: Place


class PieceRows(msgspec.Struct):
    source: int
    lines: bytes
    tally: Tally
    position: int
    end: End | None


class Examined(msgspec.Struct):
    pieces: list[PieceRows]
    reached: Place


class Fatal(msgspec.Struct):
    """From a worker: the scan cannot go on."""

    reason: str
