"""What a scan runs: everything that a worker needs to know, in a form that can be sent to it."""

import sys
from collections.abc import Callable, Collection, Iterable, Mapping

import msgspec

from archiventory.containers import ContainerFormat
from archiventory.containers import registry as container_registry
from archiventory.containers.container import ReadOptions
from archiventory.errors import UsageError
from archiventory.settings import DEFAULT_TOOLS, Settings
from identifiers import MissingRequirement, Tool, registry


class Versions(msgspec.Struct):
    """Of all that decides the rows, besides the settings."""

    tools: dict[str, dict[str, str]]
    containers: dict[str, dict[str, str]] = {}
    documents: dict[str, str] = {}
    """The PRONOM release that tells which ZIPs are documents, and so stay shut."""

    def labelled(self) -> dict[str, str]:
        owners = {**self.tools, **{f"the {name} reader": versions for name, versions in self.containers.items()}}
        owners["the PRONOM release"] = self.documents
        return {f"{owner}'s {key}": value for owner, versions in owners.items() for key, value in versions.items()}


class Plan(msgspec.Struct, frozen=True):
    settings: Settings
    tools: dict[str, str]
    """The stack in order: each tool's name and import path."""
    containers: dict[str, str] = {}
    """The formats to open, likewise. With none, each input is simply a member."""
    is_saved: bool = False
    """The rows are for an inventory: they say where each member lies, and containers have rows of their own."""
    document_signatures: str = ""
    """The folder of the release that keeps documents shut, if that is not the tools' release."""
    passwords: tuple[str, ...] = ()
    """Never stored, and sent to mappers only in the job's private folder."""
    known_hashes: str = ""
    """The path of an index (see known.py) of the members to skip."""
    stop_on_outage: bool = False
    """Fail instead of writing an error row, where something will run the scan again."""

    @classmethod
    def of(cls, settings: Settings, add: Iterable[str] = (), *, open_containers: bool = True) -> "Plan":
        chosen = [*(DEFAULT_TOOLS if settings.tools is None else settings.tools), *add]
        if not chosen:
            raise UsageError("choose at least one tool")
        for name in settings.tool:
            registry.locate(name, settings.plugins)
        tools = {name: registry.locate(name, settings.plugins) for name in chosen}
        return cls(settings, tools, _containers(settings, tools) if open_containers else {})

    @property
    def signatures(self) -> str:
        """The folder of PRONOM files; empty for the release in use."""
        return str(self.settings.tool.get("droid", {}).get("signatures", ""))

    def limited_to(self, containers: Collection[str]) -> "Plan":
        """For reading as an inventory did: with its container formats, and no other."""
        for name in set(containers) - self.containers.keys():
            raise UsageError(
                f"the inventory was made with the container format {name}; install that, or name its plug-in with -s"
            )
        return msgspec.structs.replace(self, containers={name: self.containers[name] for name in containers})

    def create_tool(self, name: str) -> Tool:
        _extend_path(self.settings)
        import_path = self.tools.get(name) or registry.locate(name, self.settings.plugins)
        return registry.create(name, import_path, self.settings.tool.get(name, {}))

    def create_format(self, name: str) -> ContainerFormat:
        _extend_path(self.settings)
        return container_registry.create(name, self.containers[name], self.settings.container.get(name, {}))

    def prepare(self) -> Versions:
        """Check every option, fetch what the scan needs, and give its versions. Names all that is missing."""
        from identifiers.pronom import documents

        for name in self.settings.tool.keys() - self.tools.keys():
            self.create_tool(name)
        missing: list[str] = []
        versions = Versions(
            _prepared("tool", self.tools, self.create_tool, missing),
            _prepared("container", self.containers, self.create_format, missing),
        )
        if missing:
            raise MissingRequirement("\n".join(missing))
        if self.containers:
            release = documents.prepare(self.document_signatures or self.signatures)
            versions.documents = {"name": release.name, "digest": release.digest}
        return versions

    def read_options(self, record_types: frozenset[str]) -> ReadOptions:
        from identifiers.pronom.documents import document_test

        is_document = document_test(self.document_signatures or self.signatures)
        settings = self.settings
        return ReadOptions(
            settings.limits,
            is_document,
            settings.zip_code_page,
            record_types,
            self.passwords,
            frozenset(settings.keep_shut),
        )


def _containers(settings: Settings, tools: Mapping[str, str]) -> dict[str, str]:
    """Every installed format, and the plug-ins that turn out to be formats."""
    _extend_path(settings)
    others = {name: path for name, path in settings.plugins.items() if name not in tools and name not in settings.tool}
    formats = container_registry.installed()
    formats |= {name: path for name, path in others.items() if container_registry.is_format(path)}
    for name in {*settings.container, *settings.keep_shut} - formats.keys():
        raise UsageError(f"there is no container format {name!r}; choose from {', '.join(formats)}")
    return formats


def _prepared(
    kind: str, names: Iterable[str], create: Callable[[str], Tool | ContainerFormat], missing: list[str]
) -> dict[str, dict[str, str]]:
    versions = {}
    for name in names:
        try:
            versions[name] = dict(create(name).prepare())
        except MissingRequirement as error:
            missing.append(f"{kind} {name}: {error}")
    return versions


def _extend_path(settings: Settings) -> None:
    sys.path.extend(folder for folder in settings.python_path if folder not in sys.path)
