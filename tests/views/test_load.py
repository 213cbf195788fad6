import contextlib
import socket
import sqlite3

import pytest

from tests.views.loading import check_former_members, check_loading, check_namesakes


def test_sqlite(tmp_path):
    check_loading(f"sqlite:///{tmp_path}/loaded.db", tmp_path)


def test_two_inventories_of_one_name_keep_their_members(tmp_path):
    def loaded():
        with contextlib.closing(sqlite3.connect(tmp_path / "all.db")) as database:
            return [name for (name,) in database.execute("SELECT collection FROM members")]

    check_namesakes(f"sqlite:///{tmp_path}/all.db", tmp_path, loaded)


def test_members_that_the_inventory_no_longer_has_are_marked(tmp_path):
    def loaded():
        with contextlib.closing(sqlite3.connect(tmp_path / "all.db")) as database:
            return dict(database.execute("SELECT identifier, missing FROM members"))

    check_former_members(f"sqlite:///{tmp_path}/all.db", tmp_path, loaded)


def test_a_table_of_the_users_own_or_of_a_newer_version_is_left_alone(saved, run, tmp_path):
    url = f"sqlite:///{tmp_path}/loaded.db"
    with contextlib.closing(sqlite3.connect(tmp_path / "loaded.db", isolation_level=None)) as database:
        database.execute("CREATE TABLE members (name)")
        assert "--table" in run("load", saved, url, status=1)
        run("load", saved, url, "--table", "files")
        database.execute("UPDATE archiventory_tables SET format_version = 3")
        assert "upgrade" in run("load", saved, url, "--table", "files", status=1)


@pytest.mark.parametrize(
    ("url", "status", "message"),
    [
        ("http://ann:hunter2@{closed}/solr/core", 1, "cannot reach Solr"),
        ("postgresql://ann:hunter@2hunter@{closed}/db", 2, "%40"),
        ("oracle://ann:hunter2@{closed}/db", 2, "not supported"),
        ("ann:hunter2@{closed}", 2, "no database URL"),
        ("sqlite://", 2, "name the SQLite file"),
        ("sqlite:///{folder}/no/such.db", 1, "unable to open"),
    ],
)
def test_a_bad_target_gets_a_clear_error_without_the_password(saved, run, tmp_path, url, status, message):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*closed.getsockname())
        error = run("load", saved, url.format(closed=address, folder=tmp_path), status=status)
    assert message in error
    assert "hunter" not in error
