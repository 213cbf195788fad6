"""What keeps a saved inventory true: through damage, moves, mistakes, secrets and a second scan."""

import json
import os
import shutil
import subprocess
import threading
import time

import pytest

from archiventory.errors import ArchiventoryError
from archiventory.inventory import lock
from archiventory.inventory.ledger import read_ledger
from tests.command import COMMAND, archiventory, scan_rows, table
from tests.containers.builders import zip_of
from tests.scan.helpers import make_settings, make_zip, saved_rows

QUICK = ("--tools", "record,hash", "--num-cores", "1")


@pytest.fixture
def folder(tmp_path):
    make_zip(tmp_path / "in" / "a.zip", ["1", "2"])
    make_zip(tmp_path / "in" / "sub" / "b.zip", ["3"])
    (tmp_path / "in" / "note").write_text("words")
    return tmp_path / "in"


@pytest.fixture
def out(folder):
    archiventory(*QUICK, "-o", folder.with_name("out"), folder)
    return folder.with_name("out")


def resume(out, *inputs, **options):
    return archiventory("-o", out, "--resume", *inputs, **options).stderr.decode()


@pytest.mark.parametrize(
    "harm",
    [
        lambda data: data[: data.index(b"\n") + 1],
        lambda data: b"",
        lambda data: data.replace(b"size\t1", b"size\t7"),
        None,
    ],
    ids=["cut", "emptied", "altered", "gone"],
)
def test_a_damaged_part_is_refused_and_scanned_again(folder, out, harm):
    whole, part = saved_rows(out), out / "part-00000"
    part.write_bytes(harm(part.read_bytes())) if harm else part.unlink()
    assert b"part-00000" in archiventory("query", out, "FROM rows", status=1).stderr
    assert "part-00000 is damaged" in resume(out, folder / "note")  # The others are found at their stored paths.
    assert saved_rows(out) == whole
    assert (out / "_damaged-part-00000").exists() == bool(harm)
    assert table(out, "SELECT count(*) FROM members") == [(4,)]


@pytest.mark.parametrize(("lines", "is_finished"), [(2, True), (0, True), (0, False)])
def test_a_cut_ledger_is_refused_and_costs_no_part(folder, out, lines, is_finished):
    ledger = out / "_ledger.jsonl"
    ledger.write_bytes(b"".join(ledger.read_bytes().splitlines(keepends=True)[:lines]))
    if not is_finished:
        (out / "_SUCCESS").unlink()
    before = {path: path.read_bytes() for path in out.iterdir()}
    with pytest.raises(ArchiventoryError, match=r"_ledger\.jsonl is damaged"):
        read_ledger(str(out))
    assert "_ledger.jsonl is damaged" in resume(out, folder / "note", status=1)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_a_move_is_a_move_and_what_is_missing_is_left_out(folder, out):
    (folder / "a.zip").rename(folder / "sub" / "a.zip")
    shutil.copy(folder / "sub" / "b.zip", folder / "renamed.zip")  # with another time
    (folder / "sub" / "b.zip").unlink()
    note = (folder / "note").rename(folder / "sub" / "note")
    status = note.stat()
    note.write_text("other")
    os.utime(note, ns=(status.st_atime_ns, status.st_mtime_ns))

    said = resume(out, folder)
    assert "Found in another place: 2 inputs" in said
    assert "Missing: 1 input" in said
    assert table(out, "SELECT identifier FROM files WHERE NOT missing ORDER BY 1") == [
        ("renamed.zip",),
        ("sub/a.zip",),
        ("sub/note",),
    ]
    assert table(out, "SELECT identifier FROM members WHERE missing") == [("note",)]
    assert table(out, "SELECT count(*) FROM members WHERE NOT missing") == [(4,)]
    report = archiventory("report", out, "-o", "-")
    assert b"4 members in 3 inputs" in report.stdout
    assert b"1 of 4 inputs are missing" in report.stdout
    assert b"1 of 4 inputs are missing" in report.stderr
    assert "unchanged: 3 inputs" in resume(out, folder)


