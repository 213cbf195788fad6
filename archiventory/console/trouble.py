"""What `extract` and `crawl` say on standard error."""

import sys
from collections.abc import Mapping

from archiventory.rows import escape


def show_trouble(severity: str, subject: str, cause: str) -> None:
    over_the_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(f"{over_the_bar}{severity}: {escape(subject)}: {escape(cause)}", file=sys.stderr)


def show_counts(title: str, counts: Mapping[str, int]) -> None:
    listed = ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counts.items())
    print(f"{title}: {listed}.", file=sys.stderr)
