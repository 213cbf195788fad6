"""The container format that the manual shows, as a stranger would copy and package it."""

import re
import struct
import subprocess
import sys

from tests.scan.helpers import ROOT

PROJECT = """
[project]
name = "quake-pak"
version = "1"
[project.entry-points."archiventory.containers"]
pak = "my_formats:Pak"
"""


def example():
    return re.search(r"(?s)```python\n(# my_formats.py\n.*?)```", (ROOT / "docs/architecture.md").read_text())[1]


def build_wheel(folder):
    (project := folder / "quake-pak").mkdir()
    (project / "pyproject.toml").write_text(PROJECT)
    (project / "my_formats.py").write_text(example())
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", project / "dist", project], check=True
    )
    return next((project / "dist").glob("*.whl"))


def pak_of(files):
    data, directory = b"", b""
    for name, body in files.items():
        directory += struct.pack("<56sII", name.encode(), 12 + len(data), len(body))
        data += body
    return b"PACK" + struct.pack("<II", 12 + len(data), len(directory)) + data + directory
