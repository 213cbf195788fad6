import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from archiventory.rows import Row, clean, escape, parse, spreadsheet_text

TEXT = st.text(st.characters() | st.sampled_from("\\\t\n\rtnr\x85\u2028\udce9"))


@settings(derandomize=True, database=None, deadline=None)
@given(st.tuples(TEXT, TEXT, TEXT, TEXT))
def test_any_text_comes_back_from_a_line(fields):
    line = ("\t".join(map(escape, fields)) + "\n").encode()
    assert (line.count(b"\t"), line.count(b"\n"), line.count(b"\r")) == (3, 1, 0)
    assert parse(line) == [Row(*map(clean, fields))]


def test_only_control_characters_and_undecodable_bytes_become_percent_codes():
    assert clean("a\0b\x7f\udce9 é\t%\u2028") == "a%00b%7F%E9 é\t%\u2028"


@pytest.mark.parametrize("value", ["=A1", "+A1", "-A1", "@A1", " =A1", "\t=A1"])
def test_no_cell_is_a_formula(value):
    assert spreadsheet_text(value) == "'" + value
    assert spreadsheet_text("-3.2") == "-3.2"
