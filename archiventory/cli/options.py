"""Options that several commands share."""

import argparse
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from archiventory.inputs import Inputs
    from archiventory.settings import Settings

_Options = argparse.ArgumentParser | argparse._ArgumentGroup


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_input_options(group: _Options) -> None:
    add = group.add_argument
    add("inputs", nargs="*", metavar="INPUT", help="a file, folder, glob or URI (hdfs://, s3://, https://)")
    add("--list", action="append", default=[], metavar="FILE_OR_DIR", help="a list of paths, or a folder of lists")
    add("--base-uri", default="", metavar="URI", help="what relative paths in lists are relative to")
    add("--depth", type=positive, metavar="N", help="how deep to open nested containers (default 8; 1: only inputs)")
    add("--password-file", metavar="FILE", help="passwords to try on encrypted archives, one a line")
    add("--zip-code-page", metavar="NAME", help="for ZIP names that are not UTF-8 (default cp437)")


def add_stack_options(group: _Options) -> None:
    add = group.add_argument
    add("--tools", type=names, action="extend", metavar="A,B", help="replace the stack (default droid,tika,unixfile)")
    add("--add", type=names, action="extend", default=[], metavar="A,B", help="add to the stack")
    add_settings_options(group)
    add("--scan-bytes", type=int, metavar="N", help="DROID's limit on bytes to scan (default: none)")


def add_settings_options(group: _Options) -> None:
    group.add_argument("-s", "--settings", metavar="FILE", help="a TOML settings file")
    group.add_argument("--signatures", metavar="DIR", help="a folder with a binary and a container signature file")


def passwords_from(args: argparse.Namespace) -> tuple[str, ...]:
    """Spaces around a password may be part of it or a slip, so it is tried both ways."""
    from archiventory.errors import UsageError
    from archiventory.textfile import read_text

    if not args.password_file:
        return ()
    lines = read_text(args.password_file, "password file").split("\n")
    if not (passwords := tuple(dict.fromkeys(filter(None, [*lines, *map(str.strip, lines)])))):
        raise UsageError(f"there is no password in {args.password_file}")
    return passwords


def inputs_from(args: argparse.Namespace) -> "Inputs":
    from archiventory.inputs import Inputs

    return Inputs(args.inputs, args.list, args.base_uri)


def settings_from(args: argparse.Namespace, base: "Settings | None" = None) -> "Settings":
    """`base`, the settings file over that, and over both the shared options that were given. `--add` is not."""
    from msgspec.structs import replace

    from archiventory.errors import UsageError
    from archiventory.settings import Settings, load_settings

    given = {option: value for option, value in vars(args).items() if value is not None}
    settings = load_settings(given["settings"], base) if "settings" in given else base or Settings()
    if "tools" in given:
        settings = replace(settings, tools=tuple(given["tools"]))
    if "depth" in given:
        settings = replace(settings, limits=replace(settings.limits, depth=given["depth"]))
    if "signatures" in given:
        if not os.path.isdir(given["signatures"]):
            raise UsageError(f"--signatures: {given['signatures']} is not a folder")
        settings = settings.with_options("droid", signatures=os.path.abspath(given["signatures"]))
    if "scan_bytes" in given:
        settings = settings.with_options("droid", scan_bytes=given["scan_bytes"])
    try:
        return replace(settings, **{key: given[key] for key in ("zip_code_page", "collection") if key in given})
    except ValueError as error:
        raise UsageError(str(error)) from error
