"""Runs archiventory beside its peers, and prints the tables of docs/performance.md.

Needs Debian, Maven, a JDK 21 or newer, the extras `test` and `benchmark`, and about 10 GB of disk.
"""

import argparse
import subprocess
import sys

from benchmarks import ratios, unpackers, wide


def main():
    parts = {
        "throughput": lambda: ratios.time_throughput(args.rounds),
        "start-up": lambda: ratios.time_start_up(args.rounds),
        "mapper": lambda: ratios.time_mapper(args.rounds),
        "engine": lambda: subprocess.run([sys.executable, "-m", "benchmarks.engine"], check=True),
        "unpackers": lambda: unpackers.time_unpackers(args.rounds),
        "shapes": wide.time_shapes,
        "commands": wide.time_commands,
        "growth": wide.time_growth,
        "views": lambda: subprocess.run([sys.executable, "-m", "benchmarks.views"], check=True),
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"default: all of {', '.join(parts)}")
    parser.add_argument("--rounds", type=int, default=3, help="a ratio is of the medians of this many (default 3)")
    args = parser.parse_args()
    if unknown := set(args.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()}")
    for name in args.parts or parts:
        parts[name]()


main()
