"""Finding the NameNode. tests/cluster has the real ones."""

import os

import pytest

from archiventory.storage import StorageError
from archiventory.storage.hdfs import HdfsStore
from archiventory.storage.hdfs.site import Site

PAIR = {
    "fs.defaultFS": "hdfs://prod",
    "dfs.ha.namenodes.prod": "a, b",
    "dfs.namenode.rpc-address.prod.a": "one:8020",
    "dfs.namenode.rpc-address.prod.b": "two:8020",
    "dfs.namenode.http-address.prod.a": "one:50070",
    "dfs.namenode.http-address": "0.0.0.0:9871",
}


@pytest.fixture
def configure(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "environ", {"HADOOP_CONF_DIR": str(tmp_path), "PATH": str(tmp_path)})

    def write(settings, file="core-site.xml", more=""):
        entries = (
            f"<property><name>{name}</name><value>\n{value}\n</value></property>" for name, value in settings.items()
        )
        (tmp_path / file).write_text(f"<configuration>{''.join(entries)}{more}</configuration>")

    return write


@pytest.mark.parametrize(
    ("settings", "authority", "addresses"),
    [
        ({"fs.defaultFS": "hdfs://nn:9000"}, "nn:9000", ["nn:9870"]),
        ({"fs.default.name": "hdfs://nn/", "dfs.namenode.http-address": "0.0.0.0:50070"}, "nn:8020", ["nn:50070"]),
        ({"fs.defaultFS": "hdfs://${host}:8020", "host": "nn", "dfs.namenode.http-address": "web:1"}, "nn", ["web:1"]),
        ({"fs.defaultFS": "hdfs://nn:9000"}, "nn:9001", []),
        ({"fs.defaultFS": "viewfs://all", "dfs.namenode.rpc-address.ns2": "other:8020"}, "ns2", ["other:9870"]),
        (PAIR, "prod", ["one:50070", "two:9871"]),
    ],
)
def test_addresses_from_the_files(configure, settings, authority, addresses):
    configure(settings)
    assert Site().web_addresses(authority) == addresses


def test_a_task_has_its_settings_in_the_environment(configure):
    configure({"fs.defaultFS": "hdfs://stale"})
    os.environ |= {name.replace(".", "_").replace("-", "_"): value for name, value in PAIR.items()}
    os.environ |= {"mapreduce_job_user_name": "archivist", "USER": "yarn"}
    site = Site()
    assert (site.user, site.web_addresses(site.default_authority)) == ("archivist", ["one:50070", "two:9871"])


def test_an_included_file_counts(configure):
    configure(PAIR, "pair.xml")
    configure({}, more='<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="pair.xml"/>')
    assert Site().default_authority == "prod"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "no NameNode is known"),
        (PAIR | {"hadoop.security.authentication": "KERBEROS"}, "uses Kerberos, and there is no `hadoop` command"),
        ({"<": ""}, "cannot read Hadoop's .*core-site.xml"),
    ],
)
def test_what_is_lacking_is_named(configure, settings, message):
    configure(settings)
    with pytest.raises(StorageError, match=message):
        HdfsStore().stat("hdfs:///data")
