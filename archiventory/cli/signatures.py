"""Show which PRONOM release is in use, or change it. Nothing updates unasked.

examples:
  archiventory signatures
  archiventory signatures update       fetch the newest release from The National Archives
  archiventory signatures use DIR      take a binary and a container signature file from a folder
"""

import argparse
import contextlib
import os
import stat
import sys
from pathlib import Path

from archiventory.console.summary import plural
from archiventory.errors import UsageError
from identifiers import MissingRequirement
from identifiers.pronom import releases
from identifiers.pronom.store import pronom_dir

OLD_DAYS = 365


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("update", "use"))
    parser.add_argument("folder", nargs="?", metavar="DIR", help="for `use`")


def run(args: argparse.Namespace) -> int:
    from identifiers.pronom import update

    if (args.action == "use") != (args.folder is not None):
        raise UsageError("signatures use needs a folder" if args.action == "use" else "only `use` takes a folder")
    if args.action == "use":
        if not Path(args.folder).is_dir():
            raise UsageError(f"{args.folder} is not a folder")
        update.adopt(releases.read_release(Path(args.folder)))
    elif args.action == "update":
        _update()
    release = releases.in_use()
    print(f"PRONOM {release.name}, {_age(release)}")
    print(f"  binary signatures     {release.binary}")
    print(f"  container signatures  {release.container}")
    if not args.action and _is_old(release):
        print("`archiventory signatures update` fetches the newest release.")
    return 0


def mention_old_release(folder: str) -> None:
    """Before a scan: say so if the release is over a year old, and the first time at a terminal offer to update."""
    try:
        release = releases.in_use(folder)
    except MissingRequirement:
        return  # The scan reports it, together with all else that is missing.
    if not _is_old(release):
        return
    advice = "`archiventory signatures update` fetches the newest" + (", for scans without --signatures" * bool(folder))
    print(f"archiventory: PRONOM {release.name} was {_age(release)}; {advice}.", file=sys.stderr)
    if not folder and _wants_update(release):
        try:
            _update()
        except MissingRequirement as error:
            print(f"archiventory: {error}\narchiventory: going on with {release.name}.", file=sys.stderr)


def _wants_update(release: releases.Release) -> bool:
    if not _may_ask():
        return False
    with contextlib.suppress(OSError):
        (pronom_dir() / f"offered-update-of-{release.name}").touch(exist_ok=False)
        print("Update now? [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")
    return False


def _may_ask() -> bool:
    """Not in the background, where reading would stop the scan, nor into a pipe, where a pager may have the keys."""
    with contextlib.suppress(OSError):
        if os.tcgetpgrp(0) != os.getpgrp():
            return False
    return os.isatty(0) and os.isatty(2) and not stat.S_ISFIFO(os.fstat(1).st_mode)


def _update() -> None:
    from identifiers.pronom import update

    print("archiventory: asking The National Archives for the newest PRONOM release", file=sys.stderr)
    changed = update.update()
    print(f"archiventory: {'now using' if changed else 'already using'} {releases.in_use().name}", file=sys.stderr)


def _is_old(release: releases.Release) -> bool:
    return (release.age_days or 0) > OLD_DAYS


def _age(release: releases.Release) -> str:
    if (days := release.age_days) is None:
        return "of unknown date"
    count, unit = (days // 365, "year") if days >= 2 * 365 else (days // 30, "month") if days >= 60 else (days, "day")
    return f"published on {release.published}, {plural(max(count, 0), unit)} ago"
