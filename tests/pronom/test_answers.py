"""From hits to an answer."""

import pytest

from identifiers.pronom.formats import format_table
from tests.pronom.build import binary_file, sequence
from tests.pronom.conftest import start_droid

HTML = b"<html><body></body></html>"
UNKNOWN = {"mime": ["application/octet-stream"], "puid": ["fmt/0"]}
PDFA = b' xmlns:pdfaid="http://www.aiim.org/pdfa/ns/id/" pdfaid:part="1" pdfaid:conformance="B" '


def test_a_match_gives_a_type_and_a_puid(droid):
    assert droid(HTML, "a/index.HTML") == {"mime": ["text/html"], "puid": ["fmt/96"]}


@pytest.mark.parametrize("name", ["page.pdf", "page", ".html", "page.html.", "a.html/page", "what?.html"])
def test_a_wrong_or_missing_extension_is_a_mismatch(droid, name):
    assert droid(HTML, name)["extension_mismatch"] == ["true"]


def test_urls_and_nameless_bytes_have_no_mismatch(droid):
    assert droid(HTML, "http://example.org/page.pdf", is_url=True) == droid(HTML) == droid(HTML, "a.html")


def test_guesses_are_kept_apart(droid):
    assert droid(b"a{}", "a.css") == {**UNKNOWN, "puid_by_extension": ["x-fmt/224"]}
    assert droid(b"a{}", "http://example.org/a.css?v=1.js#top", is_url=True) == droid(b"a{}", "a.css")
    assert droid(b"a{}", "http://example.com", is_url=True) == UNKNOWN


def test_zero_bytes_get_no_guess(droid):
    assert droid(b"", "a.txt") == {**UNKNOWN, "empty": ["true"]}


def test_the_whole_member_is_scanned_unless_a_limit_is_given(droid, tmp_path):
    data = b"%PDF-1.4\n" + bytes(3 << 20) + PDFA + b"%%EOF\n"
    assert droid(data)["puid"] == ["fmt/354"]
    assert start_droid(scan_bytes=65536)(data)["puid"] == ["fmt/18"]
    (tmp_path / "big").write_bytes(data)
    with (tmp_path / "big").open("rb") as file:
        assert droid(file)["puid"] == ["fmt/354"]


@pytest.mark.parametrize(("data", "left"), [(b"ABC", [1]), (b"AC", [1, 3]), (b"BC", [2]), (b"C", [3])])
def test_priority_is_not_inherited(droid_with, data, left):
    outranks = "<HasPriorityOverFileFormatID>{}</HasPriorityOverFileFormatID>".format
    letters = [sequence(f"'{letter}'", "Variable") for letter in "ABC"]
    droid = droid_with(binary_file(zip(letters, [outranks(2), outranks(3), ""], strict=True)))
    assert droid(data)["puid"] == [f"fmt/{number}" for number in left]


def test_a_bracket_is_always_one_byte(droid_with):
    droid = droid_with(binary_file([(sequence("41[0000:1000]42"), "")]))
    assert [droid(data)["puid"] for data in (b"A\x10B", b"A\0\0B", b"A\x11B")] == [["fmt/1"], ["fmt/0"], ["fmt/0"]]


def test_near_mp3_data_does_not_stall(droid):
    # Nine frame headers' worth of chances, where ten are needed: a backtracking matcher never finishes this.
    frames = b"\xff\xfb\x90" * 130
    assert droid(frames + bytes(1 << 20))["puid"] == ["fmt/0"]
    assert droid(frames * 3000)["puid"] == ["fmt/134"]


def test_the_format_table_gives_each_method():
    table = format_table()
    methods = [table[puid]["method"] for puid in ("fmt/96", "fmt/412", "x-fmt/224")]
    assert methods == ["Signature", "Container", "Extension"]
    assert (table["fmt/11"]["version"], table["fmt/11"]["mime"]) == ("1.0", "image/png")
