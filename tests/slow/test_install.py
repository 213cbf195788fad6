"""The package as users get it: from a wheel or a Git URL, in a fresh environment, run from another folder."""

import subprocess
import sys

import pytest

from tests.scan.helpers import ROOT, SAMPLES
from tests.scan.stranger import build_wheel, pak_of
from tests.scan.test_job import EIGHT_ROWS

THIRD_PARTY_PROJECT = """
[project]
name = "first-byte"
version = "1"
[project.entry-points."archiventory.tools"]
first_byte = "first_byte:FirstByte"
"""
THIRD_PARTY_TOOL = """
from identifiers import Tool

class FirstByte(Tool):
    def examine(self, payload):
        yield "hex", payload.content.read(0, 1).hex()
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_an_installed_package_runs_the_job_and_a_strangers_tool_and_container(tmp_path, form):
    package = f"git+{ROOT.as_uri()}"
    if form == "wheel":
        run("git", "clone", ROOT, tmp_path / "clone")
        run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, tmp_path / "clone")
        package = next(tmp_path.glob("*.whl"))
    (stranger := tmp_path / "stranger").mkdir()
    (stranger / "pyproject.toml").write_text(THIRD_PARTY_PROJECT)
    (stranger / "first_byte.py").write_text(THIRD_PARTY_TOOL)
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python, script = tmp_path / "venv" / "bin" / "python", tmp_path / "venv" / "bin" / "archiventory"
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-compile",
        package,
        stranger,
        build_wheel(tmp_path),
    )

    source = SAMPLES / "containerfile.zip"
    assert run(python, "-m", "archiventory", "-r", "local", source, cwd=tmp_path) == EIGHT_ROWS
    assert b"picture.png\tfirst_byte\thex\t89\n" in run(script, "--tools", "first_byte", source, cwd=tmp_path)
    (tmp_path / "a.pak").write_bytes(pak_of({"inner": b"!"}))
    assert b"a.pak/inner\tfirst_byte\thex\t21\n" in run(script, "--tools", "first_byte", "a.pak", cwd=tmp_path)
    run(script, "-o", "inventory", source, cwd=tmp_path)
    run(script, "report", "inventory", "-o", "report.html", cwd=tmp_path)
    assert "Portable Network Graphics" in (tmp_path / "report.html").read_text()
