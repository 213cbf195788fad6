"""The names of properties, as people type them."""

import difflib
import re
from collections.abc import Iterable

_MOST_SUGGESTIONS = 3


def bare_name(name: str) -> str:
    """Without case or punctuation."""
    return re.sub(r"[\W_]", "", name).lower()


def suggestion(typed: str, names: Iterable[str]) -> str:
    """A question that offers the names which end as `typed` does, or are spelt nearly so. Empty if there are none."""
    known, wanted = {bare_name(name): name for name in names}, bare_name(typed)
    near = sorted((bare for bare in known if wanted and bare.endswith(wanted)), key=len)
    near = near or difflib.get_close_matches(wanted, known, cutoff=0.8)
    return f"did you mean {' or '.join(repr(known[bare]) for bare in near[:_MOST_SUGGESTIONS])}?" if near else ""
