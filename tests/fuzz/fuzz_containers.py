"""Fuzzes one reader with atheris: `python -m tests.fuzz.fuzz_containers zip -max_total_time=180`.

A find is an exception, a repeated identifier, a crash, or a run that takes too long or too much memory.
"""

import io
import struct
import sys
import tarfile
import tempfile
import zipfile
import zlib
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["archiventory.containers", "identifiers.binary"]):
    from archiventory.containers.formats.sevenzip import entries as _sevenzip  # noqa: F401
    from archiventory.containers.formats.tar import entries as _tars  # noqa: F401
    from archiventory.containers.formats.warc import records  # noqa: F401
    from archiventory.containers.formats.zip import entries as _zips  # noqa: F401
    from tests.containers.outcome import READER_FAILED, reading_of

from archiventory.settings import Limits
from tests.containers import builders
from tests.containers.test_http import CHUNKS
from tests.containers.test_sevenzip import CHAINS, chain
from tests.containers.test_tar import sparse_entries, with_checksum
from tests.containers.test_warc import PACKINGS, segments

FILES = {"a": builders.prose(90), "n" * 110: builders.noise(30), "empty": b""}
LIMITS = Limits(member_bytes=1 << 20, header_bytes=2000)


def warc_seeds():
    encoded = [
        builders.http(builders.chunked(zlib.compress(FILES["a"]), 20), CHUNKS, f"Content-Encoding: {coding}")
        for coding in ("deflate", "br", "gzip", "zstd")
    ]
    yield b"".join(builders.warc_record(block, digest=False) for block in encoded)
    yield b"".join(segments(builders.http(FILES["a"]), 50))
    yield from (pack(builders.warc_records(FILES)) for pack in PACKINGS.values())


def arc_seeds():
    return [pack(builders.arc_records(FILES)) for pack in PACKINGS.values()]


def zip_seeds():
    methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    files = {**FILES, "inner": builders.zip_of({"a": b"x"})}
    return [builders.zip_of(files, method, odd, odd) for method in methods for odd in (False, True)]


def tar_seeds():
    formats = (tarfile.GNU_FORMAT, tarfile.PAX_FORMAT)
    return [*(builders.tar_of(FILES, format)[:4096] for format in formats), *sparse_entries()]


def sevenzip_seeds():
    import py7zr

    for names in CHAINS:
        stream = io.BytesIO()
        with py7zr.SevenZipFile(stream, "w", filters=chain(names)) as archive:
            archive.set_encoded_header_mode(names == "LZMA")
            for name, body in FILES.items():
                archive.writestr(body, name)
        yield stream.getvalue()


def mend_tar(data):
    """Mutations would get no further than the checksum."""
    blocks = (data[at : at + 512] for at in range(0, len(data), 512))
    return b"".join(with_checksum(block) if block[257:262] == b"ustar" else block for block in blocks)


def mend_sevenzip(data):
    header = data[32 + int.from_bytes(data[12:20], "little") :]
    return data[:20] + struct.pack("<QI", len(header), zlib.crc32(header)) + data[32:]


READERS = {
    "warc": (warc_seeds, bytes),
    "arc": (arc_seeds, bytes),
    "zip": (zip_seeds, bytes),
    "tar": (tar_seeds, mend_tar),
    "7z": (sevenzip_seeds, mend_sevenzip),
}


def main(format, *flags):
    seeds, mend = READERS[format]

    def read(data):
        members = list(reading_of(f"a.{format}", io.BytesIO(mend(data)), limits=LIMITS))
        assert len({member.identifier for member in members}) == len(members)
        assert not any(READER_FAILED.search(value) for member in members for _, value in member.notes)

    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds()):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([sys.argv[0], corpus, "-timeout=10", "-max_len=6000", *flags], read)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
