"""The members of a 7z file. py7zr parses the header and builds the decoders."""

import io
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import Any

from isal.isal_zlib import crc32

from archiventory.containers.member import Member
from archiventory.containers.visit import Visit, error, utc_date
from identifiers.content import CHUNK_BYTES
from identifiers.zips.readable import Cut, Damage, Readable

SIGNATURE = b"7z\xbc\xaf\x27\x1c"


def read_7z(visit: Visit, source: Readable) -> Iterator[Member]:
    raise NotImplementedError
