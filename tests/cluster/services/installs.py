"""Fetches the servers' programs, once, into a cache outside the repository."""

import hashlib
import os
import subprocess
from pathlib import Path

import platformdirs
from filelock import FileLock

FILES = Path(__file__).parent / "files"
CACHE = platformdirs.user_cache_path("archiventory-tests")


def jars(service):
    """The folder with the jars that files/SERVICE.pom.xml names."""
    pom = FILES / f"{service}.pom.xml"
    folder = CACHE / f"{service}-{hashlib.sha256(pom.read_bytes()).hexdigest()[:8]}"
    goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", f"-DoutputDirectory={folder}"]
    # Two Mavens must not fill one local repository at the same time.
    return _once(folder, ["mvn", "--batch-mode", "--quiet", "--file", pom, *goal], lock="maven")


def conda_package(name, *others):
    """The bin folder of a package from conda-forge."""
    folder = CACHE / name
    command = ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", name, *others]
    return _once(folder, command, lock=name) / "bin"


def _once(folder, command, lock):
    done = CACHE / f"{folder.name}.done"
    if not done.exists():
        os.makedirs(CACHE, exist_ok=True)
        with FileLock(CACHE / f"{lock}.lock"):
            if not done.exists():
                subprocess.run(command, check=True, timeout=900)
                done.touch()
    return folder


if __name__ == "__main__":
    # Ahead of the tests, so that a slow download does not count against a test's time limit.
    conda_package("seaweedfs")
    for pom in sorted(FILES.glob("*.pom.xml")):
        jars(pom.name.partition(".")[0])
