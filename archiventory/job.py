"""The mrjob job: a mapper takes sources and gives their rows."""

from collections.abc import Iterator, Sequence

from mrjob.job import MRJob

from archiventory.inputs import Source
from archiventory.scanning.pool import Pool
from archiventory.scanning.results import Chunk


class ScanJob(MRJob):  # type: ignore[misc]
    pool: Pool[bytes]

    def mapper(self, _: None, sources: Sequence[Source]) -> Iterator[tuple[None, Chunk[bytes]]]:
        for chunk in self.pool.scan(sources):
            yield None, chunk
