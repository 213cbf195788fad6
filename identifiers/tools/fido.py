import os
from collections.abc import Iterable
from functools import cache
from typing import Any
from xml.etree import ElementTree

import fido
from fido.fido import Fido as Program
from fido.package import OlePackage, ZipPackage
from fido.versions import get_local_versions

from identifiers import Content, Finding, Payload, Tool
from identifiers.binary.zip_directory import find_directory
from identifiers.pronom.findings import OTHER_PROGRAMS_PROPERTIES, file_name, format_findings

_LARGEST_ENTRY_BYTES = 256 << 20


class Fido(Tool):
    """PRONOM formats from the Open Preservation Foundation's Fido, with its own signatures."""

    properties = OTHER_PROGRAMS_PROPERTIES
    takes_ends = True

    def prepare(self) -> dict[str, str]:
        versions = get_local_versions(fido.CONFIG_DIR)
        return {
            "fido": fido.__version__,
            "signatures": f"V{versions.pronom_version}",
            "container_signatures": versions.pronom_container_signature,
        }

    def load(self) -> None:
        versions = get_local_versions(fido.CONFIG_DIR)
        self._fido = Program(quiet=True, format_files=[versions.pronom_signature, versions.fido_extension_signature])
        document = ElementTree.parse(os.path.join(fido.CONFIG_DIR, versions.pronom_container_signature))
        self._signatures = cache(lambda kind: self._fido.extract_signatures(document, kind))

    def examine(self, payload: Payload) -> Iterable[Finding]:
        # Fido tries container signatures only on a path, so these are the steps of its `identify_file`.
        found = self._by_content(payload.content) if payload.content.size else []
        guessed = [] if found else [known for known, _ in self._fido.match_extensions(file_name(payload))]
        types = {known.findtext("puid"): known.findtext("mime", "") for known in found or guessed}
        return format_findings(types) + [("by_extension", "true")] * bool(guessed)

    def _by_content(self, content: Content) -> list[Any]:
        with content.open() as stream:
            head, tail, _ = self._fido.get_buffers(stream, content.size, seekable=True)
            matches = self._fido.match_formats(head, tail)
            kind, puids = self._fido.container_type(matches), []
            stream.seek(0)
            if kind == "zip":
                self._refuse_bomb(content)
                puids = ZipPackage(stream, self._signatures("ZIP")).detect_formats()
            elif kind == "ole":
                puids = OlePackage(stream, self._signatures("OLE2")).detect_formats()
        return [self._fido.puid_format_map[puid] for puid in puids] or [known for known, _ in matches]

    def _refuse_bomb(self, content: Content) -> None:
        for entry in find_directory(content) or ():
            if entry.size > _LARGEST_ENTRY_BYTES and (name := entry.name.decode("cp437")) in self._signatures("ZIP"):
                raise ValueError(f"Fido would hold all {entry.size:,} bytes of {name} in memory")
