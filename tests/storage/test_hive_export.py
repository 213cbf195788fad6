"""tests/cluster runs the DDL on real Hive."""

import shutil
from pathlib import Path

from tests.command import archiventory

SAMPLE = Path(__file__).parents[2] / "samples/containerfile.zip"


def test_it_refuses_what_hive_would_misread(tmp_path):
    folder = tmp_path / "2024 crawl's"
    archiventory(SAMPLE, "--tools", "hash", "--num-cores", "1", "-o", folder)
    rows = shutil.copy(folder / "part-00000", tmp_path / "rows.tsv")

    ddl = archiventory("export", folder, "--as", "hive").stdout.decode()
    assert "CREATE EXTERNAL TABLE inventory_2024_crawl_s_stored" in ddl
    assert f"LOCATION 'file://{tmp_path}/2024 crawl\\047s';" in ddl

    assert b"is a folder" in archiventory("export", rows, "--as", "hive", status=2).stderr
    assert (
        b"misread the '['" in archiventory("export", folder.rename(tmp_path / "a[1]"), "--as", "hive", status=2).stderr
    )
