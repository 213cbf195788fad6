"""What --resume makes of inputs that are not where they were."""

import hashlib
import os

import pytest

from archiventory.inputs import Inputs, Source
from archiventory.inputs.find import find_unsettled
from archiventory.inventory.ledger import LedgerEntry, key_of_uri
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


def digests(entries):
    return {entry.name: ("sha1", hashlib.sha1(entry.name.encode()).hexdigest()) for entry in entries}


def to_scan_and_to_drop(folder, ledger, **options):
    work = backlog(find_unsettled(Inputs([str(folder)])), ledger, retry_errors=False, **options)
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
    assert to_scan_and_to_drop(second, ledger) == ([str(second / "data"), str(second / "twin")], [])


@pytest.mark.parametrize("others", [0, 3])
def test_a_twin_with_other_bytes_is_another_file(tmp_path, others):
    ledger = scanned(folder_of(tmp_path / "first", "label", *"abc"[:others]))
    (tmp_path / "first").rename(tmp_path / "shelf")
    second = folder_of(tmp_path / "second", "LABEL")
    (second / "LABEL").rename(second / "label")
    assert to_scan_and_to_drop(second, ledger, stored_digests=digests) == ([str(second / "label")], [])
    assert all(entry.missing for entry in ledger)


@pytest.mark.parametrize("count", [3, 100])
def test_a_folder_that_moved_keeps_its_rows(tmp_path, count):
    ledger = scanned(folder_of(tmp_path / "in", "changed", *map(str, range(count))))
    folder = (tmp_path / "in").rename(tmp_path / "moved")
    (folder / "changed").write_text("new")
    assert to_scan_and_to_drop(folder, ledger, stored_digests=digests) == (["changed"], ["changed"])


def test_a_file_with_another_name_is_scanned_under_it(tmp_path):
    ledger = scanned(folder := folder_of(tmp_path / "in", "p.txt", "report", "c.open"))
    (folder / "2026").mkdir()
    for old, new in {"p.txt": "p.html", "report": "2026/report", "c.open": "c"}.items():
        (folder / old).rename(folder / new)
    work = to_scan_and_to_drop(folder, ledger, stored_digests=digests)
    assert work == (["2026/report", "c", "p.html"], ["c.open", "p.txt", "report"])


def after_url(first, second, size=None, state="complete", version=2):
    entry = LedgerEntry("a", f"http://h/{first}", size, None, "zip", 0, state, "part-00000", rows_version=version)
    if version == 2:
        entry.place_at(key_of_uri(entry.path, ""))
    return backlog([Source("b", f"http://h/{second}", size and size + 1)], [entry], retry_errors=False)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    "url",
    [
        "a?X-Amz-Date={0}&X-Amz-Signature={0}",
        "get?id=1&Expires={0}&Signature={0}&Key-Pair-Id=K",
        "a?sv=1&se={0}&sig={0}",
        "a?hdnts=exp={0}~acl=/*~hmac={0}",
        "a;jsessionid={0}",
    ],
)
def test_a_url_that_is_signed_again_is_the_same_input(url, version):
    work = after_url(url.format("A"), url.format("B"), 5, version=version)
    assert [source.name for source in work.sources] == [entry.name for entry in work.stale] == ["a"]


@pytest.mark.parametrize("url", ["a.zip?barcode={}", "get?id={}&Signature=A", "a.zip?token={}", "a.zip?st={}"])
@pytest.mark.parametrize(("size", "state"), [(5, "complete"), (None, "retry")])
def test_another_query_is_another_input(url, size, state):
    work = after_url(url.format(1), url.format(2), size, state)
    assert ([source.name for source in work.sources], work.stale) == (["b"], [])


def test_an_emptied_folder_is_told_once_unless_nothing_was_deleted_from_it(tmp_path):
    sub = folder_of(folder_of(tmp_path / "in", "other") / "sub", "only")
    ledger = scanned(sub.parent)
    (sub / "only").unlink()
    (sub / ".DS_Store").touch()
    (sub / "lost+found").mkdir()

    def emptied():
        return backlog(find_unsettled(Inputs([str(sub.parent)])), ledger, retry_errors=False, begun=2).emptied

    assert (emptied(), emptied()) == ([str(sub)], [])
    os.utime(sub, (1, 1))
    assert emptied() == [str(sub)]
