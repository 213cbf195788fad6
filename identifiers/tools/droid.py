from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from identifiers import Finding, Payload, Property, Tool, ToolOptions
from identifiers.pronom import compiled, releases
from identifiers.pronom.findings import NO_MATCH, file_name, format_findings

if TYPE_CHECKING:
    from identifiers.pronom.engine import Answer


class Droid(Tool):
    """PRONOM formats by DROID's rules, from this project's own engine."""

    properties = {
        "mime": Property("PRONOM's first MIME type for each format", repeats=True),
        "puid": Property("each format that the content matches, after priorities; fmt/0 if none does", repeats=True),
        "puid_by_extension": Property("with no match, the formats that the name suggests, separated by spaces"),
        "extension_mismatch": Property("true if a file's extension is not one of its format's", "boolean"),
        "empty": Property("true for zero bytes", "boolean"),
    }
    takes_ends = True

    class Options(ToolOptions, frozen=True):
        signatures: str = ""
        """A folder with a binary and a container signature file. Empty for the release in use."""
        scan_bytes: int = 0
        """DROID's "maximum bytes to scan". 0 or less scans everything."""

    def prepare(self) -> dict[str, str]:
        release = releases.pin(self.options.signatures)
        compiled.prepare(release)
        return {
            "engine": "archiventory's own engine on DROID's signature files, not DROID itself",
            "signatures": release.name,
            "container_signatures": str(release.container_version),
            "digest": release.digest,
        }

    def load(self) -> None:
        from identifiers.pronom.engine import Engine

        self._engine = Engine(releases.pinned(self.options.signatures), self.options.scan_bytes)
        self._findings = lru_cache(4096)(self._describe)

    def examine(self, payload: Payload) -> Iterable[Finding]:
        if not payload.content.size:
            return (*NO_MATCH, ("empty", "true"))
        name = file_name(payload)
        return self._findings(self._engine.identify(payload.content, name), bool(name) and not payload.is_url)

    def _describe(self, answer: "Answer", has_file_name: bool) -> tuple[Finding, ...]:
        formats = self._engine.formats
        findings = format_findings({puid: formats[puid].mime if puid in formats else "" for puid in answer.puids})
        if answer.guesses:
            findings.append(("puid_by_extension", " ".join(answer.guesses)))
        if answer.extension_mismatch and has_file_name:
            findings.append(("extension_mismatch", "true"))
        if answer.caveat:
            findings.append(("warning", answer.caveat))
        return tuple(findings)
