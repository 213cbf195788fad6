"""Finds tools by name: installed ones through entry points, others by import path."""

import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import msgspec

from identifiers.tool import MissingRequirement, Tool

ENTRY_POINT_GROUP = "archiventory.tools"


class ToolChoiceError(Exception):
    """No such tool, or options that it does not take."""


@cache
def installed() -> dict[str, str]:
    """Each installed tool's name and import path."""
    return {entry.name: entry.value for entry in entry_points(group=ENTRY_POINT_GROUP)}


def locate(name: str, plugins: Mapping[str, str]) -> str:
    """The import path of a tool, which is one of `plugins` or an installed one."""
    known = {**installed(), **plugins}
    if name not in known:
        raise ToolChoiceError(f"there is no tool {name!r}; choose from {', '.join(sorted(known))}")
    return known[name]


def create(name: str, import_path: str, options: Mapping[str, Any]) -> Tool:
    """Import a tool and check its options. Nothing is fetched or loaded yet."""
    try:
        tool_class = pkgutil.resolve_name(import_path)
    except Exception as error:
        raise MissingRequirement(f"cannot import {import_path}: {type(error).__name__}: {error}") from error
    if not (isinstance(tool_class, type) and issubclass(tool_class, Tool)):
        raise ToolChoiceError(f"tool {name}: {import_path} is not a subclass of identifiers.Tool")
    try:
        return tool_class(msgspec.convert(options, tool_class.Options))
    except msgspec.ValidationError as error:
        raise ToolChoiceError(f"options of tool {name}: {error}") from error
