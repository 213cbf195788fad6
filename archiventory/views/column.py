"""A column of an export."""

from typing import NamedTuple


class Column(NamedTuple):
    name: str
    sql: str
    type: str = "VARCHAR"
    as_written: str = ""
    """SQL for a date as its row has it, which tells whether its time zone is known."""
    slot: int | None = None
    """Set if the value is simply the text that has this number in the list `slots`."""

    @property
    def for_text(self) -> str:
        """SQL for the value in CSV or JSON, where dates are ISO 8601."""
        if self.type == "TIMESTAMP":
            return self.as_written or f"strftime({self.sql}, '%Y-%m-%dT%H:%M:%SZ')"
        return self.sql


def plain_columns(*names: str) -> list[Column]:
    return [Column(name, name) for name in names]
