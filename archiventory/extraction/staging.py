"""The tool that writes payloads out. It runs in the workers, and may be run twice on a member if one dies."""

import os
from collections.abc import Iterable

import msgspec

from archiventory.extraction.choice import Types
from archiventory.extraction.kinds import Typist
from archiventory.rows import clean
from archiventory.scanning.plan import Plan
from identifiers import Content, Finding, Payload, Tool, ToolOptions
from identifiers.content import SpillError
from identifiers.tools.hash import digest

NAME = "extract"
STAGED = "staged"
OTHER_TYPE = "other_type"


class Staged(msgspec.Struct, array_like=True, gc=False):
    """A wanted payload, which is now in the waiting room under its hash, or else in the folder under its name."""

    sha256: str
    name: str
    size: int
    mime: str
    puid: str
    url: str | None
    date: str | None
    truncated: str | None


def has_size(path: str, size: int) -> bool:
    """False also for a file that a power cut has left empty."""
    try:
        return os.stat(path).st_size == size
    except FileNotFoundError:
        return False


class Stage(Tool):
    """Writes out each payload of a wanted type."""

    properties = {STAGED: "a Staged, as JSON", OTHER_TYPE: "the type of a payload that is not wanted"}

    class Options(ToolOptions, frozen=True):
        typing_plan: Plan
        wanted: Types
        folder: str
        waiting_room: str

    def load(self) -> None:
        self._typist = Typist(self.options.typing_plan, self.options.wanted)

    def examine(self, payload: Payload) -> Iterable[Finding]:
        content, kind = payload.content, self._typist.kind_of(payload)
        if not kind.is_wanted:
            return [(OTHER_TYPE, kind.mime), *kind.troubles]
        sha256 = digest(content, "sha256")
        name = f"{sha256}.{self._typist.extension(kind.mime, kind.puid)}"
        waiting = os.path.join(self.options.waiting_room, sha256)
        try:
            if not (os.path.exists(waiting) or has_size(os.path.join(self.options.folder, name), content.size)):
                _write(content, waiting)
        except OSError as error:  # Every later member would fail too, so this ends the run.
            raise SpillError(f"cannot write in {self.options.folder}: {error.strerror}") from error
        facts = [clean(payload.facts.get(fact, "")) or None for fact in ("url", "date", "truncated")]
        staged = Staged(sha256, name, content.size, kind.mime, kind.puid, *facts)
        return [(STAGED, msgspec.json.encode(staged).decode()), *kind.troubles]


def _write(content: Content, path: str) -> None:
    unfinished = f"{path}.{os.getpid()}"
    with open(unfinished, "wb") as file:
        file.writelines(content.chunks())
    os.replace(unfinished, path)


def staging_plan(typing_plan: Plan, wanted: Types, folder: str, waiting_room: str) -> Plan:
    options = msgspec.to_builtins(Stage.Options(typing_plan, wanted, folder, waiting_room))
    return Plan(typing_plan.settings.with_options(NAME, **options), {NAME: f"{__name__}:{Stage.__name__}"})
