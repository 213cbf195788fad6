"""Runs the command line as a user does."""

import signal
import subprocess
import sys

import archiventory as library
from archiventory.rows import parse

COMMAND = [sys.executable, "-m", "archiventory"]


def archiventory(*args, status=0, timeout=240, python=sys.executable, **options):
    """The finished process, with bytes as its output. It must exit with `status`, or one of a tuple."""
    run = subprocess.run([python, *COMMAND[1:], *map(str, args)], capture_output=True, timeout=timeout, **options)
    assert run.returncode in (status if isinstance(status, tuple) else (status,)), run.stderr.decode(errors="replace")
    return run


def heed_interrupts():
    """For `preexec_fn`. The children of a shell's background job would ignore SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def scan_rows(*args, **options):
    return parse(archiventory(*args, **options).stdout)


def table(inventory, query):
    with library.open(inventory) as opened:
        return opened.sql(query).fetchall()
