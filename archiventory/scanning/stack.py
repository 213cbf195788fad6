"""The loaded tools, and how members become rows."""

from archiventory.archive_types import UNOPENED_ARCHIVE_TYPES
from archiventory.containers.member import Member
from archiventory.rows import escape
from archiventory.scanning.batches import Piece
from archiventory.scanning.known import KnownHashes
from archiventory.scanning.messages import PieceRows
from archiventory.scanning.plan import Plan
from archiventory.scanning.results import Tally
from archiventory.scanning.whereabouts import Failures, Step, Whereabouts
from identifiers import Finding, MissingRequirement, Payload, Tool
from identifiers.content import SpillError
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
    except SpillError:
        raise
    except (Exception, SystemExit) as error:
        return [("error", _describe(error))]


def _describe(error: BaseException) -> str:
    kind = type(error).__name__
    return f"{kind}: {str(error).removeprefix(f'{kind}: ')}"[:1000]  # A Java exception's text starts with its class.


class Stack:
    def __init__(self, plan: Plan, whereabouts: Whereabouts) -> None:
        self._tools = load_tools(plan)
        self._known = KnownHashes(plan.known_hashes) if plan.known_hashes else None
        self._whereabouts = whereabouts
        self.record_types = frozenset[str]().union(*(tool.record_types for tool in self._tools.values()))

    def examine(self, batch: list[Piece], failures: Failures) -> list[PieceRows]:
        answers: list[list[_Answers]] = []
        waiting: list[tuple[int, int, Payload, _Answers]] = []
        for piece in batch:
            answers.append([[] for _ in piece.members])
            for index, (member, found) in enumerate(zip(piece.members, answers[-1], strict=True), piece.first):
                if member.payload and self._known and (digest := self._known.find(member.payload.content)):
                    found.append((CONTAINER, [("known", digest)]))
                elif member.payload:
                    waiting.append((piece.source, index, member.payload, found))

        # Tool by tool, not member by member, so that each engine stays in the processor's caches.
        enter = self._whereabouts.enter
        for number, (name, tool) in enumerate(self._tools.items()):
            for source, index, payload, found in waiting:
                if payload.record_type and payload.record_type not in tool.record_types:
                    continue
                if failures and (cause := failures.get(Step(source, index, number))):
                    found.append((name, [("error", cause)]))
                else:
                    enter(source, index, number, payload.content.size)
                    found.append((name, consult(tool, payload)))
        self._whereabouts.leave()
        return [_rows(piece, found) for piece, found in zip(batch, answers, strict=True)]


def _rows(piece: Piece, answers: list[_Answers]) -> PieceRows:
    lines, tally = [], Tally()
    for member, found in zip(piece.members, answers, strict=True):
        if member.notes:
            found.append((CONTAINER, list(member.notes)))
        identifier = escape(member.identifier)
        lines += [
            f"{identifier}\t{tool}\t{escape(name)}\t{escape(value)}\n"
            for tool, findings in found
            for name, value in findings
        ]
        _count(tally, member, found)
    return PieceRows(piece.source, "".join(lines).encode(), tally, piece.position, piece.end)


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
    # A record that a tool asked for, and then had nothing to say of, is no member.
    if member.payload and (not member.payload.record_type or any(findings for _, findings in found)):
        tally.members += 1
        tally.bytes += member.payload.content.size
        mime = EMPTY_TYPE if mime and not member.payload.content.size else mime  # Not a guess from its name.
    if mime == UNKNOWN_TYPE:
        tally.unknown += 1
    elif mime:
        tally.types[mime] = tally.types.get(mime, 0) + 1
        tally.unopened += mime in UNOPENED_ARCHIVE_TYPES and not member.is_opened
