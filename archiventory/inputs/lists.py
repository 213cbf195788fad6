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
_URL_MARKS = "/%:@!$&'()*+,;="
_ROOT = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://[^/]*")


def read_list(uri: str, base_uri: str, on_hadoop: bool) -> Iterator[list[str]]:
    """For each entry, the URIs that it may mean, likeliest first."""
    base = base_uri or public_uri(uri).rpartition("/")[0]
    for line in read_text(uri, "path list").split("\n"):
        entry = line.strip().lstrip("\ufeff")  # Lists joined with `cat` have a mark at each joint.
        if entry and not entry.startswith("#"):
            # A real name may have quotes, a ` #`, a backslash or a last space, so what exists decides.
            bare = _unquote(_TRAILING_COMMENT.sub("", entry).strip())
            spellings = dict.fromkeys((_unquote(entry), line, bare, bare.replace("\\", "/")))
            yield [found for spelling in spellings if spelling for found in _resolve(spelling, base, on_hadoop)]


def _unquote(entry: str) -> str:
    quoted = _QUOTED.fullmatch(entry)
    return quoted[1] if quoted and quoted[1] else entry


def _resolve(entry: str, base: str, on_hadoop: bool) -> list[str]:
    if _ROOT.match(entry):
        return [entry]
    if entry.startswith("/"):
        return [f"hdfs://{entry}" if on_hadoop else entry]
    if entry.startswith("~/"):
        return [os.path.expanduser(entry)]
    if not _ROOT.match(base):
        return [f"{base.rstrip('/')}/{entry}"]
    if not base.lower().startswith(("http:", "https:", "file:")):
        return [_joined(base, entry)]
    whole_name = quote(entry, safe=_URL_MARKS, errors="surrogateescape")
    if base.lower().startswith("file:"):
        return [_joined(base, whole_name)]
    # A question mark most likely starts a query, which must not end up in the path that is shown and stored.
    base, base_mark, base_query = base.partition("?")
    name, mark, query = entry.partition("?")
    with_query = _joined(base, quote(name, safe=_URL_MARKS, errors="surrogateescape"))
    with_query += mark + query or base_mark + base_query
    return list(dict.fromkeys([with_query, _joined(base, whole_name) + base_mark + base_query]))


def _joined(base: str, entry: str) -> str:
    root = _ROOT.match(base)
    assert root
    return root[0] + os.path.normpath(f"{base[root.end() :].rstrip('/')}/{entry}")
