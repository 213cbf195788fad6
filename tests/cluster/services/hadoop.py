"""HDFS and YARN on one node."""

import contextlib
import getpass
import os
import shutil
import signal
import subprocess
import uuid
from pathlib import Path
from xml.etree import ElementTree

from hdfs import InsecureClient

from tests.cluster.services.daemons import HOST, Daemons, free_port, page
from tests.cluster.services.installs import FILES, jars

RUNNING_VARIABLE = "ARCHIVENTORY_TEST_HADOOP"
NAMENODE = "org.apache.hadoop.hdfs.server.namenode.NameNode"
DATANODE = "org.apache.hadoop.hdfs.server.datanode.DataNode"
_LIGHT_JVM = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1"


class _LiteralClient(InsecureClient):
    def resolve(self, hdfs_path):
        """Without the library's expansion of #LATEST."""
        return hdfs_path


class Hadoop:
    """A Hadoop installation in a folder, as its clients see it."""

    def __init__(self, home):
        self.home = Path(home)
        java_home = os.environ.get("JAVA_HOME") or Path(shutil.which("java")).resolve().parents[1]
        self.variables = {
            "HADOOP_HOME": str(home),
            "HADOOP_CONF_DIR": f"{home}/conf",
            "JAVA_HOME": str(java_home),
            "PATH": f"{home}/bin:{os.environ['PATH']}",
            "LANG": "C.UTF-8",
        }

    @property
    def env(self):
        """The whole environment for a subprocess."""
        return os.environ | self.variables

    def setting(self, site, name):
        return ElementTree.parse(self.home / f"conf/{site}-site.xml").findtext(f"property[name='{name}']/value")

    @property
    def uri(self):
        return self.setting("core", "fs.defaultFS")

    @property
    def resource_manager(self):
        """The root of YARN's REST API."""
        return f"http://{self.setting('yarn', 'yarn.resourcemanager.webapp.address')}"

    @property
    def client(self):
        """A WebHDFS client, which takes bare paths."""
        return _LiteralClient(f"http://{self.setting('hdfs', 'dfs.namenode.http-address')}", user=getpass.getuser())

    def new_folder(self):
        """The bare path of an empty folder in HDFS."""
        path = f"/tests/{uuid.uuid4().hex[:12]}"
        self.client.makedirs(path)
        return path

    def upload(self, local_folder):
        """The bare path of a copy in HDFS."""
        return self.client.upload(f"{self.new_folder()}/in", str(local_folder), n_threads=4)

    def command(self, *args):
        return [self.home / "bin/hadoop", *args]

    def configure(self, site, settings):
        write_site(self.home / f"conf/{site}-site.xml", settings)

    def start(self, daemons, name, *args, **options):
        daemons.start(name, self.command(*args), env=self.env | {"LD_PRELOAD": f"{self.home}/loopback.so"}, **options)


def write_site(path, settings):
    root = ElementTree.Element("configuration")
    for name, value in settings.items():
        entry = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(entry, "name").text = name
        ElementTree.SubElement(entry, "value").text = str(value)
    ElementTree.ElementTree(root).write(path)


def install(home):
    # The daemons refuse to start without the webapps folders, though they may be empty.
    for folder in ("bin", "tmp", "conf/webapps/hdfs", "conf/webapps/datanode", "conf/webapps/static"):
        (home / folder).mkdir(parents=True)
    (home / "lib").symlink_to(jars("hadoop"))
    shutil.copy(FILES / "hadoop", home / "bin")
    shutil.copy(FILES / "log4j.properties", home / "conf")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", home / "loopback.so", FILES / "loopback.c"], check=True)
    return Hadoop(home)


def address():
    return f"{HOST}:{free_port()}"


