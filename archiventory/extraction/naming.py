"""A payload's type, decided by its content, and the extension that goes with it."""

import mimetypes
import re
from collections import Counter
from collections.abc import Mapping
from functools import cache, cached_property
from typing import NamedTuple

import msgspec

from archiventory.extraction.choice import Types
from archiventory.inventory.manifest import Format
from archiventory.scanning.plan import Plan
from archiventory.scanning.stack import consult
from identifiers import Finding, MissingRequirement, Payload, Tool
from identifiers.pronom.findings import UNKNOWN_PUID, UNKNOWN_TYPE

PLAIN_TEXT = "text/plain"

_TEXT_TYPE = re.compile(r"text/(?!html).+|application/(json|(x-)?javascript)")
_USUAL_EXTENSIONS = {"javascript": "js", "xhtml": "html"}
_EXTENSION = re.compile(r"[a-z0-9]{1,12}")


class Kind(NamedTuple):
    mime: str
    puid: str
    is_wanted: bool
    troubles: list[Finding]


class TypeFinder:
    """Asks the stack's tools in turn until one knows the type. A tool is loaded only when it is first asked."""

    def __init__(self, plan: Plan, wanted: Types) -> None:
        self._plan, self._wanted = plan, wanted
        self._names = [name for name in plan.tools if "mime" in plan.create_tool(name).properties]
        self._tool = cache(self._load)
        self.extension = cache(self._extension)

    def _load(self, name: str) -> Tool:
        tool = self._plan.create_tool(name)
        tool.load()
        return tool

    def kind_of(self, payload: Payload) -> Kind:
        wanted, nameless = self._wanted, Payload(payload.content)
        mimes, puids, troubles = list[str](), list[str](), list[Finding]()
        for name in self._names:
            try:
                found = consult(self._tool(name), nameless)
            except Exception as error:
                raise MissingRequirement(f"tool {name} could not be loaded: {error}") from error
            mimes = mimes or _values(found, "mime", but=UNKNOWN_TYPE)
            puids = puids or _values(found, "puid", but=UNKNOWN_PUID)
            troubles += [("error", f"{name}: {cause}") for cause in _values(found, "error")]
            if mimes == [PLAIN_TEXT] and not puids:
                # Nothing in a style sheet or a script says what it is. The name may say which kind of text, no more.
                named = _values(consult(self._tool(name), payload), "mime")
                mimes = list(filter(_TEXT_TYPE.fullmatch, named)) or mimes
            if mimes and (puids or not wanted.puids):
                break
        mimes, puids = mimes or [UNKNOWN_TYPE], puids or [UNKNOWN_PUID]
        is_wanted = wanted == Types() or wanted.has_mime(mimes) or any(puid in wanted.puids for puid in puids)
        return Kind(mimes[0], puids[0], is_wanted, troubles)

    def _extension(self, mime: str, puid: str) -> str:
        """PRONOM lists a format's extensions in no useful order, so the usual one for the type comes first."""
        own = self._formats[puid].extensions if puid in self._formats else []
        usual = [dotted[1:] for dotted in mimetypes.MimeTypes().guess_all_extensions(mime, strict=False)]
        of_type = Counter(name for known in self._formats.values() if known.mime == mime for name in known.extensions)
        usual += [name for word, name in _USUAL_EXTENSIONS.items() if word in mime]
        usual += [name for name, _ in of_type.most_common()]
        choices = [*(name for name in usual if name in own), *own, *usual]
        fallback = "txt" if mime.startswith("text/") else "bin"
        return next(filter(_EXTENSION.fullmatch, map(str.lower, choices)), fallback)

    @cached_property
    def _formats(self) -> Mapping[str, Format]:
        from identifiers.pronom.formats import format_table

        return msgspec.convert(format_table(self._plan.signatures), dict[str, Format])


def _values(findings: list[Finding], wanted: str, but: str = "") -> list[str]:
    return [value for name, value in findings if name == wanted and value != but]
