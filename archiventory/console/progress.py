"""Counts what a scan has done, and shows it as a bar where standard error is a terminal."""

import sys
import time
from collections.abc import Sequence
from typing import Any

from archiventory.inputs import Source
from archiventory.scanning.results import Chunk, End, Tally


class Progress:
    """A context manager."""

    def __init__(self, sources: Sequence[Source], *, quiet: bool = False) -> None:
        self.tally = Tally()
        self.containers = self.files = 0
        self._started = time.monotonic()
        self._positions: dict[str, int] = {}
        self._expected = 0
        self._quiet = quiet
        self._bar: Any = None
        if sys.stderr.isatty() and not quiet:
            from tqdm import tqdm

            layout = "{percentage:3.0f}%|{bar}| {n_fmt}B of {total_fmt}B{postfix}, {remaining} left"
            total = sum(source.size or 0 for source in sources)
            self._bar = tqdm(
                total=total or 1, unit_scale=True, bar_format=layout, leave=False, dynamic_ncols=True, miniters=0
            )

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def count(self, chunk: Chunk[Any]) -> None:
        self.advance(chunk.source, chunk.tally, chunk.position, chunk.end)

    def advance(self, source: Source, tally: Tally, position: int = 0, end: End | None = None) -> None:
        self.tally.add(tally)
        if end:
            self.files += end.format == "file"
            self.containers += end.is_container
        if self._bar is not None:
            size, before = source.size or 0, self._positions.pop(source.name, 0)
            now = size if end else min(position, size)
            if not end:
                self._positions[source.name] = now
            members = self.tally.members
            self._bar.set_postfix_str(f"{members:,} members, {members / self.seconds:,.0f} a second", refresh=False)
            self._bar.update(now - before)

    def expect(self, size: int) -> None:
        """Show this many bytes as done, ahead of the counts that a cluster gives only when its job ends."""
        if self._bar is not None:
            self._bar.update(size - self._expected)
            self._expected = size

    def say(self, line: str) -> None:
        if not self._quiet:
            (print if self._bar is None else self._bar.write)(line, file=sys.stderr)

    def write_rows(self, data: bytes) -> None:
        """Write to standard output, without running into the bar if they share a screen."""
        shares_screen = self._bar is not None and sys.stdout.isatty()
        if shares_screen:
            self._bar.clear()
        try:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        except OSError as error:
            error.filename = "standard output"
            raise
        if shares_screen:
            self._bar.refresh()
