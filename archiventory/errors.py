"""Failures that end a command with one line of message. Trouble with one input or member is a row instead."""

FINISHED_WITH_ERRORS = 3
"""The exit status of a command that finished, with error rows."""


class ArchiventoryError(Exception):
    """The command could not run or finish."""

    exit_status = 1


class UsageError(ArchiventoryError):
    """The command, its settings or its inputs were given wrongly."""

    exit_status = 2
