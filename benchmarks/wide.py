"""Other shapes of input, the optional tools and the Python API; and how time and memory grow."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import shapes
from benchmarks.corpus import MEMBERS, Corpus
from benchmarks.timing import OURS, heading, row, run, scan

WEB = 8000
API = "import archiventory, sys; sum(1 for _ in archiventory.scan(sys.argv[1]))"
OPTIONAL_TOOLS = ("hash", "links", "exif", "document", "thumbnail", "siegfried")


def time_shapes():
    heading("Input", "Members", "`droid`, s", "Default stack, s", "Peak MiB")
    inputs = {
        "Web members in a plain ARC": (shapes.plain_arc(WEB), WEB),
        "in a zstd WARC": (shapes.zstd_warc(WEB), WEB),
        "in a gzip tar": (shapes.web_tar(WEB), WEB),
        "in a gzip WARC, 400 of them 20 times each": (shapes.repeating_warc(WEB, 20), WEB),
        "Word documents in a ZIP": (shapes.office_documents(4000), 4000),
        "Tiny members in a gzip WARC": (shapes.tiny_warc(200_000), 200_000),
        "Tiny loose files": (shapes.loose_files(50_000), 50_000),
    }
    for label, (path, members) in inputs.items():
        _time_both(label, path, members)

    heading(f"{WEB:,} web members through", "s")
    for tool in OPTIONAL_TOOLS:
        row(f"`--tools {tool}`", f"{scan('--tools', tool, shapes.zstd_warc(WEB)).seconds:.1f}")
    for form in ("csv", "jsonl"):
        row(f"the default stack, `--format {form}`", f"{scan('--format', form, shapes.zstd_warc(WEB)).seconds:.1f}")
    row("the default stack, from Python", f"{run([sys.executable, '-c', API, shapes.zstd_warc(WEB)]).seconds:.1f}")


def time_commands():
    corpus = Corpus()
    with tempfile.TemporaryDirectory() as folder:
        files = [shutil.copy(path, folder) for path in sorted(corpus.loose.iterdir())[:50]]
        saved, out = Path(folder, "inventory"), Path(folder, "out")
        commands = {
            "`scan -o`": ["-o", saved, corpus.warcs],
            "`describe`": ["describe", saved],
            "`query`, a count by type": ["query", saved, "SELECT mime, count(*) FROM members GROUP BY 1"],
            "`report -o`": ["report", saved, "-o", f"{out}.html"],
            "`export --as csv --wide`": ["export", saved, "--as", "csv", "--wide"],
            "`export --as droid-csv`": ["export", saved, "--as", "droid-csv"],
            "`load` into SQLite": ["load", saved, f"sqlite:///{out}.db"],
            "`extract --mime 'image/*'`": ["extract", corpus.warcs, "--mime", "image/*", "--to", out],
            "`scan --skip-known`, all known": ["--skip-known", saved, corpus.warcs],
            "`identify`, one file": ["identify", files[0]],
            "`sidecar`, 50 files": ["sidecar", "--namespace", "benchmark", *files],
        }
        heading(f"Command, for {MEMBERS:,} members on two cores", "s")
        for label, args in commands.items():
            row(label, f"{run([*OURS, *args], 2, stderr=subprocess.DEVNULL).seconds:.1f}")


def time_growth():
    heading("Input", "Members", "`droid`, s", "Default stack, s", "Peak MiB")
    for count in (100_000, 1_000_000):
        _time_both("Tiny members in a ZIP", shapes.tiny_zip(count), count)
    _time_both("One member of 5 GiB", shapes.huge_member(5), 1)


def _time_both(label, path, members):
    scan("--tools", "record", path)  # Or the first would pay for filling the system's caches.
    droid, stack = scan("--tools", "droid", path), scan(path)
    row(label, f"{members:,}", f"{droid.seconds:.1f}", f"{stack.seconds:.1f}", f"{stack.peak_mib:.0f}")
