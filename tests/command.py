"""Runs the command line as a user does."""

import signal
import subprocess
import sys

from archiventory.rows import parse

COMMAND = [sys.executable, "-m", "archiventory"]


def archiventory(*args, status=0, timeout=240, python=sys.executable, **options):
    """The finished process, with bytes as its output. `status` is the exit status that it must have."""
    run = subprocess.run([python, *COMMAND[1:], *map(str, args)], capture_output=True, timeout=timeout, **options)
    assert run.returncode == status, run.stderr.decode(errors="replace")
    return run


def heed_interrupts():
    """For `preexec_fn`. The children of a shell's background job would ignore SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def scan_rows(*args, **options):
    return parse(archiventory(*args, **options).stdout)
