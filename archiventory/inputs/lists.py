"""Path lists: one path or URI a line."""

import os
import re
from collections.abc import Iterator
from urllib.parse import quote

from archiventory.storage import public_uri
from archiventory.textfile import read_text

LIST_SUFFIXES = (".txt", ".lst", ".paths")

_QUOTED = re.compile(r"""["'“‘](.*)["'”’]""")
_TRAILING_COMMENT = re.compile(r"\s#.*")
_ROOT = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://[^/]*")


def read_list(uri: str, base_uri: str, on_hadoop: bool) -> Iterator[list[str]]:
    """For each entry, the URIs that it may mean, likeliest first."""
    base = (base_uri or public_uri(uri).rpartition("/")[0]).rstrip("/")
    for line in read_text(uri, "path list").split("\n"):
        entry = line.strip().lstrip("\ufeff")  # Lists joined with `cat` have a mark at each joint.
        if entry and not entry.startswith("#"):
            # A real name may have quotes, a ` #`, a backslash or a last space, so what exists decides.
            bare = _unquote(_TRAILING_COMMENT.sub("", entry).strip())
            spellings = dict.fromkeys((_unquote(entry), line, bare, bare.replace("\\", "/")))
            yield [_resolve(spelling, base, on_hadoop) for spelling in spellings if spelling]


def _unquote(entry: str) -> str:
    quoted = _QUOTED.fullmatch(entry)
    return quoted[1] if quoted and quoted[1] else entry


def _resolve(entry: str, base: str, on_hadoop: bool) -> str:
    if _ROOT.match(entry):
        return entry
    if entry.startswith("/"):
        return f"hdfs://{entry}" if on_hadoop else entry
    if entry.startswith("~/"):
        return os.path.expanduser(entry)
    root = _ROOT.match(base)
    if not root:
        return f"{base}/{entry}"
    if base.lower().startswith(("http:", "https:", "file:")):
        entry = quote(entry, safe="/%:@!$&'()*+,;=", errors="surrogateescape")
    return root[0] + os.path.normpath(f"{base[root.end() :]}/{entry}")
