"""Generated containers, cut and corrupted anywhere."""

import gzip
import zipfile
import zlib
from itertools import accumulate

from hypothesis import given, settings
from hypothesis import strategies as st

from archiventory.rows import clean, escape, unescape
from identifiers.binary.decoders import zstd_module
from tests.containers.builders import arc_records, gzipped, noise, prose, sevenzip_of, tar_of, warc_records, zip_of
from tests.containers.outcome import Outcome

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
bodies = st.builds(
    lambda make, size, seed: make(size, seed), st.sampled_from([noise, prose]), st.integers(0, 2000), st.integers(0, 99)
)
files = st.lists(bodies, min_size=1, max_size=5).map(
    lambda found: {f"f{at}": b"%d:" % at + body for at, body in enumerate(found)}
)
CRAWLS = {"a.warc.gz": warc_records, "a.arc.gz": arc_records}
CHECKED = {
    "deflated.zip": zip_of,
    "streamed.zip": lambda files: zip_of(files, zipfile.ZIP_STORED, streamed=True),
    "lzma.zip": lambda files: zip_of(files, zipfile.ZIP_LZMA, zip64=True),
    "a.7z": lambda files: sevenzip_of(files, filters=[{"id": 0x21, "preset": 0}]),
    "a.tar.gz": lambda files: gzipped(tar_of(files)),
    "whole.warc.gz": lambda files: gzipped(b"".join(warc_records(files))),
}
UNCHECKED = {
    "a.tar": tar_of,
    "a.warc": lambda files: b"".join(warc_records(files)),
    "a.arc": lambda files: b"".join(arc_records(files)),
    "a.warc.zst": lambda files: b"".join(map(zstd_module().compress, warc_records(files))),
}


def harm(data, draw):
    """The data with a range replaced, and that range. To replace the rest with nothing is to cut."""
    start = draw(st.integers(0, len(data) - 1))
    kind = draw(st.sampled_from(["cut", "zero", "overwrite", "remove", "insert"]))
    size = draw(st.integers(1, min(300, len(data) - start)))
    end = {"cut": len(data), "insert": start}.get(kind, start + size)
    other = noise(size, start)
    return data[:start] + {"cut": b"", "remove": b"", "zero": bytes(size)}.get(kind, other) + data[end:], start, end


def is_sound_gzip(data):
    try:
        gzip.decompress(data)
    except (OSError, EOFError, zlib.error):
        return False
    return True


@settings(seeded, max_examples=600)
@given(files, st.sampled_from(list(CRAWLS)), st.data())
def test_every_intact_record_is_reported_and_every_loss(files, name, data):
    frames = [gzipped(record) for record in CRAWLS[name](files)]
    damaged, start, end = harm(b"".join(frames), data.draw)
    edges = list(accumulate(map(len, frames), initial=0))[-len(files) - 1 :]
    spans = zip(files.values(), edges, edges[1:], strict=False)
    intact = [body for body, first, last in spans if last <= start or first >= end]
    outcome = Outcome(name, damaged)
    sound = [member.payload.content.read() for member in outcome.members if member.payload and not member.notes]
    assert set(intact) <= set(sound)
    if outcome.format != "file":
        assert set(sound) <= set(files.values())
    if sound != list(files.values()) and not is_sound_gzip(damaged):
        assert outcome.errors or (outcome.format == "file" and outcome.warnings)


@settings(seeded, max_examples=400)
@given(files, st.sampled_from(list(CHECKED)), st.data())
def test_where_there_are_checksums_no_loss_is_silent(files, name, data):
    outcome = Outcome(name, harm(CHECKED[name](files), data.draw)[0])
    if not set(files.values()) <= set(outcome.bodies):
        is_unrecognisable = outcome.format == "file" or outcome.identifiers == [name]
        assert outcome.errors or (is_unrecognisable and outcome.warnings)


@settings(seeded, max_examples=400)
@given(files, st.sampled_from([*CHECKED, *UNCHECKED]), st.booleans(), st.data())
def test_combined_damage_raises_nothing_and_reads_the_same_twice(files, name, is_nested, data):
    damaged = (CHECKED | UNCHECKED)[name](files)
    for _ in range(3):
        damaged = harm(damaged or b"?", data.draw)[0]
    if is_nested:
        name, damaged = "outer.tar", tar_of({name: damaged})
    first, second = Outcome(name, damaged), Outcome(name, damaged)
    assert (first.identifiers, first.bodies, first.trouble) == (second.identifiers, second.bodies, second.trouble)


@seeded
@given(st.text(st.characters()))
def test_escaping_round_trips(text):
    field = escape(text)
    assert unescape(field) == clean(text)
    assert not set(field) & set("\t\n\r")
