"""What a scan runs: everything that a worker needs to know, in a form that can be sent to it."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec

from archiventory.errors import UsageError
from archiventory.settings import DEFAULT_TOOLS, Settings
from identifiers import MissingRequirement, Tool, registry

if TYPE_CHECKING:
    from archiventory.containers.member import ReadOptions

Versions = dict[str, dict[str, str]]


class Plan(msgspec.Struct, frozen=True):
    settings: Settings
    tools: dict[str, str]
    """The stack in order: each tool's name and import path."""
    open_containers: bool = True
    known_hashes: str = ""
    """The path of an index (see known.py) of the members to skip."""
    stop_on_outage: bool = False
    """Fail instead of writing an error row, where something will run the scan again."""

    @classmethod
    def of(cls, settings: Settings, add: Iterable[str] = ()) -> "Plan":
        chosen = [*(DEFAULT_TOOLS if settings.tools is None else settings.tools), *add]
        if not chosen:
            raise UsageError("choose at least one tool")
        for name in settings.tool:
            registry.locate(name, settings.plugins)
        return cls(settings, {name: registry.locate(name, settings.plugins) for name in chosen})

    @property
    def signatures(self) -> str:
        """The folder of PRONOM files; empty for the release in use."""
        return str(self.settings.tool.get("droid", {}).get("signatures", ""))

    def create_tool(self, name: str) -> Tool:
        sys.path.extend(folder for folder in self.settings.python_path if folder not in sys.path)
        import_path = self.tools.get(name) or registry.locate(name, self.settings.plugins)
        return registry.create(name, import_path, self.settings.tool.get(name, {}))

    def prepare(self) -> Versions:
        """Check every tool's options, fetch what the stack needs, and give its versions. Names all that is missing."""
        from identifiers.pronom import documents

        for name in self.settings.tool.keys() - self.tools.keys():
            self.create_tool(name)
        versions, missing = {}, []
        for name in self.tools:
            try:
                versions[name] = dict(self.create_tool(name).prepare())
            except MissingRequirement as error:
                missing.append(f"tool {name}: {error}")
        if missing:
            raise MissingRequirement("\n".join(missing))
        if self.open_containers:
            documents.prepare(self.signatures)
        return versions

    def read_options(self, record_types: frozenset[str] = frozenset()) -> "ReadOptions":
        from archiventory.containers.member import ReadOptions
        from identifiers.pronom.documents import document_test

        return ReadOptions(
            self.settings.limits, document_test(self.signatures), self.settings.zip_code_page, record_types
        )