def datanode_settings():
    return {
        "dfs.replication": 1,
        "dfs.client.retry.window.base": 100,  # Milliseconds before a missing block is sought again.
        "dfs.datanode.hostname": HOST,
        "dfs.datanode.address": f"{HOST}:0",
        "dfs.datanode.ipc.address": f"{HOST}:0",
        "dfs.datanode.http.address": address(),
    }


def has_datanode(web_address):
    return '"NumLiveDataNodes" : 1' in page(
        f"http://{web_address}/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState"
    )


@contextlib.contextmanager
def hdfs():
    with Daemons("hadoop") as daemons:
        hadoop, web = install(daemons.folder), address()
        hadoop.configure("core", {"fs.defaultFS": f"hdfs://{address()}", "hadoop.tmp.dir": hadoop.home / "data"})
        hadoop.configure("hdfs", {"dfs.namenode.http-address": web, **datanode_settings()})
        daemons.run(hadoop.command(NAMENODE, "-format", "-force"), env=hadoop.env)
        hadoop.start(daemons, "namenode", NAMENODE)
        hadoop.start(daemons, "datanode", DATANODE)
        daemons.wait_until(lambda: has_datanode(web))
        yield hadoop


@contextlib.contextmanager
def yarn(hadoop):
    hadoop.configure("yarn", _yarn_settings(hadoop.home))
    hadoop.configure("mapred", _mapreduce_settings(hadoop.home))
    server = "org.apache.hadoop.yarn.server"
    with Daemons("yarn") as daemons:
        hadoop.start(daemons, "resourcemanager", f"{server}.resourcemanager.ResourceManager")
        # Given time, the NodeManager ends its containers.
        hadoop.start(daemons, "nodemanager", f"{server}.nodemanager.NodeManager", ending=signal.SIGTERM)
        daemons.wait_until(lambda: '"activeNodes":1' in page(f"{hadoop.resource_manager}/ws/v1/cluster/metrics"))
        yield hadoop


def _yarn_settings(home):
    manager, node = "yarn.resourcemanager", "yarn.nodemanager"
    listeners = [f"{manager}{part}" for part in ("", ".scheduler", ".resource-tracker", ".admin", ".webapp")]
    listeners += [f"{node}{part}" for part in ("", ".localizer", ".webapp")]
    return {f"{listener}.address": address() for listener in listeners} | {
        f"{manager}.hostname": HOST,
        f"{manager}.nodemanagers.heartbeat-interval-ms": 200,
        f"{manager}.connect.retry-interval.ms": 500,
        f"{manager}.connect.max-wait.ms": 60000,
        "yarn.scheduler.capacity.root.queues": "default",
        "yarn.scheduler.capacity.root.default.capacity": 100,
        "yarn.scheduler.capacity.maximum-am-resource-percent": 1,
        f"{node}.hostname": HOST,
        f"{node}.log-dirs": home / "logs/containers",
        f"{node}.aux-services": "mapreduce_shuffle",
        f"{node}.resource.memory-mb": 8192,
        # Otherwise the NodeManager leaves memory limits to cgroups, and so enforces none.
        f"{node}.resource.memory.enforced": "false",
        f"{node}.vmem-check-enabled": "false",
        f"{node}.disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
        f"{node}.env-whitelist": "JAVA_HOME,HADOOP_CONF_DIR,HADOOP_HOME,PATH,LANG,LD_PRELOAD",
    }


def _mapreduce_settings(home):
    return {
        "mapreduce.framework.name": "yarn",
        "mapreduce.application.classpath": home / "lib/*",
        "mapreduce.shuffle.port": free_port(),
        "mapreduce.jobhistory.address": "",
        "mapreduce.client.completion.pollinterval": 200,
        "mapreduce.client.progressmonitor.pollinterval": 200,
        "mapreduce.map.java.opts": _LIGHT_JVM,
        "yarn.app.mapreduce.am.command-opts": f"-Xmx512m {_LIGHT_JVM} -Djava.net.preferIPv4Stack=true",
        "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": 200,
    }
