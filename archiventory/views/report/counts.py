"""The two passes over all members. Every panel is then a small query on what they leave."""

from collections.abc import Iterator, Sequence
from typing import Any

from archiventory.inventory.tables import Inventory
from archiventory.views.properties import PRONOM_TOOLS, first_hash, properties_of, typing_tools
from archiventory.views.report.agreement import usual_name
from archiventory.views.report.model import Amount, Heading, Line, Panel, Scope

EXAMPLES = 3
MOST_LINES = 100

SCOPE = "CASE WHEN kind <> 'content' THEN 'aside' WHEN depth > 1 THEN 'nested' ELSE 'top' END"
MEASURES = f"""sum(members) AS members, sum(bytes) AS bytes,
    list_sort(flatten(arg_min(positions, positions[1], {EXAMPLES})))[:{EXAMPLES}]"""


class Counts:
    """Makes `alike`, with a row for each kind of member, and `repeats`, with one for each repeated payload."""

    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        present = properties_of(inventory)
        self.tools = {found.tool for found in present}
        self.typing_tools = typing_tools(present)
        self.has_puids = not self.tools.isdisjoint(PRONOM_TOOLS)
        self.has_sizes = "record" in self.tools
        self.has_declared = any(found.key == "record.declared_mime" for found in present)
        self.digest = first_hash(present, ("sha1", "sha256", "sha512", "sha384", "sha224", "md5"))
        self._count_alike()
        if self.digest:
            self._count_copies(self.digest.first_value)

    def _count_alike(self) -> None:
        answers = "".join(f"{tool.all_values} AS answer{n}, " for n, tool in enumerate(self.typing_tools))
        self.inventory.connection.execute(f"""
            CREATE TABLE counted AS
            SELECT kind, {SCOPE} AS scope, CASE WHEN year BETWEEN 1900 AND 2200 THEN year END AS year,
                puids, mime, opened, {answers} trim(split_part("record.declared_mime", ';', 1)) AS declared,
                is_empty,
                coalesce(values_in(other, 'record', 'truncated')[1] = 'partial', false) AS is_partial,
                {"puids = ['fmt/0']" if self.has_puids else "mime = 'application/octet-stream'"} AS is_unknown,
                values_in(other, 'droid', 'extension_mismatch') IS NOT NULL AS is_mismatch,
                CASE WHEN is_unknown OR is_mismatch THEN extension END AS suffix,
                count(*) AS members, sum(size) AS bytes, min(position, {EXAMPLES}) AS positions
            FROM typed_entries WHERE kind <> 'input' AND NOT missing GROUP BY ALL""")
        mimes = self.rows("SELECT DISTINCT mime FROM counted WHERE mime IS NOT NULL")
        names = [{"mime": mime, "usual": usual_name(mime) or None} for (mime,) in mimes]
        self.inventory.create_table("usual_names", names, {"mime": "VARCHAR", "usual": "VARCHAR"})
        self.inventory.connection.execute("CREATE VIEW alike AS FROM counted LEFT JOIN usual_names USING (mime)")

    def _count_copies(self, digest: str) -> None:
        # Most payloads occur once. Numbers are much cheaper to group than text, so they pick the candidates.
        self.inventory.connection.execute(f"""
            CREATE TABLE repeats AS
            SELECT {SCOPE} AS scope, {digest} AS digest, min(mime) AS mime,
                count(*) AS members, min(size) AS size,
                min(position) AS first, max(position) AS last
            FROM typed_entries
            WHERE hash({digest}) IN (
                    SELECT hash({digest}) FROM entries WHERE {digest} IS NOT NULL GROUP BY ALL HAVING count(*) > 1)
                AND NOT is_empty AND NOT missing AND depth IS DISTINCT FROM 0
            GROUP BY ALL""")

    def rows(self, query: str) -> Iterator[tuple[Any, ...]]:
        with self.inventory.connection.cursor() as cursor:
            cursor.execute(query)
            while batch := cursor.fetchmany(10_000):
                yield from batch

    def grouped(self, scope: Scope, keys: Sequence[str], condition: str = "true") -> Iterator[tuple[Any, ...]]:
        """The keys, then members, bytes and examples' positions. The commonest come first."""
        numbers = ", ".join(str(n) for n in range(1, len(keys) + 1))
        return self.rows(f"""
            SELECT {", ".join(keys)}, {MEASURES} FROM alike WHERE {within(scope)} AND {condition}
            GROUP BY {numbers} ORDER BY members DESC, {numbers}""")

    def amount(self, scope: Scope, condition: str = "true") -> Amount:
        query = f"SELECT coalesce(sum(members), 0), sum(bytes) FROM alike WHERE {within(scope)} AND {condition}"
        return Amount(*next(self.rows(query)))

    def new_panel(self, key: str, title: str, headings: Sequence[Heading], *, has_share: bool = False) -> Panel:
        """An empty panel whose last columns are those that `add` fills."""
        amounts = [Heading("Files", "count"), *[Heading("Share", "share")] * has_share]
        amounts += [Heading("Size", "bytes")] * self.has_sizes
        return Panel(key, title, headings=[*headings, *amounts], found=Amount(0, 0 if self.has_sizes else None))

    def add(
        self, panel: Panel, cells: Sequence[object], measures: Sequence[Any], total: int = 0, most: int = MOST_LINES
    ) -> None:
        """Count a group, and give it a line if there is room. `total` is for a panel that has shares."""
        members, size, positions = measures
        assert panel.found
        panel.groups += 1
        panel.found.members += members
        if panel.found.bytes is not None:
            panel.found.bytes += size or 0
        if len(panel.lines) < most:
            amounts = [members, *([members / total] if total else []), *[size] * self.has_sizes]
            panel.lines.append(Line([*cells, *amounts], positions))


def within(scope: Scope) -> str:
    return "is_examined(kind)" + ("" if scope.key == "all" else f" AND scope = '{scope.key}'")
