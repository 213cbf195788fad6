import os
import tempfile
from collections.abc import Iterable
from typing import Any

from identifiers import Finding, MissingRequirement, Payload, Tool
from identifiers.binary.scratch import path_to
from identifiers.pronom.findings import OTHER_PROGRAMS_PROPERTIES, file_name, format_findings

_LONGEST_NAME_BYTES = 255


class Siegfried(Tool):
    """PRONOM formats from siegfried, with its own signatures."""

    properties = OTHER_PROGRAMS_PROPERTIES
    takes_ends = True

    def prepare(self) -> dict[str, str]:
        self.load()
        result = self._identify(__file__, detailed=True)
        return {"siegfried": result["siegfried"], "signatures": result["identifiers"][0]["details"]}

    def load(self) -> None:
        try:
            import pygfried
        except ImportError as error:
            raise MissingRequirement("it needs pygfried; install the `siegfried` extra, or pygfried itself") from error
        self._identify: Any = pygfried.identify

    def examine(self, payload: Payload) -> Iterable[Finding]:
        # siegfried takes only a path, and weighs the name in it.
        name = file_name(payload).replace("\0", "").encode(errors="replace")[-_LONGEST_NAME_BYTES:]
        with path_to(payload.content) as path, tempfile.TemporaryDirectory(prefix="archiventory-") as folder:
            link = os.path.join(folder, name.decode(errors="ignore") if name.strip(b".") else "nameless")
            os.symlink(path, link)
            (file,) = self._identify(link, detailed=True)["files"]
        matches = [match for match in file["matches"] if match["id"] != "UNKNOWN"]
        findings = format_findings({match["id"]: match["mime"].partition(",")[0] for match in matches})
        if any("match on extension only" in match["warning"] for match in matches):
            findings.append(("by_extension", "true"))
        if file["errors"] and payload.content.size:
            findings.append(("warning" if file["matches"] else "error", file["errors"].replace(link, "the payload")))
        return findings
