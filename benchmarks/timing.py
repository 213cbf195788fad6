"""Times whole commands."""

import os
import statistics
import subprocess
import sys
from typing import NamedTuple

OURS = [sys.executable, "-m", "archiventory"]
CORES = sorted(os.sched_getaffinity(0))
# In a small process of its own, because a child's peak memory starts at that of its parent.
_STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Run(NamedTuple):
    seconds: float
    peak_mib: float
    """Of the biggest process."""


def pinned(command, cores):
    return ["taskset", "-c", ",".join(map(str, CORES[:cores])), *map(str, command)]


def run(command, cores=1, **options):
    """Wall time, start-up included, on that many cores."""
    measured = subprocess.check_output([sys.executable, "-S", "-c", _STOPWATCH, *pinned(command, cores)], **options)
    return Run(*map(float, measured.split()))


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