def test_an_empty_mount_point_is_no_success(folder, out, tmp_path):
    (folder / "sub").rename(tmp_path / "disk")
    (folder / "sub").mkdir()
    assert "is it mounted?" in resume(out, "-q", folder, status=3)
    assert "is it mounted?" in resume(out, "-q", folder / "sub", status=3)
    assert b"is it mounted?" in archiventory("-o", tmp_path / "new", folder / "sub", status=2).stderr
    (tmp_path / "disk").replace(folder / "sub")
    assert "Missing" not in resume(out, folder)
    (tmp_path / "bare" / "lost+found").mkdir(parents=True)
    (tmp_path / "bare" / ".DS_Store").touch()
    assert b"bare is empty" in archiventory(*QUICK, "-q", tmp_path / "bare", folder, status=3).stderr


def test_only_a_url_that_is_not_there_is_dropped(web, tmp_path):
    out, refused = tmp_path / "out", web.serve("c", b"c")
    web.statuses = [403] * 20
    archiventory(*QUICK, "-o", out, refused, status=3)
    web.statuses = []
    resume(out, web.serve("d", b"d"), f"{web.url}/typo", status=3)
    assert "typo" in resume(out, f"{web.url}/d", status=3)
    assert table(out, "SELECT name, state FROM inputs") == [("c", "retry"), ("d", "complete")]


def test_a_mistake_is_not_an_error_for_ever(folder, tmp_path):
    out, without_privilege = (
        tmp_path / "out",
        ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (not os.geteuid()),
    )
    (folder / "sub").chmod(0)
    command = [*without_privilege, *COMMAND, *QUICK, "-q", "-o", out, folder, tmp_path / "typo.zip"]
    assert subprocess.run(command).returncode == 3
    (folder / "sub").chmod(0o755)
    assert "typo.zip" in resume(out, folder)
    assert table(out, "SELECT identifier, errors FROM files") == [("a.zip", None), ("note", None), ("sub/b.zip", None)]


def test_no_output_is_taken_for_an_input(folder, tmp_path):
    (tmp_path / "link").symlink_to(folder)
    for _ in range(2):
        archiventory(*QUICK, "-o", folder / "out", "--resume", tmp_path / "link")
    assert table(folder / "out", "SELECT count(*) FROM files") == [(3,)]
    with open(folder / "sub" / "rows.tsv", "wb") as rows:
        subprocess.run([*COMMAND, *QUICK, "-q", folder / "sub"], stdout=rows, check=True)
    assert "rows.tsv" not in (folder / "sub" / "rows.tsv").read_text()


def test_urls_are_kept_apart_and_their_queries_never_stored(web, tmp_path):
    out, get = tmp_path / "out", f"{web.url}/get"
    web.files = {f"/get?barcode={n}&x=SECRET{s}": zip_of({"a": b"%d" % n}, 0) for n in (1, 2) for s in "AB"}
    web.serve("c.zip", zip_of({"c": b""}))
    said = archiventory(*QUICK, "-o", out, f"{get}?barcode=1&x=SECRETA", f"{web.url}/c.zip;id=SECRET").stderr.decode()
    said += resume(out, f"{get}?barcode=2&x=SECRETA")
    said += resume(out, f"{get}?barcode=2&x=SECRETB")  # signed again
    assert table(out, "SELECT count(*), count(DISTINCT sha1), bool_or(missing) FROM members") == [(3, 3, False)]
    assert not any(b"SECRET" in data for data in (said.encode(), *(path.read_bytes() for path in out.iterdir())))

    fetch = ("extract", out, "--identifier", "get/a", "--to", "-")
    assert b"name the whole URL again" in archiventory(*fetch, status=1).stderr
    assert archiventory(*fetch, f"{get}?barcode=1&x=SECRETA").stdout == b"1"


def test_a_query_in_a_list_or_its_base_stays_a_query(web, tmp_path):
    web.files = {"/a.zip?k=SECRET": zip_of({"a": b""}), "/b.zip?base=SECRET": zip_of({"b": b""})}
    (tmp_path / "list").write_text("a.zip?k=SECRET\nb.zip\n")
    rows = scan_rows("--tools", "hash", "--list", tmp_path / "list", "--base-uri", f"{web.url}/?base=SECRET")
    assert [row.identifier for row in rows] == ["a.zip/a", "b.zip/b"]


