"""A class-data archive of Tika's detectors, with which the JVM starts sooner. Every answer is the same without it."""

import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from identifiers import downloads
from identifiers.java import jars
from identifiers.java.runtime import find_java
from identifiers.tool import MissingRequirement

_MOST_KEPT = 4
_SECONDS = 120
_REHEARSAL = """import sys
sys.path[:] = sys.argv[2:]
from identifiers.java import jvm
jvm.start(f"-XX:ArchiveClassesAtExit={sys.argv[1]}")
for sample in (b"<html>", b"<?xml version='1.0'?><svg/>", b"PK\\x05\\x06" + bytes(18), b"text"):
    jvm.tika().detect(sample, "name")"""


def location() -> Path:
    """An archive fits only the very files that it was made from, at the same paths."""
    jpype = find_spec("jpype")
    sources = [find_java().library, *jars.class_path(), Path(str(jpype and jpype.origin))]
    fingerprint = hashlib.sha256(repr([(str(path), os.path.getmtime(path)) for path in sources]).encode())
    return downloads.cache_dir() / "jvm" / f"{fingerprint.hexdigest()[:16]}.jsa"


def make_if_missing() -> None:
    archive = location()
    if not archive.exists():
        with suppress(MissingRequirement), downloads.locked(archive.parent):  # The cache may be read-only.
            if not archive.exists():
                _make(archive)


def _make(archive: Path) -> None:
    for old in sorted(archive.parent.glob("*.jsa"), key=os.path.getmtime, reverse=True)[_MOST_KEPT - 1 :]:
        old.unlink()
    partial = archive.with_name("partial")
    command = [sys.executable, "-c", _REHEARSAL, str(partial), *sys.path]
    try:
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, check=True)
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(archive)
    except (subprocess.SubprocessError, FileNotFoundError):
        archive.touch()  # This runtime cannot make one; an empty file keeps us from trying in every run.
    finally:
        partial.unlink(missing_ok=True)
