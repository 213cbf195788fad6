"""Times the PRONOM engine against warm DROID, both on one core and from memory, and compares their answers.

python -m benchmarks.engine [--signatures DIR] [--scan-bytes N] [FOLDER_OR_ZIP ...]
"""

import argparse
import os
import subprocess
import sys
import time
import zipfile
from itertools import pairwise
from pathlib import Path

from benchmarks.corpus import Corpus
from benchmarks.droid import Timing, droid_answers, time_droid
from identifiers import Content
from identifiers.pronom.engine import Engine
from identifiers.pronom.releases import in_use

WARMING_MEMBERS = 20_000
"""DROID gets passes enough for its compiler to have seen at least this many."""
READY = """
import sys, time
start = time.perf_counter()
from identifiers.pronom import engine, releases
engine.Engine(releases.in_use(sys.argv[1]))
print(time.perf_counter() - start)
"""


def read_members(source):
    """The name and bytes of each file in a folder or a ZIP that is not empty."""
    if source.is_dir():
        files = (path for path in sorted(source.rglob("*")) if path.is_file())
        return {str(path.relative_to(source)): data for path in files if (data := path.read_bytes())}
    with zipfile.ZipFile(source) as archive:
        return {name: data for name in archive.namelist() if (data := archive.read(name))}


def differences(source, release, scan_bytes=-1):
    """Each file for which DROID's answer and ours differ, with both."""
    engine, theirs, found = Engine(release, scan_bytes), droid_answers(source, release, scan_bytes), {}
    for name, data in read_members(source).items():
        answer = engine.identify(Content(data), name)
        ours = set(answer.puids), set(answer.guesses), answer.extension_mismatch
        if theirs[name] and ours != theirs[name]:
            found[name] = {"DROID": theirs[name], "ours": ours}
    return found


def time_engine(members, release, passes, scan_bytes):
    start = time.process_time()
    engine = Engine(release, scan_bytes)
    marks = [time.process_time()]
    for _ in range(passes):
        for name, data in members.items():
            engine.identify(Content(data), name)
        marks.append(time.process_time())
    return Timing(len(members), marks[0] - start, [after - before for before, after in pairwise(marks)])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", nargs="*", type=Path, metavar="FOLDER_OR_ZIP", help="default: the web-like corpus")
    parser.add_argument("--signatures", default="", metavar="DIR")
    parser.add_argument("--scan-bytes", type=int, default=-1, metavar="N")
    args = parser.parse_args()
    release, sources = in_use(args.signatures), args.sources or [Corpus().zip]
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    print(f"PRONOM {release.name}; processor time per member, in µs\n")
    print("| Members | Count | DROID, warm | Ours, first pass | Ours, warm | Ratio, warm | Answers that differ |")
    print("|---|---|---|---|---|---|---|")
    for source in sources:
        members = read_members(source)
        passes = min(40, 2 + 2 * (WARMING_MEMBERS // len(members)))
        ours = time_engine(members, release, passes, args.scan_bytes)
        droid = time_droid(source, release, passes, args.scan_bytes)
        differing = differences(source, release, args.scan_bytes)
        micros = " | ".join(f"{time * 1e6 / len(members):.0f}" for time in (droid.warm, ours.passes[0], ours.warm))
        print(f"| {source.name} | {len(members):,} | {micros} | {droid.warm / ours.warm:.1f} | {len(differing)} |")
        for name, answers in differing.items():
            print(name, answers, file=sys.stderr)
    ready = float(subprocess.check_output([sys.executable, "-c", READY, args.signatures]))
    print(f"\nWith a warm cache, a new process has the engine ready in {ready:.2f} s, imports included.")


if __name__ == "__main__":
    main()
