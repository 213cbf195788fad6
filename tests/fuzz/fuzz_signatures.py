"""Signature files must either be refused with SignatureError, or load and run.

python -m tests.fuzz.fuzz_signatures -max_total_time=120
"""

import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["identifiers"]):
    import msgspec

    from identifiers import Content
    from identifiers.pronom.matcher import SignatureMatcher
    from identifiers.pronom.model import SignatureError
    from identifiers.pronom.parse import parse_binary, parse_container
    from identifiers.pronom.paths import Paths
    from identifiers.pronom.sieve import Sieve, compile_sieve
    from identifiers.pronom.subject import Subject

from xml.sax.saxutils import escape

from tests.pronom.build import binary_file, container_file, sequence

SAMPLE = b"AB0CD'" + bytes(range(256)) * 20 + b"AB"
SEEDS = [
    b"0\n4142[30:39]\n[!&03]43\n0\n4\n1\n2",
    b"1\n'AB' (22|27)\n['0'-'9' ~01]\n2\n99\n0\n70000",
    b"2\n41\n[0000:1000]\n0\n0\n3\n3",
    b"3\n{containerFileName}/**/*.[!a-c]{x,y}?\\*\n\n\n\n\n",
]


def run(data):
    """Seven lines fill the blanks of a file, since few random changes leave XML well-formed. Other input is XML."""
    fields = data.decode("latin-1").split("\n")
    try:
        if len(fields) != 7:
            (parse_binary if b"FFSig" in data else parse_container)(data)
        elif fields[0] == "3":
            found = parse_container(container_file([("ZIP", "fmt/1", {escape(fields[1]): ""})]).encode())
            Paths(found.signatures[0].files, ()).fitted_by("a/b.c", "a.zip")
        else:
            match(*fields)
    except SignatureError:
        pass


def match(anchor, text, fragment, low, high, min_gap, max_gap):
    reference = {"0": "BOFoffset", "1": "EOFoffset"}.get(anchor, "Variable")
    side = f'Fragment Position="1" MinOffset="{min_gap}" MaxOffset="{max_gap}">{escape(fragment)}</'
    sequences = sequence(text, reference, low, high, f"<Left{side}LeftFragment><Right{side}RightFragment>")
    for _, signature in parse_binary(binary_file([(sequences, "")]).encode()).signatures:
        sieve = Sieve.load(compile_sieve([msgspec.msgpack.encode(signature)]))
        subject = Subject(Content(SAMPLE))
        assert sieve.candidates(subject) or not SignatureMatcher(signature).matches(subject)


def main():
    warnings.simplefilter("error")
    whole_files = [binary_file([(sequence("41"), "<Extension>a</Extension>")]).encode(), container_file().encode()]
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS + whole_files):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, "-timeout=10", corpus], run)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
