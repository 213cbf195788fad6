"""The paths in container signatures, which DROID also reads as Java globs."""

import re
from collections.abc import Iterable

from identifiers.pronom.model import SignatureError

_OWN_NAME = "{containerFileName}"
_TOKEN = re.compile(r"\\.|\*\*|\[!?+[^]]+]|.", re.DOTALL)
_WILDCARDS = {"**": ".*", "*": "[^/]*", "?": "[^/]"}


class Paths:
    def __init__(self, paths: Iterable[str], read: Iterable[str]) -> None:
        self.exact = frozenset(paths)
        self.read = frozenset(read)
        """Those whose content matters. The others need only exist."""
        self._globs = {path: compile_glob(path) for path in sorted(self.exact) if re.search(r"[*?[{\\]", path)}
        self._any_glob = re.compile("|".join(glob.pattern for glob in self._globs.values()) or "(?!)", re.DOTALL)
        self._named = [path for path in self._globs if path.startswith(_OWN_NAME)]

    def fitted_by(self, entry: str, container: str) -> list[str]:
        """The paths that fit an entry's name as patterns. `container` is the name of the file that holds it."""
        fitted = []
        if self._any_glob.fullmatch(entry):
            fitted = [path for path, glob in self._globs.items() if glob.fullmatch(entry)]
        if self._named:
            stem = container.rpartition("/")[2].rsplit(".", 1)[0]
            fitted += [path for path in self._named if path.replace(_OWN_NAME, stem) == entry]
        return fitted


def compile_glob(path: str) -> re.Pattern[str]:
    pieces, in_group = [], False
    for token in _TOKEN.findall(path):
        if token == ("}" if in_group else "{"):
            pieces.append(")" if in_group else "(?:")
            in_group = not in_group
        elif token == "," and in_group:
            pieces.append("|")
        elif token[0] == "[":
            pieces.append(_one_of(token))
        else:
            pieces.append(_WILDCARDS.get(token) or re.escape(token[-1]))
    try:
        return re.compile("".join(pieces), re.DOTALL)
    except re.error as error:
        raise SignatureError(f"the path {path!r} is not a valid pattern: {error}") from None


def _one_of(bracket: str) -> str:
    if bracket == "[":
        raise SignatureError("a path has a [ that is empty or not closed, and so is not a valid pattern")
    negated = bracket[1] == "!"
    ranges = re.findall(r"(.)(?:-(.))?", bracket[1 + negated : -1], re.DOTALL)
    members = "".join(f"{re.escape(first)}-{re.escape(last or first)}" for first, last in ranges)
    return f"(?!/)[{'^' * negated}{members}]"
