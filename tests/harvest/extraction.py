"""What the tests of `extract` share."""

import contextlib
import hashlib
import re
import sqlite3
import subprocess
import zipfile
from collections import Counter

from tests.command import COMMAND, archiventory


def extract(*args, **options):
    """With droid alone, which needs no JVM. Gives the finished process."""
    return archiventory("extract", "--tools", "droid", "--num-cores", 1, *args, **options)


def counts_in(stderr):
    closing = stderr.decode().splitlines()[-1]
    return {name: int(count.replace(",", "")) for name, count in re.findall(r" ([a-z ]+) ([\d,]*\d)", closing)}


def name_of(data, extension):
    return f"{hashlib.sha256(data).hexdigest()}.{extension}"


def stored(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "catalogue.sqlite"}


def in_catalogue(folder, query):
    with contextlib.closing(sqlite3.connect(folder / "catalogue.sqlite")) as database, database:
        return database.execute(query).fetchall()


def write_zip(path, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return path


def extract_at_once(runs, *args):
    """The counts of all the runs, added up."""
    command = [*COMMAND, "extract", "--tools", "droid", "--num-cores", "1", *map(str, args)]
    processes = [subprocess.Popen(command, stderr=subprocess.PIPE) for _ in range(runs)]
    total = Counter()
    for process in processes:
        _, said = process.communicate(timeout=200)
        assert process.returncode == 0, said.decode()
        total.update(counts_in(said))
    return total
