"""Rows on standard output, in the syntax that the user chose."""

import csv
import io
import json
import pkgutil
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TextIO

from archiventory.errors import ArchiventoryError, UsageError
from archiventory.inputs import container_of
from archiventory.rows import Row, escape, parse, spreadsheet_text
from archiventory.scanning.results import Chunk
from archiventory.settings import Output

FORMATS = ("tsv", "csv", "jsonl")

Writer = Callable[[Sequence[Row], TextIO], None]
"""Called again and again, each time with all the rows of some members."""


def write_csv(rows: Iterable[Sequence[str]], out: TextIO) -> None:
    # Quoting every field keeps it one cell even in a spreadsheet that expects semicolons.
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(map(spreadsheet_text, row) for row in rows)


def write_jsonl(rows: Iterable[Row], out: TextIO) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    out.writelines(encode(row._asdict()) + "\n" for row in rows)


def separated_by(separator: str) -> Writer:
    """As TSV. Inside a field the separator is written as %XX, so that a line always has four fields."""
    hidden = "".join(f"%{byte:02X}" for byte in separator.encode())

    def write(rows: Iterable[Row], out: TextIO) -> None:
        out.writelines(separator.join(escape(field).replace(separator, hidden) for field in row) + "\n" for row in rows)

    return write


def choose_writer(format_name: str | None, syntax: Output) -> Writer:
    if format_name in ("csv", "jsonl"):
        return write_csv if format_name == "csv" else write_jsonl
    if format_name or not syntax.writer:
        return separated_by(syntax.separator)
    try:
        own: Writer = pkgutil.resolve_name(syntax.writer)
    except Exception as error:
        raise UsageError(f"cannot import the writer {syntax.writer}: {type(error).__name__}: {error}") from error

    def write(rows: Sequence[Row], out: TextIO) -> None:
        try:
            own(rows, out)
        except Exception as error:
            raise ArchiventoryError(f"the writer {syntax.writer} failed: {type(error).__name__}: {error}") from error

    return write


class RowPrinter:
    def __init__(
        self, write: Callable[[bytes], None], format_name: str | None, syntax: Output, names: Collection[str]
    ) -> None:
        self._write, self._template, self._names = write, syntax.identifier, names
        self._writer = choose_writer(format_name, syntax)
        self._is_standard = format_name in (None, "tsv") and syntax == Output()
        if format_name == "csv":
            # Without the byte order mark, Excel takes UTF-8 for the local code page.
            write("\ufeffIdentifier,Tool,Property,Value\r\n".encode())

    def add(self, chunk: Chunk[bytes]) -> None:
        self.print(chunk.output)

    def print(self, lines: bytes) -> None:
        """Takes whole lines in the standard form."""
        if lines and not self._is_standard:
            rows = parse(lines)
            if self._template != Output().identifier:
                rows = [row._replace(identifier=self._rename(row.identifier)) for row in rows]
            text = io.StringIO(newline="")
            self._writer(rows, text)
            lines = text.getvalue().encode()
        if lines:
            self._write(lines)

    def _rename(self, identifier: str) -> str:
        container = container_of(identifier, self._names)
        if container == identifier:
            return identifier
        return self._template.format(container=container, key=identifier[len(container) + 1 :])
