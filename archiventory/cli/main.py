"""Picks the command, and turns its end into an exit status."""

import argparse
import importlib
import os
import re
import signal
import sys
from collections.abc import Sequence

from archiventory import __version__
from archiventory.errors import ArchiventoryError, UsageError

COMMANDS = {
    "scan": "turn inputs into rows (the default command)",
    "identify": "show what each file itself is",
    "tools": "list the tools, their properties and versions",
    "signatures": "show or update the PRONOM release",
    "pack": "make the archive that a bare cluster node needs",
    "report": "profile a saved inventory, as text or a web page",
    "export": "write an inventory as CSV, Parquet, DROID CSV, Hive DDL and more",
    "describe": "list the properties in an inventory",
    "query": "run SQL on an inventory",
    "similar": "find images with metadata like that of one image",
    "load": "load an inventory into Solr or a database",
    "extract": "get members out of their containers",
    "sidecar": "write FILE.json beside each file",
    "crawl": "capture a site's pages and images as a WARC",
}


class Terminated(KeyboardInterrupt):
    """SIGTERM, which ends a command just as Ctrl-C does."""


def _terminate(*_: object) -> None:
    raise Terminated


def main(argv: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, _terminate)
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        _discard_output()
        return 0
    except KeyboardInterrupt as interrupt:
        print("; ".join(["archiventory: interrupted", *getattr(interrupt, "__notes__", ())]), file=sys.stderr)
        _discard_output()
        return 128 + (signal.SIGTERM if isinstance(interrupt, Terminated) else signal.SIGINT)
    except Exception as error:
        return _report(error)


def _run(argv: list[str]) -> int:
    if argv == ["--version"]:
        print(f"archiventory {__version__}")
        return 0
    is_named = bool(argv) and argv[0] in COMMANDS
    name = argv.pop(0) if is_named else "scan"
    if not is_named and argv:
        _refuse_unknown_command(argv[0])
    command = importlib.import_module(f"archiventory.cli.{name}")
    parser = argparse.ArgumentParser(
        prog=f"archiventory {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    # A command with a `parse` of its own takes options that it passes on.
    args = command.parse(parser, argv) if hasattr(command, "parse") else parser.parse_intermixed_args(argv)
    if not is_named and args.inputs:
        _refuse_unknown_command(args.inputs[0])
    status: int = command.run(args)
    return status


def _refuse_unknown_command(word: str) -> None:
    """Or else `archiventory verify inventory` would be a scan of two inputs."""
    if not re.fullmatch(r"[^\W\d_][\w-]*", word) or os.path.lexists(word):
        return
    if word in COMMANDS:
        raise UsageError(f"the command comes before its options: archiventory {word} ...")
    import difflib

    (nearest,) = difflib.get_close_matches(word.lower(), COMMANDS, n=1, cutoff=0)
    raise UsageError(f"{word!r} is neither a command nor a file; the nearest command is {nearest!r}. See --help")


def _report(error: Exception) -> int:
    from archiventory.storage import StorageError
    from identifiers.binary.content import SpillError
    from identifiers.registry import PluginChoiceError
    from identifiers.tool import MissingRequirement

    if not isinstance(
        error, ArchiventoryError | PluginChoiceError | StorageError | MissingRequirement | SpillError | OSError
    ):
        raise error
    print(f"archiventory: {error}", file=sys.stderr)
    if isinstance(error, OSError):
        _discard_output()
    return (
        UsageError.exit_status if isinstance(error, UsageError | PluginChoiceError) else ArchiventoryError.exit_status
    )


def _discard_output() -> None:
    """Keep Python from trying the failed or blocked write again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
