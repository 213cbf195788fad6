"""Times `report` and a wide Parquet export of a large made-up inventory, and checks their totals.

    python benchmarks/views.py [--members 10000000] [--folder DIR]

Ten million members take about 16 GB of disk. The inventory is kept, and used again, only with --folder.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

from archiventory.inventory import folder as saved
from archiventory.inventory.ledger import LedgerEntry, read_ledger, write_ledger
from archiventory.inventory.manifest import FORMAT_VERSION, new_manifest, write_manifest
from archiventory.inventory.parts import measured
from archiventory.scanning.plan import Plan, Versions
from archiventory.settings import Settings

MEMBERS_A_PART = 150_000
MOST_SECONDS, MOST_BYTES, LARGEST_PAGE = 60, 2 << 30, 5_000_000
MIMES = ["text/html", "image/jpeg", "image/png", "image/gif", "application/pdf", "text/xml", "application/zip"]

# As in a crawl: a few formats dominate a long tail, and there are error pages, revisits, copies and wrong types.
ROWS = rf"""
    COPY (
        WITH drawn AS (
            SELECT n, hash(n) % 1000 AS luck, hash(n, 'type') % 1000 / 1000 AS chance,
                1996 + hash(n, 'year') % 30 AS year
            FROM range($first, $last) AS numbers(n)
        ), described AS (
            SELECT n, luck, floor(pow(chance, 6) * 600)::INTEGER AS format, {MIMES}[1 + format % {len(MIMES)}] AS mime,
                luck % 9 = 0 AS is_unknown, CASE WHEN luck % 5 = 0 THEN hash(n) % 400000 ELSE n END AS payload,
                format('https://www.site{{}}.example.org/section/{{}}/item-{{}}.e{{}}{{}}',
                    hash(n, 'site') % 50000, n % 53, n, format,
                    CASE WHEN luck % 7 = 0 THEN '?session=' || hash(n) ELSE '' END) AS url,
                year || '-06-05T12:00:00Z' AS date, $name || '/' || year || '0605120000/' || url AS identifier
            FROM drawn
        )
        SELECT identifier || chr(9) || unnest(CASE WHEN luck < 50 THEN [
            e'container\trevisit\t-', e'container\tparent\t' || $name,
            e'container\turl\t' || url, e'container\tharvested\t' || date
        ] ELSE list_filter([
            e'droid\tmime\t' || CASE WHEN is_unknown THEN 'application/octet-stream' ELSE mime END,
            e'droid\tpuid\tfmt/' || CASE WHEN is_unknown THEN 0 ELSE 1 + format END,
            CASE WHEN is_unknown THEN e'droid\tpuid_by_extension\tx-fmt/111' END,
            e'tika\tmime\t' || mime,
            e'unixfile\tmime\t' || CASE WHEN luck % 31 = 0 THEN 'audio/mpeg' ELSE mime END,
            e'record\tsize\t' || 1 + hash(payload) % 90000,
            e'record\toffset\t' || (n - $first) * 9000,
            e'record\tlength\t' || 500 + hash(n) % 9000,
            e'record\tdate\t' || date,
            e'record\turl\t' || url,
            e'record\tstatus\t' || CASE WHEN luck > 920 THEN 404 WHEN luck > 860 THEN 302 ELSE 200 END,
            e'record\tdeclared_mime\t' || CASE WHEN luck % 37 = 0 THEN 'application/x-odd' || n % 900 ELSE mime END,
            e'hash\tsha1\t' || sha1(payload::VARCHAR),
            CASE WHEN n % 2003 = 0 THEN e'container\terror\tthe record is cut short, at byte ' || n END,
            e'container\tparent\t' || $name
        ], lambda line: line IS NOT NULL) END)
        FROM described
    ) TO $path (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')"""


def make_inventory(folder: Path, members: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    ledger = []
    for number, first in enumerate(range(0, members, MEMBERS_A_PART)):
        name, part, last = f"crawl-{number:05}.warc.gz", f"part-{number:05}", min(first + MEMBERS_A_PART, members)
        duckdb.execute(ROWS, {"first": first, "last": last, "name": name, "path": str(folder / part)})
        entry = LedgerEntry(name, f"/crawls/{name}", None, None, "warc", last - first, "complete")
        with open(folder / part, "rb") as rows:
            entry.keep_in(measured(part, rows))
        entry.rows_version = FORMAT_VERSION
        ledger.append(entry)
    plan = Plan.of(Settings(), add=("record", "hash"))
    write_manifest(str(folder), new_manifest(str(folder), plan, Versions({tool: {} for tool in plan.tools})))
    write_ledger(str(folder), ledger)
    saved.write(str(folder), saved.FORMATS, b"{}")
    saved.write(str(folder), saved.SUCCESS, b"")


def is_within_limits(label: str, *arguments: object) -> bool:
    started = time.monotonic()
    process = subprocess.Popen([sys.executable, "-m", "archiventory", *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    seconds, peak = time.monotonic() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    if status:
        sys.exit(f"{label} failed")
    print(f"{label}: {seconds:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} CPU s, {peak / 2**20:,.0f} MiB", flush=True)
    return seconds < MOST_SECONDS and peak < MOST_BYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--members", type=int, default=10_000_000)
    parser.add_argument("--folder", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.folder or Path(scratch, "inventory")
        page, table = Path(scratch, "report.html"), Path(scratch, "members.parquet")
        if not (folder / saved.SUCCESS).exists():
            make_inventory(folder, args.members)
        members = sum(entry.members for entry in read_ledger(str(folder)))
        print(f"{members:,} members, {sum(part.stat().st_size for part in folder.iterdir()) / 1e9:.1f} GB", flush=True)
        checks = {
            "report's time and memory": is_within_limits("report", "report", folder, "-o", page),
            "export's time and memory": is_within_limits(
                "wide Parquet", "export", folder, "--as", "parquet", "--wide", "-o", table
            ),
            "page's size": page.stat().st_size < LARGEST_PAGE,
            "report's total": f"{members:,} members" in page.read_text("utf-8"),
            "export's total": duckdb.read_parquet(str(table)).count("*").fetchall() == [(members,)],
        }
        print(f"page: {page.stat().st_size / 1e6:.2f} MB; Parquet: {table.stat().st_size / 1e6:,.0f} MB")
    missed = [name for name, is_met in checks.items() if not is_met]
    print(f"Missed: {', '.join(missed)}" if missed else "All targets were met.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
