"""The action of a scan: the tools examine each member, and their findings become rows."""

from collections.abc import Callable, Iterable

from archiventory.containers import Member
from archiventory.containers.reading import Reading
from archiventory.containers.registry import UNREAD_TYPES
from archiventory.inputs import Source
from archiventory.rows import clean, exact_hex, lines_of
from archiventory.scanning.action import Action, Batch, Piece
from archiventory.scanning.known import KnownHashes
from archiventory.scanning.plan import Plan
from archiventory.scanning.results import Tally
from archiventory.scanning.steps import Failures, Step, StepBoard
from archiventory.storage import CHANGED
from identifiers import Finding, MissingRequirement, Payload, Tool
from identifiers.pronom.findings import UNKNOWN_TYPE

CONTAINER = "container"
EMPTY_TYPE = "inode/x-empty"

_Answers = list[tuple[str, list[Finding]]]
"""For one member, each tool's name and findings."""


def load_tools(plan: Plan) -> dict[str, Tool]:
    tools = {}
    for name in plan.tools:
        try:
            tools[name] = plan.create_tool(name)
            tools[name].load()
        except Exception as error:
            cause = error if isinstance(error, MissingRequirement) else _describe(error)
            raise MissingRequirement(f"tool {name} could not be loaded: {cause}") from error
    return tools


def consult(tool: Tool, payload: Payload) -> list[Finding]:
    """All of a tool's findings, or else one error."""
    try:
        return [(str(name), str(value)) for name, value in tool.examine(payload) or ()]
    except (Exception, SystemExit) as error:
        return [("error", _describe(error))]


def _describe(error: BaseException) -> str:
    kind = type(error).__name__
    return f"{kind}: {str(error).removeprefix(f'{kind}: ')}"[:1000]  # A Java exception's text starts with its class.


class Stack(Action[bytes]):
    def load(self, board: StepBoard) -> None:
        self._tools, self._board = load_tools(self.plan), board
        self._known = KnownHashes(self.plan.known_hashes) if self.plan.known_hashes else None
        self.record_types = frozenset[str]().union(*(tool.record_types for tool in self._tools.values()))
        self.digests = {name for tool in self._tools.values() for name in tool.digests()}

    def takes_all(self, source: Source) -> bool:
        return not source.lacks_only_own_rows

    def choose(self, source: Source, read_from: Callable[[int], Reading]) -> Iterable[Member]:
        return read_from(0).itself() if source.lacks_only_own_rows else read_from(0)

    def run(self, batch: Batch, failures: Failures) -> list[tuple[bytes, Tally]]:
        answers: list[list[_Answers]] = []
        waiting: list[tuple[int, int, Payload, _Answers]] = []
        for piece in batch:
            answers.append([[] for _ in piece.members])
            for index, (member, found) in enumerate(zip(piece.members, answers[-1], strict=True), piece.first):
                if not (payload := member.payload):
                    continue
                if self._known and not payload.whole and (digest := self._known.find(payload.content)):
                    found.append((CONTAINER, [("known", digest)]))
                else:
                    waiting.append((piece.source, index, payload, found))

        # Tool by tool, not member by member, so that each engine stays in the processor's caches.
        enter = self._board.enter
        for number, (name, tool) in enumerate(self._tools.items()):
            for source, index, payload, found in waiting:
                if (payload.record_type and payload.record_type not in tool.record_types) or (
                    payload.whole and not tool.takes_ends
                ):
                    continue
                if failures and (cause := failures.get(Step(source, index, number))):
                    found.append((name, [("error", cause)]))
                else:
                    enter(source, index, number, payload.content.size)
                    found.append((name, _of_ends(tool, payload) if payload.whole else consult(tool, payload)))
        self._board.leave()
        return [self._rows(piece, found) for piece, found in zip(batch, answers, strict=True)]

    def _rows(self, piece: Piece, answers: list[_Answers]) -> tuple[bytes, Tally]:
        tally, is_saved = Tally(), self.plan.is_saved
        for member, found in zip(piece.members, answers, strict=True):
            if member.payload and member.payload.content.file and member.payload.content.has_changed():
                member.payload, member.notes = None, (*member.notes, ("error", CHANGED))
                found.clear()
                tally.changed += 1
            if member.notes:
                found.append((CONTAINER, list(member.notes)))
            _count(tally, member, found)
            if is_saved and (member.opened is not None or any(findings for _, findings in found)):
                found.append((CONTAINER, _place(member, piece.name, found)))
        return lines_of([member.identifier for member in piece.members], answers), tally


def _of_ends(tool: Tool, payload: Payload) -> list[Finding]:
    """A tool may stumble where the two ends are joined, which says nothing of the file."""
    findings = consult(tool, payload)
    if payload.whole and payload.whole.size > payload.content.size:
        return [finding for finding in findings if finding[0] not in ("error", "warning")]
    return findings


def _place(member: Member, input_name: str, found: _Answers) -> list[Finding]:
    """Where the member lies. docs/inventory.md says what each row's absence stands for."""
    place, parent = [], member.parent
    if parent:
        place.append(("parent", parent))
        if member.identifier[len(parent) + 1 :] != member.key:
            place.append(("key", clean(member.key)))
            place += [("key_bytes", exact)] if (exact := exact_hex(member.key)) else []
    if member.depth != 1:
        place.append(("depth", str(member.depth)))
    if (parent or member.identifier) != input_name:
        place.append(("input", input_name))
    if member.opened is not None:
        place.append(("opened", str(member.opened).lower()))
    if not (member.url and any(tool == "record" for tool, _ in found)):
        place += [(name, value) for name, value in (("url", member.url), ("harvested", member.harvested)) if value]
    return place


def _count(tally: Tally, member: Member, found: _Answers) -> None:
    mime = ""
    for tool, findings in found:
        for name, value in findings:
            if name == "mime":
                mime = value if mime in ("", UNKNOWN_TYPE) else mime
            elif name == "error":
                tally.errors += 1
                tally.reading_errors += tool == CONTAINER
            elif name == "warning":
                tally.warnings += 1
            elif tool == CONTAINER:
                tally.revisits += name == "revisit"
                tally.skipped += name == "known"
    if not member.depth:
        return
    # A record that a tool asked for, and then had nothing to say of, is no member.
    if member.payload and (not member.payload.record_type or any(findings for _, findings in found)):
        tally.members += 1
        tally.bytes += member.payload.content.size
        mime = EMPTY_TYPE if mime and not member.payload.content.size else mime  # Not a guess from its name.
    if mime == UNKNOWN_TYPE:
        tally.unknown += not member.payload or member.payload.facts.get("truncated") != "partial"
    elif mime:
        tally.types[mime] = tally.types.get(mime, 0) + 1
    tally.unopened += mime in UNREAD_TYPES if member.opened is None else not member.opened
