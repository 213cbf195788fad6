"""What people use instead. Each runs in a process of its own, and prints its seconds, start-up included.

python -m benchmarks.peers NAME [ARGUMENT]
"""

import sys
import time
from itertools import islice

from benchmarks.corpus import MEMBERS, Corpus

# Fido takes minutes over the whole corpus, whose order is random.
LOOP_SAMPLE = 1600


def siegfried(corpus, _members):
    import pygfried

    assert len([pygfried.identify(str(path)) for path in sorted(corpus.loose.iterdir())]) == MEMBERS


def fastwarc(corpus, _members):
    from fastwarc.warc import ArchiveIterator

    with corpus.one_warc.open("rb") as file:
        assert sum(1 for record in ArchiveIterator(file) if record.reader.read()) == MEMBERS


def tika(_corpus, members):
    """With the JVM's own default settings."""
    import jpype

    from identifiers.java import jars

    jpype.startJVM("-Dslf4j.internal.verbosity=ERROR", classpath=jars.class_path())
    detector = jpype.JClass("org.apache.tika.detect.DefaultDetector")()
    no_parser = jpype.JClass("org.apache.tika.parser.EmptyParser").INSTANCE
    detect = jpype.JClass("org.apache.tika.Tika")(detector, no_parser).detect
    for name, data in members:
        detect(data, f"http://example.org/docs/{name}")


def libmagic(_corpus, members):
    import magic

    for _, data in members:
        magic.from_buffer(data, mime=True)


def usual_loop(corpus, server):
    """Gives its own time: that of a sample, scaled to the corpus, with start-up left out."""
    import magic
    from fido.fido import Fido
    from fido.versions import get_local_versions
    from tika import tika
    from warcio import ArchiveIterator

    tika.TikaClientOnly = True
    versions = get_local_versions()
    fido = Fido(quiet=True, format_files=[versions.pronom_signature, versions.fido_extension_signature])
    started = time.perf_counter()
    with corpus.one_warc.open("rb") as file:
        for record in islice(ArchiveIterator(file), LOOP_SAMPLE):
            data = record.content_stream().read()
            fido.match_formats(data[: fido.bufsize], data[-fido.bufsize :])
            status, _ = tika.callServer("put", server, "/detect/stream", data, {"Accept": "text/plain"})
            assert status == 200
            magic.from_buffer(data, mime=True)
    return (time.perf_counter() - started) * MEMBERS / LOOP_SAMPLE


def main(name, *arguments):
    corpus = Corpus()
    if name == "usual_loop":
        return usual_loop(corpus, *arguments)
    members = list(corpus.members()) if name in ("tika", "libmagic") else None
    started = time.perf_counter()
    globals()[name](corpus, members)
    return time.perf_counter() - started


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
