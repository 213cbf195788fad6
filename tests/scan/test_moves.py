"""What --resume makes of inputs that are not where they were."""

import os

from archiventory.inputs import Inputs
from archiventory.inputs.find import find_unsettled
from archiventory.inventory.ledger import LedgerEntry
from archiventory.inventory.resume import backlog


def folder_of(path, *names):
    path.mkdir()
    for name in names:
        (path / name).write_text(name)
        os.utime(path / name, (1, 1))
    return path


def scanned(folder):
    sources = find_unsettled(Inputs([str(folder)]))
    return [LedgerEntry(s.name, s.path, s.size, s.modified, "file", 1, "complete", "part-00000") for s in sources]


def to_scan_and_to_drop(folder, ledger):
    work = backlog(find_unsettled(Inputs([str(folder)])), ledger, retry_errors=False)
    return sorted(source.name for source in work.sources), sorted(entry.name for entry in work.stale)


def test_a_folder_reached_through_a_link_is_the_same_folder(tmp_path):
    ledger = scanned(folder := folder_of(tmp_path / "in", "same", "changed", "c.open"))
    (tmp_path / "link").symlink_to(folder)
    (folder / "changed").write_text("new")
    (folder / "c.open").rename(folder / "c")
    assert to_scan_and_to_drop(tmp_path / "link", ledger) == (["c", "changed"], ["c.open", "changed"])


def test_what_changed_in_a_moved_folder_is_replaced(tmp_path):
    ledger = scanned(folder_of(tmp_path / "in", "1", "2", "3", "changed", "c.open"))
    folder = (tmp_path / "in").rename(tmp_path / "moved")
    (folder / "changed").write_text("new")
    (folder / "c.open").rename(folder / "c")
    assert to_scan_and_to_drop(folder, ledger) == (["c", "changed"], ["c.open", "changed"])


def test_another_disk_with_one_twin_replaces_nothing(tmp_path):
    ledger = scanned(folder_of(tmp_path / "first", "twin", "data"))
    (tmp_path / "first").rename(tmp_path / "unplugged")
    second = folder_of(tmp_path / "second", "twin")
    (second / "data").write_text("other")
    assert to_scan_and_to_drop(second, ledger) == ([str(second / "data")], [])
