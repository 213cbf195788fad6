"""List every tool with its properties, its versions and what it lacks; then the container formats.

examples:
  archiventory tools
  archiventory tools --fetch          fill the cache, so that no later run needs the network
  archiventory tools --fetch labels   fetch for the named tools only
"""

import argparse
import inspect
from typing import TYPE_CHECKING

from archiventory.cli import options

if TYPE_CHECKING:
    from archiventory.scanning.plan import Plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="TOOL", help="default: all")
    parser.add_argument("--fetch", action="store_true", help="download what is not in the cache")
    options.add_settings_options(parser)


def run(args: argparse.Namespace) -> int:
    from contextlib import nullcontext

    from archiventory.errors import ArchiventoryError
    from archiventory.scanning.plan import Plan
    from identifiers import downloads, registry

    plan = Plan.of(options.settings_from(args))
    plugins = [name for name in plan.settings.plugins if name not in plan.containers]
    names = args.names or dict.fromkeys([*plan.tools, *registry.installed(), *plugins])
    with nullcontext() if args.fetch else downloads.cached_only():
        lacking = [name for name in names if not _show(plan, name)]
        if not args.names:
            _show_formats(plan)
    print(f"Cache: {downloads.cache_dir()}")
    # An extra that is not installed is no failure, unless it was asked for.
    if args.fetch and (failed := [name for name in lacking if name in (args.names or plan.tools)]):
        raise ArchiventoryError(f"not ready: {', '.join(failed)}")
    return 0


def _show(plan: "Plan", name: str) -> bool:
    from identifiers import MissingRequirement

    heading = f"{name} (in the stack)" if name in plan.tools else name
    tool = None
    try:
        tool = plan.create_tool(name)
        state, ready = [f"{key}: {version}" for key, version in tool.prepare().items()], True
    except MissingRequirement as error:
        state, ready = [f"MISSING: {error}"], False
    declared = tool.properties if tool else {}
    properties = {key: said if isinstance(said, str) else said.meaning for key, said in declared.items()}
    summary = (inspect.getdoc(tool) or "").partition("\n")[0] if tool else ""
    width = max(map(len, properties), default=0)
    details = [*state, *(f"  {key:<{width}}  {meaning}" for key, meaning in properties.items())]
    print(f"{heading}: {summary}", *(f"  {line}" for line in details), "", sep="\n", flush=True)
    return ready


def _show_formats(plan: "Plan") -> None:
    from identifiers import MissingRequirement

    print("Containers:")
    width = max(map(len, plan.containers))
    for name in plan.containers:
        try:
            format = plan.create_format(name)
            details = [format.library, *(f"{key} {version}" for key, version in format.prepare().items())]
            versions = "; ".join(filter(None, details))
            state = (inspect.getdoc(format) or "").partition("\n")[0] + f" ({versions})" * bool(versions)
        except MissingRequirement as error:
            state = f"MISSING: {error}"
        print(f"  {name:<{width}}  {state}")
    print()
