"""List every tool with its properties, its engine and signature versions, and what it lacks.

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
    names = args.names or dict.fromkeys([*plan.tools, *registry.installed(), *plan.settings.plugins])
    with nullcontext() if args.fetch else downloads.cached_only():
        lacking = [name for name in names if not _show(plan, name)]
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
    properties = tool.properties if tool else {}
    summary = (inspect.getdoc(tool) or "").partition("\n")[0] if tool else ""
    width = max(map(len, properties), default=0)
    details = [*state, *(f"  {key:<{width}}  {meaning}" for key, meaning in properties.items())]
    print(f"{heading}: {summary}", *(f"  {line}" for line in details), "", sep="\n", flush=True)
    return ready
