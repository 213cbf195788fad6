import csv
import io
import sys

from archiventory.views import query
from tests.views import made


def test_a_pipe_gets_exact_csv(saved, run):
    text = run("query", saved, "SELECT identifier, -size AS n, 'a' || chr(13) AS n FROM members WHERE len(puids) = 2")
    assert list(csv.reader(io.StringIO(text, newline=""))) == [["identifier", "n", "n"], [made.AWKWARD, "-100", "a\r"]]


def test_a_terminal_gets_a_table_that_fits(saved, run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(query, "ROWS_ON_A_TERMINAL", 2)
    monkeypatch.setenv("COLUMNS", "30")
    assert run("query", saved, "SELECT identifier, size FROM members").splitlines() == [
        "identifier                size",
        "------------------------  ----",
        "web/a.warc.gz/200906051…  1000",
        "web/a.warc.gz/200906051…  1000",
        "These are the first 2 rows. Pipe or redirect the output to get them all, as CSV.",
    ]


def test_columns_that_do_not_fit_stand_one_below_another(saved, run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    lines = run("query", saved, "FROM members LIMIT 3").splitlines()
    assert max(map(len, lines)) <= 80
    assert lines.count("declared_mime  text/html") == 3


def test_wrong_sql_is_wrong_usage(saved, run):
    assert '"sise"' in run("query", saved, "SELECT sise FROM members", status=2)
    assert "syntax error" in run("query", saved, "SELEC 1", status=2)
    assert "extensions" in run("query", saved, "SELECT 1; LOAD json", status=2)


def test_describe_counts_members_and_values(saved, run):
    lines = [line.split(maxsplit=4) for line in run("describe", saved).splitlines()]
    assert ["droid", "puid", "16", "17", "fmt/96"] in lines
    assert ["container", "revisit", "1", "1", "-"] in lines
    assert {tuple(line[:2]) for line in lines[2:]} == {row[1:3] for row in made.collection()}
