"""A report's content, which the page and the terminal both show."""

from typing import Literal, NamedTuple

from msgspec import Struct


class Scope(NamedTuple):
    """A part of the collection that is counted by itself."""

    key: str
    label: str
    covers: str


SCOPES = (
    Scope("top", "Captures and files", "the captures and files that lie directly in the inputs"),
    Scope("nested", "Nested files", "the files inside containers that are themselves members, such as a captured ZIP"),
    Scope("aside", "Redirects and error pages", "redirects, error pages and DNS lookups"),
    Scope("all", "All examined", "every member that was examined, so a nested file's bytes count twice"),
)


class Amount(Struct):
    members: int = 0
    bytes: int | None = None
    """None without the tool `record`."""


class Format(NamedTuple):
    puid: str
    name: str
    version: str


class Answer(NamedTuple):
    text: str
    is_disputed: bool = False


class Heading(NamedTuple):
    label: str
    kind: Literal["text", "code", "count", "bytes", "share", "formats", "answer", "digest"] = "text"


class Line(Struct):
    cells: list[object]
    positions: list[int] = []
    """Where the examples are in `entries`."""
    examples: list[str] = []


class Panel(Struct):
    key: str
    title: str
    summary: str = ""
    headings: list[Heading] = []
    lines: list[Line] = []
    groups: int = 0
    """How many lines there would be without a limit."""
    found: Amount | None = None
    remark: str = ""
    """A few words for under the headline figure."""
    needs: str = ""
    """The tool without which this cannot be told."""


class Year(NamedTuple):
    label: str
    members: list[int]
    """For each of the chart's types."""


class Chart(Struct):
    types: list[str]
    years: list[Year]


class Findings(Struct):
    scope: Scope
    total: Amount
    pronom_formats: int
    panels: dict[str, Panel]
    chart: Chart


class Report(Struct):
    collection: str
    scanned: str
    notices: list[str]
    inputs: int
    revisits: int
    coverage: Panel
    scopes: list[Findings]
    first: Findings
    """The scope that the terminal shows, and that the page opens with."""
    unopened: Panel
    troubles: Panel
    engines: dict[str, dict[str, str]]
