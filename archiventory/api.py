"""The Python API, which `archiventory` exports."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

import msgspec

from archiventory.errors import ArchiventoryError, UsageError
from archiventory.inputs import Inputs, Source, find_sources
from archiventory.rows import Row, parse
from archiventory.scanning.plan import Plan
from archiventory.scanning.pool import Pool, worker_count
from archiventory.scanning.stack import Stack, consult, load_tools
from archiventory.settings import Settings, load_settings
from identifiers import Content, MissingRequirement, Payload, Tool
from identifiers.registry import PluginChoiceError

if TYPE_CHECKING:
    from archiventory.inventory.tables import Inventory

StrPath = str | os.PathLike[str]

# The engines keep scratch space, which two threads would mix up.
_ONE_AT_A_TIME = threading.Lock()


def scan(
    inputs: StrPath | Iterable[StrPath],
    tools: Iterable[str] | None = None,
    *,
    settings: Settings | StrPath | None = None,
    cores: int | None = None,
) -> Iterator[Row]:
    """The rows for files, folders, globs and URIs, as they are made. Fields hold exact text, not TSV escapes.

    Wrong inputs and missing requirements raise at once. Trouble with one input or member is a row.
    """
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    sources = find_sources(Inputs([os.fspath(path) for path in paths]))
    with _as_our_error():
        plan = Plan.of(_settings(tools, settings))
        plan.prepare()
    return scan_sources(sources, plan, cores)


def scan_sources(sources: Iterable[Source], plan: Plan, cores: int | None = None) -> Iterator[Row]:
    with Pool(Stack(plan), worker_count(plan, cores)) as pool:
        for chunk in pool.scan(sources):
            yield from parse(chunk.output)


def identify(
    data: bytes,
    name: str = "",
    tools: Iterable[str] | None = None,
    *,
    settings: Settings | StrPath | None = None,
) -> dict[str, dict[str, list[str]]]:
    """One payload's values, by tool and property. `name`, a file name or URL, is a hint.

    The tools are loaded once, into this process, so there is no time limit and no shelter from their crashes.
    """
    payload = Payload(Content(bytes(data)), name, is_url="://" in name)
    found: dict[str, dict[str, list[str]]] = {}
    with _ONE_AT_A_TIME:
        for tool_name, tool in _loaded(msgspec.json.encode(_settings(tools, settings))).items():
            properties = found[tool_name] = {}
            for key, value in consult(tool, payload):
                properties.setdefault(key, []).append(value)
    return found


def open(path: StrPath) -> "Inventory":
    """A saved inventory, with the tables `rows`, `members` and `files` to query."""
    from archiventory.inventory.tables import open_inventory

    return open_inventory(os.fspath(path))


def _settings(tools: Iterable[str] | None, given: Settings | StrPath | None) -> Settings:
    settings = given if isinstance(given, Settings) else Settings() if given is None else load_settings(given)
    if tools is None:
        return settings
    return msgspec.structs.replace(settings, tools=tuple(tools.split(",") if isinstance(tools, str) else tools))


@cache
def _loaded(settings_json: bytes) -> dict[str, Tool]:
    with _as_our_error():
        plan = Plan.of(msgspec.json.decode(settings_json, type=Settings), open_containers=False)
        plan.prepare()
        return load_tools(plan)


@contextmanager
def _as_our_error() -> Iterator[None]:
    """So that a caller has one exception to catch."""
    try:
        yield
    except PluginChoiceError as error:
        raise UsageError(str(error)) from error
    except MissingRequirement as error:
        raise ArchiventoryError(str(error)) from error
