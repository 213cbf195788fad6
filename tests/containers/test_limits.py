"""What one input may cost."""

import io
import lzma
import os
import zipfile

import pytest

from archiventory.settings import Limits
from identifiers.binary.content import spill
from tests.containers.builders import gzipped, sevenzip_of, tar_of, warc_records, zip_of
from tests.containers.outcome import Outcome, reading_of

SMALL = Limits(input_bytes=1 << 20, expansion=1, input_members=10)
HALVES = {str(number): bytes(1 << 19) for number in range(8)}


@pytest.mark.parametrize(
    "data",
    [
        zip_of({"inner.zip": zip_of(HALVES, zipfile.ZIP_BZIP2)}),
        gzipped(tar_of(HALVES)),
        gzipped(b"".join(warc_records(HALVES))),
        sevenzip_of(HALVES),
        lzma.compress(tar_of({"skipped": bytes(8 << 20), "after": b"x"})),
    ],
    ids=["nested zip", "tar", "warc", "7z", "skipped member"],
)
def test_an_input_that_expands_past_its_allowance_is_refused_and_one_within_it_is_not(data):
    refused = Outcome("a", data, limits=SMALL)
    assert sum(map(len, refused.bodies)) <= (1 << 20) + len(data)
    assert "limits.input_bytes), so the rest of it was not read" in refused.errors[-1]
    assert Outcome("a", data).trouble == []


def test_members_are_counted_against_the_size_of_the_input():
    data = lzma.compress(tar_of({"a": b""})[:512] * 5000 + bytes(1024))
    outcome = Outcome("a", data, limits=Limits(input_members=10))
    assert len(outcome.bodies) == 10 + len(data)
    assert ["limits.input_members" in error for error in outcome.errors] == [True]


def test_one_member_past_the_allowance_costs_only_itself():
    data = zip_of({"huge": bytes(4 << 20), "after": b"x"})
    members = list(reading_of("a", io.BytesIO(data), limits=SMALL))
    assert [(bool(member.payload), len(member.notes)) for member in members] == [(False, 1), (True, 0)]


def test_holes_cost_no_disk():
    with spill([b"start", *[bytes(1 << 20)] * 64]) as file:
        status = os.fstat(file.fileno())
    assert status.st_size == 5 + (64 << 20)
    assert status.st_blocks * 512 < 1 << 20
