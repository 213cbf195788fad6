"""What must hold of every SQL database."""

import json
from datetime import datetime

import sqlalchemy as sa

from archiventory.rows import Row
from tests.command import archiventory
from tests.containers.builders import http, warc_record
from tests.scan.helpers import make_zip
from tests.views import made

LONG = "deposit.zip/" + "long/" * 20_000


def check_loading(url, folder):
    engine = sa.create_engine(url)

    def load(name, rows, *options):
        archiventory("load", made.save(folder / name, rows), url, "--table", "Town Hall", *options)
        with engine.connect() as connection:
            table = sa.Table("Town Hall", sa.MetaData(), autoload_with=connection)
            return {(row.collection, row.identifier): row for row in connection.execute(table.select())}

    alike = [
        row
        for name in (LONG, "deposit.zip/A", "deposit.zip/a", "deposit.zip/a ")
        for row in made.member(name, "fmt/11")
    ]
    rows = [*made.collection(), *made.photos(), *alike]
    first = load("town", rows)
    assert len(first) == made.MEMBERS + 2 + 4
    assert (first["town", made.AWKWARD].puids, first["town", made.AWKWARD].size) == ("fmt/18 fmt/96", 100)
    assert first["town", made.MARKUP].date == datetime(2021, 1, 2, 3, 4, 5)
    assert first["town", LONG].format_name == "Portable Network Graphics"
    properties = first["town", "deposit.zip/placed.png"].properties
    assert (json.loads(properties) if isinstance(properties, str) else properties)["exif_gps_latitude"] == 43.467448

    with engine.begin() as connection:  # What a load that failed half-way leaves.
        connection.execute(
            sa.text(f"DELETE FROM {engine.dialect.identifier_preparer.quote('Town Hall')} WHERE id > '8'")
        )
    assert load("town", rows) == first

    newer = load("later", [Row(made.MARKUP, "record", "size", "7")], "--collection", "town")
    assert {key for key in newer if newer[key] != first[key]} == {("town", made.MARKUP)}
    assert (newer["town", made.MARKUP].size, newer["town", made.MARKUP].puid) == (7, None)
    assert len(load("village", rows)) == 2 * len(first)
    engine.dispose()


def check_namesakes(url, folder, loaded):
    """`loaded` gives the collection of each member in the database."""
    for donor in ("smith", "jones"):
        (folder / donor).mkdir()
        (folder / donor / "README").write_text(donor)
        archiventory("--tools", "hash", "-o", folder / donor / "inventory", folder / donor / "README")
    for donor in ("smith", "jones", "jones", "smith"):
        said = archiventory("load", folder / donor / "inventory", url).stderr
        assert (b"Another inventory has the name" in said) == (donor == "jones")
    first, second = sorted(loaded())
    assert (first, second[:10]) == ("inventory", "inventory-")


def check_former_members(url, folder, loaded):
    """`loaded` gives the identifier of each member in the database, and whether it is missing."""
    crawl, scan = folder / "in" / "x.warc.open", ("--tools", "hash", "-o", folder / "crawl", folder / "in")
    make_zip(folder / "in" / "a.zip", ["kept", "dropped"])
    crawl.write_bytes(warc_record(http(b"1")))
    archiventory(*scan)
    archiventory("load", folder / "crawl", url)
    before = loaded()
    make_zip(folder / "in" / "a.zip", ["kept"])
    crawl.rename(crawl.with_suffix("")).write_bytes(warc_record(http(b"1")) * 2)
    archiventory(*scan, "--resume")
    assert b"Marked as missing 2 members" in archiventory("load", folder / "crawl", url).stderr
    assert {name for name, missing in loaded().items() if missing} == before.keys() - {"a.zip/kept"}
    assert len(loaded()) == 5
