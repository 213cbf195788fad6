"""What the launcher tells its mappers, and what they tell it."""

import msgspec

from archiventory.inputs import Source
from archiventory.scanning.plan import Plan, Versions
from archiventory.scanning.results import End, Tally

RECEIPT_PREFIX = "_receipt-"
READY = b"ready"
"""All that a trial prints when the node lacks nothing."""


class Orders(msgspec.Struct):
    """A wave's file. It may hold credentials, so it travels in the job's private folder, never as the job's input."""

    plan: Plan
    versions: Versions
    """The launcher's. A node with others would give rows that the manifest does not describe."""
    environment: dict[str, str]
    tasks: list[list[Source]]
    """A mapper's input is one line, with its number in this list."""
    output: str
    failures: str
    """The folder where a failing mapper says why, since Hadoop tells the client only its exit status."""
    is_trial: bool = False


class Receipt(msgspec.Struct):
    """A mapper's account of its task, kept beside its rows so that the launcher need not read those."""

    task: int
    partition: int
    """The number in the name of the file that holds the rows."""
    row_bytes: int
    outcomes: list[tuple[Tally, End]]
    """One for each source."""
    sha256: str = ""
    """Of the rows."""
