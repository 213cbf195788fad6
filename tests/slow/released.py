"""The release that wrote format 1, taken from the history and run on today's libraries."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.command import archiventory
from tests.scan.helpers import ROOT

COMMIT = "351796c"
_INSTALLED = Path.home() / ".cache" / "archiventory-tests" / f"release-{COMMIT}-{sys.implementation.cache_tag}"


def release_1(folder):
    """A function like `tests.command.archiventory`, which runs in this folder."""
    if not _INSTALLED.exists():
        _INSTALLED.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=_INSTALLED.parent) as scratch:
            wanted = (f"git+{ROOT.as_uri()}@{COMMIT}", "rich")
            pip = (sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", f"{scratch}/release")
            subprocess.run([*pip, *wanted], check=True)
            os.rename(f"{scratch}/release", _INSTALLED)
    environment = {**os.environ, "PYTHONPATH": str(_INSTALLED)}
    return lambda *args, **options: archiventory(*args, env=environment, cwd=folder, **options)
