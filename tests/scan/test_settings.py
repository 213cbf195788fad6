import pytest

from archiventory.errors import ArchiventoryError, UsageError
from archiventory.output import RowPrinter
from archiventory.settings import Output, load_settings


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('zip_code_page = "hex"', "no code page 'hex'"),
        ('zip_code_page = "utf-16"', "no code page 'utf-16'"),
        ('output.identifier = "{key:d}"', "format code 'd'"),
        ('output.separator = "\\n"', "line break"),
        ("limits.header_bytes = 9223372036854775807", "limits.header_bytes"),
    ],
)
def test_a_value_that_would_fail_later_is_refused_at_once(tmp_path, line, cause):
    (tmp_path / "s.toml").write_text(line)
    with pytest.raises(UsageError, match=cause):
        load_settings(tmp_path / "s.toml")


def test_a_writer_that_fails_is_named():
    printer = RowPrinter(print, None, Output(writer="os:getcwd"), ())
    with pytest.raises(ArchiventoryError, match="the writer os:getcwd failed: TypeError"):
        printer.print(b"a\tb\tc\td\n")
