"""Times whole commands."""

import os
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

OURS = [sys.executable, "-m", "archiventory"]
CORES = sorted(os.sched_getaffinity(0))


class Run(NamedTuple):
    seconds: float
    peak_mib: float
    """Of the biggest process."""


def pinned(command, cores):
    return ["taskset", "-c", ",".join(map(str, CORES[:cores])), *map(str, command)]


def run(command, cores=1, **options):
    """Wall time, start-up included, on that many cores."""
    started = time.perf_counter()
    process = subprocess.Popen(pinned(command, cores), stdout=subprocess.DEVNULL, **options)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Run(time.perf_counter() - started, usage.ru_maxrss / 1024)


def scan(*args, cores=1, **options):
    return run([*OURS, "-q", *args], cores, **options)


def in_turn(timers, rounds):
    """The median seconds of each timer. They take turns, so that a machine's changing speed touches all alike."""
    times = [[timer() for timer in timers] for _ in range(rounds)]
    return list(map(statistics.median, zip(*times, strict=True)))


def heading(*columns):
    print()
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
