import socket

import pytest
from msgspec.structs import replace

from archiventory.errors import ArchiventoryError
from archiventory.inputs import Source
from archiventory.scanning.plan import Plan
from archiventory.scanning.pool import Pool
from archiventory.scanning.stack import Stack
from archiventory.settings import Settings


@pytest.fixture
def behind_a_dead_namenode():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield [Source("a.warc.gz", f"webhdfs://127.0.0.1:{deaf.getsockname()[1]}/a.warc.gz", 1000)]


def test_an_outage_fails_a_mapper_and_is_never_damage(behind_a_dead_namenode):
    plan = Plan.of(Settings(tools=("hash",)))
    with (
        Pool(Stack(replace(plan, stop_on_outage=True))) as mappers_pool,
        pytest.raises(ArchiventoryError, match="HDFS"),
    ):
        next(mappers_pool.scan(behind_a_dead_namenode))
    with Pool(Stack(plan)) as local_pool:
        chunks = list(local_pool.scan(behind_a_dead_namenode))
    assert (sum(chunk.tally.errors for chunk in chunks), chunks[-1].end.retry) == (1, True)
