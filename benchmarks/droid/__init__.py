"""Real DROID 6.9.14, as an oracle and as a peer in speed. It needs Maven, and a JDK 21 or newer."""

import glob
import os
import statistics
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpus import WORK
from identifiers.java.runtime import USUAL_HOMES

_HERE = Path(__file__).parent
_OLDEST_JAVA = 21


class Timing(NamedTuple):
    """Processor seconds of the whole JVM, on one core. Reading the members into memory is left out."""

    members: int
    start_up: float
    passes: list[float]

    @property
    def cold(self):
        return self.start_up + self.passes[0]

    @property
    def warm(self):
        """The median of the later half of the passes."""
        return statistics.median(self.passes[len(self.passes) // 2 :])


def time_droid(members, release, passes=4, scan_bytes=-1):
    """DROID over the files in a folder or a ZIP, from memory. Empty files are left out."""
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    count, start_up, *seconds = _run(members, release, scan_bytes, passes, one_core)
    return Timing(int(count), float(start_up), list(map(float, seconds)))


def droid_answers(members, release, scan_bytes=-1):
    """For each file in a folder or a ZIP: the PUIDs that match, those guessed from the name, and any mismatch.

    None for a file that DROID did not finish.
    """
    answers = {}
    for line in _run(members, release, scan_bytes, 0):
        name, method, puids, mismatch = line.rsplit("\t", 3)
        found, guessed = (set(), set(puids.split())) if method == "Extension" else (set(puids.split()), set())
        answers[name] = None if method == "Stalled" else (found, guessed, mismatch == "true")
    return answers


def _run(members, release, scan_bytes, passes, prefix=()):
    jdk, class_path = _build()
    java = [*prefix, jdk / "bin/java", "-Xms1g", "-Xmx8g", "-XX:+UseSerialGC", "-cp", class_path, "RealDroid"]
    arguments = [release.binary, release.container, members, str(scan_bytes), str(passes)]
    run = subprocess.run([*java, *arguments], capture_output=True, env={**os.environ, "LC_ALL": "C.UTF-8"})
    if run.returncode:
        raise RuntimeError(f"DROID failed: {run.stderr.decode(errors='replace')[-2000:]}")
    return run.stdout.decode().removesuffix("\n").split("\n")


@cache
def _build():
    """Compiled beforehand, so that the compiler's time does not count as DROID's."""
    jdk, folder = _jdk(), WORK / "droid"
    if not (folder / "jars").is_dir():
        fetch = ["mvn", "-B", "-q", "-f", _HERE / "pom.xml", "dependency:copy-dependencies"]
        subprocess.run([*fetch, f"-DoutputDirectory={folder / 'partial'}"], check=True, stdout=2)
        (folder / "partial").rename(folder / "jars")
    class_path, source, compiled = f"{folder}:{folder}/jars/*", _HERE / "RealDroid.java", folder / "RealDroid.class"
    if not compiled.exists() or compiled.stat().st_mtime < source.stat().st_mtime:
        subprocess.run([jdk / "bin/javac", "-proc:none", "-cp", class_path, "-d", folder, source], check=True)
    return jdk, class_path


def _jdk():
    for home in (os.environ.get("JAVA_HOME", "/"), *(home for pattern in USUAL_HOMES for home in glob.glob(pattern))):
        if (compiler := Path(home, "bin/javac")).exists():
            version = subprocess.run([compiler, "--version"], capture_output=True, text=True).stdout
            if version and int(version.split()[1].partition(".")[0]) >= _OLDEST_JAVA:
                return Path(home)
    raise RuntimeError(f"DROID needs a JDK {_OLDEST_JAVA} or newer; install one, or set JAVA_HOME to it")
