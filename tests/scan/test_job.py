import csv
import io
import json
import os
import pty
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import archiventory as api
from tests.command import COMMAND, archiventory, scan_rows
from tests.scan.helpers import ROOT, SAMPLES, make_settings, make_zip

EIGHT_ROWS = b"""\
containerfile.zip/index.html\tdroid\tmime\ttext/html
containerfile.zip/index.html\tdroid\tpuid\tfmt/96
containerfile.zip/index.html\ttika\tmime\ttext/html
containerfile.zip/index.html\tunixfile\tmime\ttext/html
containerfile.zip/picture.png\tdroid\tmime\timage/png
containerfile.zip/picture.png\tdroid\tpuid\tfmt/11
containerfile.zip/picture.png\ttika\tmime\timage/png
containerfile.zip/picture.png\tunixfile\tmime\timage/png
"""


@pytest.mark.parametrize("runner", ["local", "inline"])
def test_a_page_and_a_picture_give_eight_rows(runner):
    run = archiventory("-r", runner, "-c", ROOT / "mrjob.conf", SAMPLES / "containerfile.zip")
    assert run.stdout == EIGHT_ROWS
    assert b"Scanned 1 container: 2 members" in run.stderr
    assert b"PRONOM V" in run.stderr


def test_the_summary_counts_only_the_archives_that_stay_shut(tmp_path):
    members = {"shut.sit": b"SIT!\0\1\0\0\1\0rLau", "opened.warc.gz": (SAMPLES / "crawl-2015.warc.gz").read_bytes()}
    assert b"not opened: 1." in archiventory("--tools", "droid", make_zip(tmp_path / "a.zip", members)).stderr


def test_the_summary_does_not_count_an_empty_file_by_its_name(tmp_path):
    source = make_zip(tmp_path / "a.zip", {"a.js": b""})
    assert b"Top formats: inode/x-empty 1." in archiventory("--tools", "tika", source).stderr


def test_one_big_container_uses_every_worker_and_keeps_its_order(tmp_path):
    names = [f"{number:04}" for number in range(1500)]
    rows = scan_rows(
        "-s", make_settings(tmp_path), "--tools", "process", "--num-cores", 2, make_zip(tmp_path / "a.zip", names)
    )
    assert [row.identifier for row in rows] == [f"a.zip/{name}" for name in names]
    assert len({row.value for row in rows}) == 2


def test_rows_appear_before_the_end_and_a_closed_pipe_ends_the_run_quietly(tmp_path):
    settings = make_settings(tmp_path, "tool.length.pause = 0.05")
    hours_of_work = make_zip(tmp_path / "a.zip", list(map(str, range(20_000))))
    command = [*COMMAND, "-s", settings, "--tools", "length", hours_of_work]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"a.zip/0\tlength\tlength\t1 bytes\n"
        run.stdout.close()
        assert (run.wait(60), run.stderr.read()) == (0, b"")


def test_a_terminal_gets_a_progress_bar(tmp_path):
    screen, terminal = pty.openpty()
    command = [*COMMAND, "-s", make_settings(tmp_path, "tool.length.pause = 0.05"), "--tools", "length"]
    subprocess.run(["stty", "cols", "120", "rows", "20"], stdin=terminal, check=True)
    source = make_zip(tmp_path / "a.zip", list(map(str, range(12))))
    subprocess.run([*command, source], stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    shown = os.read(screen, 1 << 16).decode()
    assert "a second" in shown
    assert " left" in shown


AWKWARD = ["=1+1", "tab\there", "line\nbreak", "back\\slash", 'quo"te,d', "é☃"]


def test_csv_has_a_header_and_no_formula(tmp_path):
    settings = make_settings(tmp_path, 'output.identifier = "{key}"')
    run = archiventory("-s", settings, "--tools", "length", "--format", "csv", make_zip(tmp_path / "a.zip", AWKWARD))
    header, *rows = csv.reader(io.StringIO(run.stdout.decode("utf-8-sig"), newline=""))
    assert header == ["Identifier", "Tool", "Property", "Value"]
    assert [row[0] for row in rows] == ["'=1+1", *AWKWARD[1:]]


def test_jsonl_holds_exact_text(tmp_path):
    run = archiventory("--tools", "hash", "--format", "jsonl", make_zip(tmp_path / "a.zip", AWKWARD))
    assert [json.loads(line)["identifier"] for line in run.stdout.splitlines()] == [f"a.zip/{n}" for n in AWKWARD]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ('separator = ";"\nidentifier = "{key}@{container}"', b"x%3By@a.zip;length;length;3 octets\n"),
        ('writer = "own_tools:shout"', b"A.ZIP/X;Y=3 octets\n"),
    ],
)
def test_settings_choose_the_stack_its_options_and_the_syntax(tmp_path, output, expected):
    settings = make_settings(tmp_path, f'tools = ["length"]\ntool.length.unit = "octets"\n[output]\n{output}')
    assert archiventory("-s", settings, make_zip(tmp_path / "a.zip", ["x;y"])).stdout == expected


@pytest.mark.parametrize(
    ("args", "named"),
    [
        (["absent.zip"], "absent.zip"),
        (["-s", "absent.toml", "."], "absent.toml"),
        (["--tools", "nonesuch", "."], "nonesuch"),
        (["--frobnicate", "."], "--frobnicate"),
        (["-c", "absent.conf", "."], "absent.conf"),
    ],
)
def test_wrong_usage_names_its_cause(tmp_path, args, named):
    run = archiventory(*args, status=2, cwd=tmp_path)
    assert named in run.stderr.decode()
    assert b"Traceback" not in run.stderr


def test_a_missing_requirement_stops_the_run_before_any_work(tmp_path):
    environment = {**os.environ, "ARCHIVENTORY_JAVA_HOME": str(tmp_path)}
    run = archiventory("-o", tmp_path / "out", SAMPLES, status=1, env=environment)
    assert b"Java" in run.stderr
    assert not (tmp_path / "out").exists()


def test_help_shows_our_options_and_not_mrjobs():
    text = archiventory("--help").stdout.decode()
    assert "examples:" in text
    assert "--tools" in text
    assert "--py-files" not in text
    assert archiventory("--version").stdout.decode() == f"archiventory {api.__version__}\n"


def test_identify_does_not_open_a_container():
    text = archiventory("identify", "--tools", "droid", SAMPLES / "containerfile.zip").stdout.decode()
    assert "x-fmt/263  ZIP Format" in text
    assert "index.html" not in text


def test_the_api_gives_rows_and_properties():
    rows = list(api.scan(SAMPLES / "containerfile.zip", tools=["droid"]))
    assert rows[1] == api.Row("containerfile.zip/index.html", "droid", "puid", "fmt/96")
    assert api.identify(b"GIF89a\1\0\1\0\0\0\0;", name="dot.png", tools=["droid"]) == {
        "droid": {"mime": ["image/gif"], "puid": ["fmt/4"], "extension_mismatch": ["true"]}
    }
    with pytest.raises(api.ArchiventoryError, match="no input exists"):
        api.scan("absent.zip")
    with pytest.raises(api.ArchiventoryError, match="no tool 'nonesuch'"):
        api.scan(SAMPLES, tools=["nonesuch"])


def test_identify_may_be_called_from_threads():
    payloads = {"image/gif": b"GIF89a\1\0\1\0\0\0\0;", "text/html": b"<html><body>" + b"text " * 9000 + b"</html>"}
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(lambda data: api.identify(data, tools=["unixfile"]), [*payloads.values()] * 50)
    assert [properties["unixfile"]["mime"][0] for properties in found] == [*payloads] * 50
