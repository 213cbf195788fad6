"""Real services. Each is started when a test first asks for it, and serves the rest of the session."""

import contextlib
import os

import pytest

from tests.cluster.services import databases
from tests.cluster.services import hadoop as hadoop_service
from tests.cluster.services import s3 as s3_service
from tests.cluster.services import solr as solr_service
from tests.cluster.services.hive import Hive
from tests.command import archiventory

RUNNING_HADOOP = os.environ.get(hadoop_service.RUNNING_VARIABLE)


@pytest.fixture(scope="session")
def hdfs():
    """A Hadoop of which only HDFS need be running."""
    running = RUNNING_HADOOP and contextlib.nullcontext(hadoop_service.Hadoop(RUNNING_HADOOP))
    with running or hadoop_service.hdfs() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def hadoop(hdfs):
    with contextlib.nullcontext() if RUNNING_HADOOP else hadoop_service.yarn(hdfs):
        yield hdfs


@pytest.fixture(scope="session")
def hive(tmp_path_factory):
    return Hive(tmp_path_factory.mktemp("hive"))


@pytest.fixture(scope="session")
def solr():
    with solr_service.solr() as server:
        yield server


@pytest.fixture(scope="session")
def postgresql():
    with databases.postgresql() as url:
        yield url


@pytest.fixture(scope="session")
def mariadb():
    with databases.mariadb() as url:
        yield url


@pytest.fixture(scope="session")
def s3():
    with s3_service.s3() as server:
        yield server


@pytest.fixture(scope="session")
def packed(tmp_path_factory):
    """The path of the archive that `pack` makes."""
    archive = tmp_path_factory.mktemp("packed") / "archiventory-env.tar.gz"
    archiventory("pack", archive)
    return archive
