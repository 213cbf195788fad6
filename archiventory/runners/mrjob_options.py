"""mrjob's own command-line options, which pass through ours."""

import argparse
import os
from collections.abc import Sequence

from mrjob.job import MRJob

# These make mrjob act as a task, or as a different program.
_NOT_FOR_USERS = ("run_mapper", "run_combiner", "run_reducer", "run_spark", "step_num")


def split_mrjob_options(ours: argparse.ArgumentParser, argv: Sequence[str]) -> tuple[list[str], list[str]]:
    """mrjob's options with their values, and the rest. An option that both have is ours."""
    theirs = MRJob([]).arg_parser._option_string_actions
    passed: list[str] = []
    rest: list[str] = []
    words = iter(argv)
    for word in words:
        option = word.partition("=")[0] if word.startswith("--") else word[:2]
        action = None if option in ours._option_string_actions else theirs.get(option)
        if word == "--":
            rest += [word, *words]
        elif action is None or action.dest in _NOT_FOR_USERS:
            rest.append(word)
        elif action.nargs == 0 or word != option:
            passed.append(word)
        elif (value := next(words, None)) is None:
            ours.error(f"{option} needs a value")
        else:
            passed.append(f"{max(action.option_strings, key=len)}={value}")
    try:
        conf_paths = MRJob(passed).options.conf_paths
    except ValueError as error:
        ours.error(str(error))
    for path in conf_paths or ():
        if not os.path.isfile(os.path.expanduser(path)):
            ours.error(f"there is no mrjob configuration file {path}")
    return passed, rest


def print_mrjob_help(runner: str) -> None:
    MRJob(["--help", "-r", runner])
