"""The HDFS and S3 stores, on real servers."""

import io
import os
import random

import pytest

from archiventory.storage import NotFound, Outage, StorageError, retries
from archiventory.storage.hdfs import HdfsStore
from archiventory.storage.s3 import S3Store
from tests.cluster.services.daemons import HOST, free_port
from tests.cluster.services.ha_pair import ha_pair
from tests.cluster.services.hadoop import write_site
from tests.cluster.services.s3 import PUBLIC_BUCKET, SECRET_KEY

# Each tricky name has a neighbour that a careless client would read in its place.
NAMES = ["a b", "a+b", "a%20b", "br[1]", "br1", "#LATEST", "x*", "xy", "{p,q}", "p", "back\\slash", "backslash"]
NAMES += ["café 日本 😀", "tab\tnew\nline", "q?a=1&b;c", "sub [x]/deep/.hidden", "empty"]
BIG = random.Random(0).randbytes(24 << 20)


def content(name):
    return b"" if name == "empty" else name.encode()


def read(store, uri):
    with store.open(uri) as stream:
        return stream.read()


def set_all(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setattr(retries, "PAUSE_SECONDS", (0,))


@pytest.fixture(params=["hdfs", "s3"])
def place(request, monkeypatch):
    """A store, and the URI of a new folder in it."""
    server = request.getfixturevalue(request.param)
    set_all(monkeypatch, server.variables)
    if request.param == "s3":
        return S3Store(), server.new_folder()
    return HdfsStore(), f"hdfs://{server.new_folder()}"


def test_every_name_means_itself(place):
    store, folder = place
    # SeaweedFS itself turns a backslash into a slash.
    names = [name for name in NAMES if "\\" not in name or folder.startswith("hdfs")]
    for name in names:
        store.put(f"{folder}/{name}", io.BytesIO(content(name)))
    found = list(store.walk(folder))
    assert sorted(info.uri for info in found) == sorted(f"{folder}/{name}" for name in names)
    for info in found:
        assert store.stat(info.uri) == info
        assert read(store, info.uri) == content(info.uri[len(folder) + 1 :])
    assert store.stat(f"{folder}/sub [x]/").is_folder

    def matching(pattern):
        return [info.uri[len(folder) + 1 :] for info in store.glob(f"{folder}/{pattern}")]

    assert matching("br[0-9]") == ["br1"]
    assert matching("a?b") == ["a b", "a+b"]
    assert matching("sub*/deep") == ["sub [x]/deep"]
    assert matching("**/.hid*") == ["sub [x]/deep/.hidden"]
    assert matching("sub*/deep/*") == matching("none/*") == matching("p/*") == []


def test_replacing_and_removing(place):
    store, folder = place
    for data in (b"old", b"new"):
        store.put(f"{folder}/a/file", io.BytesIO(data))
    assert [read(store, info.uri) for info in store.walk(folder)] == [b"new"]
    for _ in range(2):
        store.delete(f"{folder}/a/file")
    for action in (store.stat, store.open):
        with pytest.raises(NotFound):
            action(f"{folder}/a/file")
    for name in ("a/b/c", "ab"):
        store.put(f"{folder}/{name}", io.BytesIO(b"x"))
    store.delete_tree(f"{folder}/a")
    assert [info.uri for info in store.walk(folder)] == [f"{folder}/ab"]


def test_seeking_and_a_file_replaced_meanwhile(place):
    store, folder = place
    store.put(f"{folder}/big", io.BytesIO(BIG))
    with store.open(f"{folder}/big") as stream:
        assert stream.seek(0, os.SEEK_END) == len(BIG)
        for offset in (len(BIG) - 10, 5, 9_000_000):
            stream.seek(offset)
            assert stream.read(300_000) == BIG[offset : offset + 300_000]
        store.put(f"{folder}/big", io.BytesIO(BIG[::-1]))
        stream.seek(18_000_000)
        with pytest.raises(StorageError, match="changed"):
            stream.read(1)


def test_hadoop_fs_serves_where_webhdfs_is_off(hdfs, monkeypatch):
    set_all(monkeypatch, hdfs.variables)
    web, folder = HdfsStore(), f"hdfs://{hdfs.new_folder()}"
    for name in NAMES:
        web.put(f"{folder}/{name}", io.BytesIO(content(name)))
    expected = {info.uri: (info.size, info.modified // 60 * 60) for info in web.walk(folder)}

    monkeypatch.setenv("dfs_webhdfs_enabled", "false")
    shell = HdfsStore()
    assert {info.uri: (info.size, info.modified) for info in shell.walk(folder)} == expected
    tricky = f"{folder}/br[1] {{p,q}} *\\ é%20/br[1]"
    shell.put(tricky, io.BytesIO(BIG))
    assert read(web, tricky) == BIG
    with shell.open(tricky) as stream:
        for offset in (20_000_000, 7):
            stream.seek(offset)
            assert stream.read(100) == BIG[offset : offset + 100]
    assert shell.move(tricky, f"{folder}/br[1]")
    assert (read(web, f"{folder}/br[1]"), read(web, f"{folder}/br1")) == (BIG, b"br1")
    for missing in ("x[y]", "a:b"):
        with pytest.raises(NotFound):
            shell.open(f"{folder}/{missing}")


def test_hdfs_moves_only_within_a_cluster(hdfs, monkeypatch):
    set_all(monkeypatch, hdfs.variables)
    store, path = HdfsStore(), hdfs.new_folder()
    store.put(f"hdfs://{path}/a", io.BytesIO(b"rows"))
    assert not store.move(f"hdfs://{path}/a", "/elsewhere")
    assert store.move(f"hdfs://{path}/a", f"{hdfs.uri}{path}/new +%20/b")
    web = f"webhdfs://{hdfs.setting('hdfs', 'dfs.namenode.http-address')}{path}"
    assert [info.uri for info in store.walk(web)] == [f"{web}/new +%20/b"]


def test_a_closed_folder_is_reported_and_is_no_outage(hdfs, monkeypatch):
    path = hdfs.new_folder()
    for name in ("closed/a", "open/b"):
        hdfs.client.write(f"{path}/{name}", b"x")
    hdfs.client.set_permission(f"{path}/closed", 700)
    set_all(monkeypatch, hdfs.variables | {"HADOOP_USER_NAME": "reader"})
    closed, readable = HdfsStore().walk(f"hdfs://{path}")
    assert "Permission denied" in closed.problem
    assert (readable.uri, readable.problem) == (f"hdfs://{path}/open/b", "")
    with pytest.raises(StorageError, match="Permission denied") as refusal:
        HdfsStore().open(f"hdfs://{path}/closed/a")
    assert not isinstance(refusal.value, Outage)


def test_a_lost_block_is_no_outage(hdfs, monkeypatch):
    set_all(monkeypatch, hdfs.variables)
    store, uri, data = HdfsStore(), f"hdfs://{hdfs.new_folder()}/lost", os.urandom(77_777)
    store.put(uri, io.BytesIO(data))
    blocks = (path for path in hdfs.home.glob("data/dfs/data/**/finalized/**/blk_*") if path.stat().st_size == 77_777)
    next(path for path in blocks if path.read_bytes() == data).unlink()
    with pytest.raises(StorageError) as failure:
        read(store, uri)
    assert not isinstance(failure.value, Outage)


def test_a_namenode_that_is_down_is_an_outage(hdfs, monkeypatch, tmp_path, hasty):
    write_site(tmp_path / "core-site.xml", {"fs.defaultFS": f"hdfs://{HOST}:{free_port()}"})
    write_site(tmp_path / "hdfs-site.xml", {"dfs.namenode.http-address": f"0.0.0.0:{free_port()}"})
    set_all(monkeypatch, hdfs.variables | {"HADOOP_CONF_DIR": str(tmp_path)})
    with pytest.raises(Outage):
        HdfsStore().open("hdfs:///a.warc.gz")


def test_an_ha_pair_fails_over_and_then_loses_its_datanode(monkeypatch, hasty):
    with ha_pair() as pair:
        set_all(monkeypatch, pair.hadoop.variables)
        store = HdfsStore()
        pair.activate("second")
        store.put("hdfs:///big", io.BytesIO(BIG))
        with store.open("hdfs://pair/big") as stream:
            assert stream.read(10) == BIG[:10]
            pair.daemons.stop("second")
            pair.activate("first")
            stream.seek(20_000_000)
            assert stream.read(10) == BIG[20_000_000:20_000_010]
        with store.open("hdfs://pair/big") as stream:
            pair.daemons.stop("datanode")
            with pytest.raises(Outage):
                stream.read()


def test_s3_credentials(s3, monkeypatch, tmp_path):
    private, public = f"{s3.new_folder()}/a", f"s3://{PUBLIC_BUCKET}/a"
    for uri in (private, public):
        s3.write(uri, b"data")
    set_all(monkeypatch, s3.variables | {"AWS_SECRET_ACCESS_KEY": "wrong-secret"})
    with pytest.raises(StorageError, match=r"^S3 answered SignatureDoesNotMatch$"):
        read(S3Store(), private)

    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    assert read(S3Store(), public) == b"data"
    with pytest.raises(StorageError, match="no AWS credentials"):
        S3Store().stat(private)

    keys = f"aws_access_key_id = {s3.variables['AWS_ACCESS_KEY_ID']}\naws_secret_access_key = {SECRET_KEY}"
    (tmp_path / "credentials").write_text(f"[default]\n{keys}\n")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    assert read(S3Store(), private) == b"data"
    shipped = S3Store().environment()
    assert (shipped["AWS_ENDPOINT_URL_S3"], shipped["AWS_SECRET_ACCESS_KEY"]) == (s3.endpoint, SECRET_KEY)