def test_a_silent_resume_takes_the_inventorys_settings_but_never_a_changed_secret(folder, tmp_path):
    out, settings = tmp_path / "out", make_settings(tmp_path, 'tool.length.unit = "octets"')
    archiventory("-s", settings, "--tools", "length", "--depth", 1, "--gzip", "-o", out, folder / "note")
    resume(out, make_zip(tmp_path / "c.zip", {"inner": zip_of({"a": b""})}))
    assert [name.endswith(".gz") for name in os.listdir(out) if name.startswith("part")] == [True, True]
    assert table(out, "SELECT opened, values_in(other, 'length', 'length')[1] LIKE '% octets' FROM members") == [
        (None, True),
        (False, True),
    ]
    settings = make_settings(tmp_path, 'tool.length.unit = "https://example.org/?k=SECRET"')
    archiventory("-s", settings, "--tools", "length", "-o", tmp_path / "other", folder)
    assert "tool.length.unit was not stored" in resume(tmp_path / "other", folder, status=2)
    resume(tmp_path / "other", "-s", settings, folder)


@pytest.mark.parametrize("name", ["big.bin", "a.zip"])
def test_a_file_that_changes_while_it_is_read_gets_no_hash(tmp_path, name):
    if name == "a.zip":
        make_zip(tmp_path / name, {str(number): bytes(1 << 20) for number in range(20)})
    else:
        with open(tmp_path / name, "wb") as file:
            file.truncate(40 << 20)
    settings = make_settings(tmp_path, f'tool.scribbler.path = "{tmp_path / name}"')
    archiventory(
        "-s", settings, "--tools", "scribbler,hash", "--num-cores", 1, "-o", tmp_path / "out", tmp_path / name, status=3
    )
    assert table(tmp_path / "out", "SELECT sha1, errors[1] LIKE '%changed while%' FROM files") == [(None, True)]
    assert table(tmp_path / "out", "SELECT state FROM inputs") == [("retry",)]


@pytest.mark.parametrize("words", [["verify", "out"], ["-q", "diff", "out"], ["reprot"], ["-q", "report", "out"]])
def test_a_word_that_is_no_command_and_no_file_says_so(tmp_path, words):
    (tmp_path / "out").mkdir()
    said = archiventory(*words, cwd=tmp_path, status=2).stderr
    assert (b"comes before its options" if "report" in words else b"neither a command nor a file") in said
    assert words != ["reprot"] or b"'report'" in said


@pytest.fixture
def leased(tmp_path, monkeypatch):
    """A folder that the system cannot lock, as in HDFS and S3."""
    monkeypatch.setattr(lock, "_lock_locally", lambda *_: False)
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.3)
    return str(tmp_path)


def test_of_two_scans_at_most_one_holds_the_lease(leased):
    holding, start, end = [], threading.Barrier(4), threading.Barrier(4)

    def scan():
        start.wait()
        try:
            with lock.locked(leased):
                holding.append(True)
                end.wait()
        except ArchiventoryError:
            end.wait()

    threads = [threading.Thread(target=scan) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert len(holding) <= 1
    with lock.locked(leased), pytest.raises(ArchiventoryError, match="another scan"), lock.locked(leased):
        pass
    assert not os.listdir(leased)


def test_a_dead_scans_lease_is_taken_over_and_a_sleeper_finds_out(leased, tmp_path, monkeypatch):
    (tmp_path / "_lock-dead").write_text(json.dumps({"machine": "another", "process": 1, "patience": 0.2}))
    with lock.locked(leased) as check:
        (own,) = tmp_path.iterdir()
        check()
        own.unlink()
        later = time.time() + 3600
        monkeypatch.setattr(lock.time, "time", lambda: later)
        with pytest.raises(ArchiventoryError, match="took over"):
            check()
