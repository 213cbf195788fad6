"""The action that writes payloads out, each under its hash in a waiting room."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial

import msgspec

from archiventory.containers import Member
from archiventory.containers.reading import Reading
from archiventory.errors import ArchiventoryError
from archiventory.extraction.choice import Types
from archiventory.extraction.naming import TypeFinder
from archiventory.extraction.picking import PickedSource, pick
from archiventory.inputs import Source
from archiventory.rows import clean
from archiventory.scanning.action import Action, Batch
from archiventory.scanning.plan import Plan
from archiventory.scanning.results import Tally
from archiventory.scanning.steps import Failures, Step, StepBoard
from archiventory.storage import CHANGED, store_for
from identifiers import Content, Finding, Payload
from identifiers.binary.content import CHUNK_BYTES, MEMORY_BYTES
from identifiers.tools.hash import digest


class Staged(msgspec.Struct, gc=False):
    """A wanted payload, which is now in the waiting room under its hash, or else in the folder under its name."""

    digests: dict[str, str]
    name: str
    size: int
    mime: str
    puid: str
    url: str | None
    date: str | None
    truncated: str | None

    @property
    def sha256(self) -> str:
        return self.digests["sha256"]


class Find(msgspec.Struct, gc=False):
    """What came of one member."""

    identifier: str
    notes: list[Finding]
    has_payload: bool
    is_shut: bool
    """It is a container that was not opened, and so may hide wanted members."""
    staged: Staged | None = None
    is_other_type: bool = False


class Staging(Action[list[Find]]):
    """The plan's tools decide types. `algorithms` are those of the hashes to check against."""

    def __init__(self, plan: Plan, wanted: Types, folder: str, waiting_room: str, algorithms: Collection[str]) -> None:
        super().__init__(plan)
        self._wanted, self._folder, self._waiting_room = wanted, folder, waiting_room
        self._algorithms = {"sha256", *algorithms}

    def load(self, board: StepBoard) -> None:
        self._board, self._type_finder = board, TypeFinder(self.plan, self._wanted)

    def takes_all(self, source: Source) -> bool:
        return not isinstance(source, PickedSource)

    def choose(self, source: Source, read_from: Callable[[int], Reading]) -> Iterator[Member]:
        if isinstance(source, PickedSource):
            if source.name in source.wanted:
                yield Member(source.name, self._whole_input(source), identifier=source.name)
            yield from pick(source, read_from)
            return
        for member in read_from(0):
            if member.payload and member.payload.whole:  # A reading gives only the two ends of a big container.
                member.payload = self._whole_input(source)
            yield member

    def _whole_input(self, source: Source) -> Payload:
        self._board.leave()  # The store has time limits of its own.
        name = source.name.rpartition("/")[2]
        with store_for(source.uri).open_unchanging(source.uri) as stream:
            with suppress(OSError):  # A big local file is read where it lies.
                if os.fstat(stream.fileno()).st_size > MEMORY_BYTES:
                    return Payload(Content(os.fdopen(os.dup(stream.fileno()), "rb")), name)
            return Payload(Content.collect(iter(partial(stream.read, CHUNK_BYTES), b"")), name)

    def run(self, batch: Batch, failures: Failures) -> list[tuple[list[Find], Tally]]:
        outputs = []
        for piece in batch:
            finds = []
            for index, member in enumerate(piece.members, piece.first):
                find = Find(member.identifier, list(member.notes), bool(member.payload), member.opened is False)
                if cause := failures.get(Step(piece.source, index, 0)):
                    find.notes.append(("error", cause))
                elif member.payload:
                    self._board.enter(piece.source, index, 0, member.payload.content.size)
                    self._stage(member.payload, find)
                finds.append(find)
            outputs.append((finds, Tally(members=sum(find.has_payload for find in finds))))
        return outputs

    def _stage(self, payload: Payload, find: Find) -> None:
        content, kind = payload.content, self._type_finder.kind_of(payload)
        find.notes += kind.troubles
        if not kind.is_wanted:
            find.is_other_type = True
            return
        digests = {algorithm: digest(content.chunks(), algorithm) for algorithm in self._algorithms}
        name = f"{digests['sha256']}.{self._type_finder.extension(kind.mime, kind.puid)}"
        waiting = os.path.join(self._waiting_room, digests["sha256"])
        try:
            if not (os.path.exists(waiting) or has_size(os.path.join(self._folder, name), content.size)):
                _write(content, waiting)
        except OSError as error:  # Every later member would fail too, so this ends the run.
            raise ArchiventoryError(f"cannot write in {self._folder}: {error.strerror}") from error
        if content.has_changed():
            find.notes.append(("error", CHANGED))
            return
        facts = [clean(payload.facts.get(fact, "")) or None for fact in ("url", "date", "truncated")]
        find.staged = Staged(digests, name, content.size, kind.mime, kind.puid, *facts)


def has_size(path: str, size: int) -> bool:
    """False also for a file that a power cut has left empty."""
    try:
        return os.stat(path).st_size == size
    except FileNotFoundError:
        return False


def _write(content: Content, path: str) -> None:
    unfinished = f"{path}.{os.getpid()}"
    with open(unfinished, "wb") as file:
        file.writelines(content.chunks())
    if not content.has_changed():
        os.replace(unfinished, path)
