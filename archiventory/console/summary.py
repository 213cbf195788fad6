"""The few lines that close a scan."""

from collections import Counter
from collections.abc import Iterator

from archiventory.console.progress import Progress
from archiventory.inventory.resume import Backlog
from archiventory.rows import escape
from archiventory.scanning.plan import Versions

TOP_FORMATS = 5


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size_text(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB", "TB"):
        if count < 1000 or unit == "TB":
            break
        count /= 1000
    return f"{count:,.{0 if unit == 'bytes' else 1}f} {unit}"


def summarise(progress: Progress, versions: Versions) -> Iterator[str]:
    tally = progress.tally
    inputs = plural(progress.containers, "container")
    inputs += f" and {plural(progress.files, 'other file')}" if progress.files else ""
    yield f"Scanned {inputs}: {plural(tally.members, 'member')}, {size_text(tally.bytes)}, in {progress.seconds:.1f} s."
    if tally.types:
        top = Counter(tally.types).most_common(TOP_FORMATS)
        yield "Top formats: " + ", ".join(f"{escape(mime)} {count:,}" for mime, count in top) + "."
    others = {
        "Unknown": tally.unknown,
        "Skipped as known": tally.skipped,
        "Revisits": tally.revisits,
        "Archives that were not opened": tally.unopened,
    }
    if any(others.values()):
        yield " ".join(f"{label}: {count:,}." for label, count in others.items() if count)
    where = " (the rows whose property is error or warning)" if tally.errors or tally.warnings else ""
    droid = versions.tools.get("droid", {})
    pronom = f" PRONOM {droid['signatures']}." if "signatures" in droid else ""
    yield f"{plural(tally.errors, 'error')}, {plural(tally.warnings, 'warning')}{where}.{pronom}"


def resume_notes(backlog: Backlog) -> Iterator[str]:
    counts = {
        "Already done and unchanged": backlog.unchanged,
        "Found in another place": backlog.moved,
        "Done earlier, but out of reach and so not checked": backlog.unchecked,
        "Read once more, for the rows of their own that format 1 lacked": sum(
            source.lacks_only_own_rows for source in backlog.sources
        ),
    }
    yield from (f"{label}: {plural(count, 'input')}." for label, count in counts.items() if count)
    if forgotten := backlog.forgotten:
        paths = escape(forgotten[0]) + f" and {len(forgotten) - 1:,} more" * (len(forgotten) > 1)
        yield f"Dropped, as never found and no longer named: {paths}."


def emptied_folder(path: str) -> str:
    return f"{escape(path)} held inputs and is now empty; if it is a disk, is it mounted?"
