"""Finds plug-ins by name: installed ones through entry points, others by import path."""

import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import msgspec

from identifiers.tool import MissingRequirement, Tool

TOOLS_GROUP = "archiventory.tools"

_entry_points = cache(entry_points)


class PluginChoiceError(Exception):
    """No such tool or container, or options that it does not take."""


def installed(group: str = TOOLS_GROUP) -> dict[str, str]:
    """Each installed plug-in's name and import path."""
    return {entry.name: entry.value for entry in _entry_points().select(group=group)}


def locate(name: str, plugins: Mapping[str, str]) -> str:
    """The import path of a tool, which is one of `plugins` or an installed one."""
    known = {**installed(), **plugins}
    if name not in known:
        raise PluginChoiceError(f"there is no tool {name!r}; choose from {', '.join(sorted(known))}")
    return known[name]


def resolve(import_path: str) -> Any:
    try:
        return pkgutil.resolve_name(import_path)
    except Exception as error:
        raise MissingRequirement(f"cannot import {import_path}: {type(error).__name__}: {error}") from error


def create(name: str, import_path: str, options: Mapping[str, Any]) -> Tool:
    """Import a tool and check its options. Nothing is fetched or loaded yet."""
    tool: Tool = instantiate(Tool, f"tool {name}", import_path, options)
    return tool


def instantiate(contract: type, label: str, import_path: str, options: Mapping[str, Any]) -> Any:
    found: Any = resolve(import_path)
    if not (isinstance(found, type) and issubclass(found, contract)):
        raise PluginChoiceError(f"{label}: {import_path} is not a subclass of {contract.__name__}")
    plugin_class: Any = found
    try:
        return plugin_class(msgspec.convert(options, plugin_class.Options))
    except msgspec.ValidationError as error:
        raise PluginChoiceError(f"options of {label}: {error}") from error
