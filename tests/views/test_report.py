import pytest

import archiventory
from archiventory.views.examples import example_text
from archiventory.views.report import build_report, page
from archiventory.views.report.agreement import disputed
from archiventory.views.report.model import Amount, Answer
from tests.views import made


@pytest.fixture(scope="module")
def report(saved):
    with archiventory.open(saved) as inventory:
        return build_report(inventory)


def cells(panel):
    return [line.cells for line in panel.lines]


def test_every_member_is_counted_once_and_parts_are_set_apart(report):
    parts = {line[0]: line[2] for line in cells(report.coverage)}
    assert parts == {
        "Captures and files": 12,
        "Nested files": 2,
        "Redirects": 1,
        "Error pages": 1,
        "Revisits": 1,
        "Unread": 1,
    }
    assert {found.scope.key: found.total for found in report.scopes} == {
        "top": Amount(12, 9400),
        "nested": Amount(2, 100),
        "aside": Amount(2, 1000),
        "all": Amount(16, 10_500),
    }


def test_formats_and_unknowns_add_up(report):
    formats, unknowns = report.first.panels["formats"], report.first.panels["unknowns"]
    assert (formats.found.members, unknowns.found.members) == (10, 2)
    assert cells(formats)[0] == [[("fmt/96", "Hypertext Markup Language", "")], 4, 4 / 12, 3100]
    assert [line[1] for line in cells(formats) if len(line[0]) == 2] == [1]
    assert [line[:2] for line in cells(unknowns)] == [[".css", Answer("text/css")], [".dat", Answer("")]]


def test_disagreements_mark_the_odd_one_out(report):
    panel = report.first.panels["disagreements"]
    assert [[answer.text for answer in line[:4] if answer.is_disputed] for line in cells(panel)] == [
        ["image/jpeg"],
        ["audio/mpeg"],
    ]
    assert panel.lines[1].examples == [made.AWKWARD]


def test_an_empty_file_is_not_of_the_type_that_its_name_suggests(tmp_path):
    rows = made.capture(2015, "a.pdf", "fmt/0", "text/html", size=0, others=("application/pdf", "inode/x-empty"))
    with archiventory.open(made.save(tmp_path, rows)) as inventory:
        panels = build_report(inventory).first.panels
        assert inventory.sql("SELECT mime FROM members").fetchall() == [("inode/x-empty",)]
    assert [line[:2] for line in cells(panels["types"])] == [["unknown or empty", 1]]
    assert not panels["disagreements"].lines


def test_duplicates_are_counted_within_their_scope(report):
    wasted = {found.scope.key: found.panels["duplicates"].found for found in report.scopes}
    assert wasted == {"top": Amount(2, 2000), "nested": Amount(0), "aside": Amount(0), "all": Amount(3, 3000)}


def test_years_mismatches_errors_and_unopened_archives(report):
    years = {year.label: sum(year.members) for year in report.first.chart.years}
    assert years == {"2009": 2, "2015": 5, "2021": 1, "No date": 4}
    assert [line.examples for line in report.first.panels["mismatches"].lines] == [[made.MARKUP]]
    assert [line[:3] for line in cells(report.troubles)] == [["web/a.warc.gz", 2, 0], ["deposit.zip", 1, 1]]
    assert [line.examples for line in report.unopened.lines] == [["deposit.zip/old.rar"]]


@pytest.mark.parametrize(
    ("declared", "answers", "odd"),
    [
        ("text/xml; charset=utf-8", ["application/xml", "image/svg+xml", "text/plain"], set()),
        ("application/x-javascript", [made.UNKNOWN, "text/javascript", "application/javascript"], set()),
        ("text/html", ["application/xhtml+xml", "text/xml"], set()),
        ("no-type", ["application/zip", "application/epub+zip", "inode/x-empty"], set()),
        ("text/plain", ["text/html", "text/html"], {0}),
        ("text/css", ["text/css", "text/troff"], {2}),
        (None, ["image/png", "image/gif"], {1, 2}),
    ],
)
def test_what_counts_as_a_disagreement(declared, answers, odd):
    assert disputed(declared, [[answer] for answer in answers]) == odd


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (made.SECRET, "web/a.warc.gz/20150605120000/http://example.org/feed.xml?…"),
        ("a.warc/20150605120000/ftp://ann:a/b@example.org/x.zip/y", "a.warc/20150605120000/ftp://example.org/x.zip/y"),
        ("cannot get http://a.org/r/https://ann:pw@b.org/;jsessionid=7", "cannot get http://a.org/r/https://b.org/;…"),
        ("a.warc/20150605120000/mailto:x?body=pw", "a.warc/20150605120000/mailto:x?…"),
        ("http://a.org/r/http%3A%2F%2Fann%3Apw%40b.org%2F%3Fk%3Dpw", "http://a.org/r/http%3A%2F%2Fb.org%2F%3F…"),
        ("http://a.org/wiki/Why%3F_(film)", "http://a.org/wiki/Why%3F_(film)"),
        ("http://a.org/#token=pw", "http://a.org/#…"),
        ("http://a.org/@ann/page#2", "http://a.org/@ann/page#2"),
        ("a.zip/why? me@home.txt", "a.zip/why? me@home.txt"),
    ],
)
def test_examples_drop_passwords_and_queries(text, shown):
    assert example_text(text, 100) == shown


def test_the_page_holds_no_secret_and_no_markup_from_names(report):
    html = page.render_page(report).decode()
    assert "example.org/feed.xml?…" in html
    assert "18 members, including 1 revisit, in 2 inputs" in html
    assert "hunter" not in html
    assert "<img" not in html
    assert html.count("<script>") == 1


def test_a_page_that_would_be_too_large_has_shorter_tables(tmp_path, monkeypatch):
    rows = [row for n in range(100) for row in made.member(f"deposit.zip/{'<' * 200}.e{n}", "fmt/0")]
    monkeypatch.setattr(page, "LARGEST_PAGE", 80_000)
    with archiventory.open(made.save(tmp_path, rows)) as inventory:
        html = page.render_page(build_report(inventory))
    assert len(html) < 80_000
    assert b"the first 30 of 100 lines" in html


def test_the_text_report_shows_the_chosen_scope(saved, run):
    assert "identify 10 files (83.3%)" in run("report", saved)
    assert "identify 1 file (50%)" in run("report", saved, "--scope", "nested")


@pytest.mark.parametrize(
    ("kept", "hint"), [("tika", "droid"), ("droid", "hash"), ("hash", "droid"), ("record", "droid")]
)
def test_a_panel_names_the_tool_that_it_lacks(tmp_path, run, kept, hint):
    (tmp_path / "rows").write_bytes(made.lines(row for row in made.collection() if row.tool == kept))
    assert f"--add {hint}." in run("report", tmp_path / "rows")
    assert f"--add {hint}<" in run("report", tmp_path / "rows", "-o", "-")


def test_an_empty_inventory(tmp_path, run):
    folder = made.save(tmp_path, [], names=())
    assert "no members" in run("report", folder)
    assert "no members" in run("report", folder, "-o", "-")


def test_a_part_of_a_file_is_neither_unidentified_nor_disputed(tmp_path):
    rows = made.capture(2015, "film.mp4", "fmt/0", "video/mp4", 206, others=("text/plain",) * 2, truncated="partial")
    with archiventory.open(made.save(tmp_path, rows)) as inventory:
        panels = build_report(inventory).first.panels
    assert (panels["unknowns"].groups, panels["disagreements"].groups) == (0, 0)
    assert "1 capture of only a part" in panels["unknowns"].summary
