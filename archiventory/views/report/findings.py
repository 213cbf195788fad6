"""The panels that describe one scope."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from archiventory.console.summary import plural
from archiventory.views.report.agreement import disputed, usual_name
from archiventory.views.report.counts import MOST_LINES, Counts, within
from archiventory.views.report.figures import percent, size_text
from archiventory.views.report.model import Amount, Answer, Chart, Findings, Format, Heading, Line, Panel, Scope, Year

MOST_FORMATS = 3000
CHART_TYPES = 7
UNKNOWN, OTHER = "unknown or empty", "other types"


class ScopeReader:
    def __init__(self, counts: Counts, scope: Scope) -> None:
        self._counts, self._scope = counts, scope
        self._total = counts.amount(scope)
        self._answers = [f"answer{n}" for n in range(len(counts.typing_tools))]

    def findings(self) -> Findings:
        panels = [self._formats(), self._types(), self._disagreements(), self._unknowns()]
        panels += [self._mismatches(), self._duplicates()]
        (formats,) = next(
            self._counts.rows(f"""
                SELECT count(DISTINCT puid) FROM (SELECT unnest(puids) AS puid FROM alike WHERE {within(self._scope)})
                WHERE puid <> 'fmt/0'""")
        )
        return Findings(self._scope, self._total, formats, {panel.key: panel for panel in panels}, self._chart())

    def _share(self, amount: Amount | None) -> str:
        members = amount.members if amount else 0
        return f"{plural(members, 'file')} ({percent(members / self._total.members)})" if members else "no file"

    def _named(self, puids: Sequence[str]) -> list[Format]:
        known = self._counts.inventory.formats
        formats = [Format(p, known[p].name, known[p].version) if p in known else Format(p, "", "") for p in puids]
        # Some names hold their version already: "Acrobat PDF 1.4 - Portable Document Format".
        return [found._replace(version="") if found.version in found.name.split() else found for found in formats]

    def _formats(self) -> Panel:
        counts = self._counts
        if not counts.has_puids:
            return Panel("formats", "Formats", needs="droid")
        panel = counts.new_panel("formats", "Formats", [Heading("PRONOM format", "formats")], has_share=True)
        several = 0
        for puids, *measures in counts.grouped(self._scope, ["puids"], "NOT is_unknown"):
            counts.add(panel, [self._named(puids)], measures, self._total.members, MOST_FORMATS)
            several += measures[0] if len(puids) > 1 else 0
        panel.summary = f"PRONOM's signatures identify {self._share(panel.found)}, by content alone."
        if several:
            panel.summary += f" Several formats match {plural(several, 'file')}, counted once under all their names."
        return panel

    def _types(self) -> Panel:
        counts = self._counts
        if not counts.typing_tools:
            return Panel("types", "MIME types", needs="droid")
        panel = counts.new_panel("types", "MIME types", [Heading("Type", "code")], has_share=True)
        for mime, *measures in counts.grouped(self._scope, ["usual"]):
            counts.add(panel, [mime or UNKNOWN], measures, self._total.members)
        panel.summary = "Each file's type is PRONOM's, or where that has none, the next tool's."
        return panel

    def _disagreements(self) -> Panel:
        counts, title = self._counts, "Disagreements"
        if len(counts.typing_tools) + counts.has_declared < 2:
            return Panel("disagreements", title, needs="droid,tika,unixfile,record")
        voices = ["Server", *(tool.tool for tool in counts.typing_tools)]
        first = 0 if counts.has_declared else 1
        panel = counts.new_panel("disagreements", title, [Heading(voice, "answer") for voice in voices[first:]])
        among_tools = 0
        groups = counts.grouped(self._scope, ["declared", *self._answers], "NOT (is_empty OR is_partial)")
        for declared, *answers, members, size, positions in groups:
            if parties := disputed(declared, answers):
                texts = map(_types_text, [[declared] if declared else None, *answers])
                cells = [Answer(text, n in parties) for n, text in enumerate(texts)]
                counts.add(panel, cells[first:], (members, size, positions))
                among_tools += members if disputed(None, answers) else 0
        assert panel.found
        panel.summary = f"The types given contradict each other for {self._share(panel.found)}."
        if counts.has_declared and panel.groups:
            only_server = panel.found.members - among_tools
            panel.summary += f" The web server alone is at odds for {only_server:,}, and the tools for {among_tools:,}."
        panel.summary += (
            " Another name for the same format, a vaguer answer or none, and an empty or partial file are not counted."
        )
        if not counts.has_sizes:
            panel.summary += " To compare the server's declared type as well, scan with --add record."
        return panel

    def _unknowns(self) -> Panel:
        counts, title = self._counts, "Unidentified"
        if not (counts.has_puids or counts.typing_tools):
            return Panel("unknowns", title, needs="droid")
        others = {
            f"answer{n}": tool.tool
            for n, tool in enumerate(counts.typing_tools)
            if counts.has_puids and tool.tool != "droid"
        }
        headings = [Heading("Extension", "code"), *(Heading(tool, "answer") for tool in others.values())]
        panel = counts.new_panel("unknowns", title, headings)
        unknown = "is_unknown AND NOT (is_empty OR is_partial)"
        for suffix, *answers, members, size, positions in counts.grouped(self._scope, ["suffix", *others], unknown):
            cells = [_suffix_text(suffix), *(Answer(_types_text(mimes)) for mimes in answers)]
            counts.add(panel, cells, (members, size, positions))
        by_nobody = counts.amount(self._scope, f"{unknown} AND known_type(mime) IS NULL").members
        who = "PRONOM's signatures leave" if counts.has_puids else "The tools leave"
        panel.summary = f"{who} {self._share(panel.found)} unidentified."
        if others and panel.found and panel.groups:
            panel.summary += f" Other tools give a type to {panel.found.members - by_nobody:,} of them."
            panel.remark = f"{by_nobody:,} unknown to every tool"
        if empty := counts.amount(self._scope, "is_empty").members:
            panel.summary += f" Left out: {plural(empty, 'empty file')}."
        if partial := counts.amount(self._scope, "is_unknown AND is_partial AND NOT is_empty").members:
            panel.summary += f" Left out: {plural(partial, 'capture')} of only a part of a file."
        return panel

    def _mismatches(self) -> Panel:
        counts, title = self._counts, "Extension mismatches"
        if "droid" not in counts.tools:
            return Panel("mismatches", title, needs="droid")
        panel = counts.new_panel("mismatches", title, [Heading("Extension", "code"), Heading("Content", "formats")])
        for suffix, puids, *measures in counts.grouped(self._scope, ["suffix", "puids"], "is_mismatch"):
            counts.add(panel, [_suffix_text(suffix), self._named(puids or [])], measures)
        panel.summary = f"The extension is wrong or missing for {self._share(panel.found)}. URLs are not judged."
        return panel

    def _duplicates(self) -> Panel:
        counts, title = self._counts, "Duplicates"
        if not counts.digest:
            return Panel("duplicates", title, needs="hash")
        scope = "true" if self._scope.key == "all" else f"scope = '{self._scope.key}'"
        repeated = f"""(
            SELECT coalesce(min(mime), ''), digest, sum(members) AS copies, min(size) AS each,
                each * (copies - 1) AS wasted, min(first) AS earliest, max(last) AS latest
            FROM repeats WHERE {scope} GROUP BY digest HAVING sum(members) > 1)"""
        groups, spare, wasted = next(counts.rows(f"SELECT count(*), sum(copies - 1), sum(wasted) FROM {repeated}"))
        sizes = [Heading("Each", "bytes"), Heading("Wasted", "bytes")] * counts.has_sizes
        headings = [
            Heading("Type", "code"),
            Heading(counts.digest.name.upper(), "digest"),
            Heading("Copies", "count"),
            *sizes,
        ]
        panel = Panel("duplicates", title, headings=headings, groups=groups, found=Amount(spare or 0, wasted))
        worst = f"FROM {repeated} ORDER BY wasted DESC, copies DESC, digest LIMIT {MOST_LINES}"
        panel.lines = [Line(cells[: len(headings)], [first, last]) for *cells, first, last in counts.rows(worst)]
        panel.summary = f"An identical file comes earlier in the collection for {self._share(panel.found)}."
        if wasted:
            panel.summary += f" Keeping one copy of each would save {size_text(wasted)} before compression."
        return panel

    def _chart(self) -> Chart:
        by_year: defaultdict[int | None, Counter[str]] = defaultdict(Counter)
        for year, mime, members, *_ in self._counts.grouped(self._scope, ["year", "usual"]):
            by_year[year][mime or UNKNOWN] += members
        if not self._counts.typing_tools or not any(by_year):
            return Chart([], [])
        types = _prominent(found for year, found in by_year.items() if year)
        years = []
        for year in sorted(by_year, key=lambda year: (year is None, year)):
            found = by_year[year]
            named = [found[mime] for mime in types]
            rest = found.total() - sum(named) - found[UNKNOWN]
            years.append(Year(str(year or "No date"), [*named, rest, found[UNKNOWN]]))
        return Chart([*types, OTHER, UNKNOWN], years)


def _prominent(years: Iterable[Counter[str]]) -> list[str]:
    """The types that fill most of the chart. A small year has a say too, though a smaller one."""
    weights: defaultdict[str, float] = defaultdict(float)
    for found in years:
        for mime in found.keys() - {UNKNOWN}:
            weights[mime] += found[mime] / found.total() ** 0.75
    return sorted(weights, key=lambda mime: (-weights[mime], mime))[:CHART_TYPES]


def _types_text(mimes: Sequence[str] | None) -> str:
    return ", ".join(dict.fromkeys(mime for mime in mimes or () if usual_name(mime)))


def _suffix_text(suffix: str) -> str:
    return f".{suffix}" if suffix else "(none)"
