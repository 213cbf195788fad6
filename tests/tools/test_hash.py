import archiventory
from archiventory.settings import Settings
from identifiers import Content
from identifiers.binary.content import CHUNK_BYTES, spill
from identifiers.tools.hash import digest


def test_known_digests_are_zero_padded():
    settings = Settings(tool={"hash": {"algorithms": ["sha1", "md5", "crc32", "adler32"]}})
    assert archiventory.identify(b"abc", tools=["hash"], settings=settings)["hash"] == {
        "sha1": ["a9993e364706816aba3e25717850c26c9cd0d89d"],
        "md5": ["900150983cd24fb0d6963f7d28e17f72"],
        "crc32": ["352441c2"],
        "adler32": ["024d0127"],
    }


def test_a_file_gives_the_same_as_memory():
    data = b"0123456" * (CHUNK_BYTES // 3)
    with spill([data]) as file:
        for algorithm in ("sha256", "crc32", "adler32"):
            assert digest(Content(file).chunks(), algorithm) == digest([data], algorithm)
