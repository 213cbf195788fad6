"""HDFS with two NameNodes, `first` and `second`, under the name hdfs://pair. Both start as standbys."""

import contextlib
import shutil
from typing import NamedTuple

from tests.cluster.services.daemons import Daemons
from tests.cluster.services.hadoop import DATANODE, NAMENODE, Hadoop, address, datanode_settings, has_datanode, install

_NODES = ("first", "second")


class Pair(NamedTuple):
    hadoop: Hadoop
    daemons: Daemons

    def activate(self, node):
        admin = "org.apache.hadoop.hdfs.tools.DFSHAAdmin"
        self.daemons.run(self.hadoop.command(admin, "-transitionToActive", "--forceactive", node), env=self.hadoop.env)


@contextlib.contextmanager
def ha_pair():
    with Daemons("pair") as daemons:
        hadoop, home = install(daemons.folder), daemons.folder
        webs = {f"dfs.namenode.http-address.pair.{node}": address() for node in _NODES}
        hadoop.configure("core", {"fs.defaultFS": "hdfs://pair", "hadoop.tmp.dir": home / "data"})
        settings = {
            "dfs.nameservices": "pair",
            "dfs.ha.namenodes.pair": ",".join(_NODES),
            "dfs.namenode.shared.edits.dir": f"file://{home}/edits",
            "dfs.namenode.name.dir": f"file://{home}/${{dfs.ha.namenode.id}}",
            "dfs.client.failover.proxy.provider.pair": (
                "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
            ),
            **{f"dfs.namenode.rpc-address.pair.{node}": address() for node in _NODES},
        }
        hadoop.configure("hdfs", settings | webs | datanode_settings())
        daemons.run(hadoop.command(NAMENODE, "-Ddfs.ha.namenode.id=first", "-format", "-force"), env=hadoop.env)
        shutil.copytree(home / "first", home / "second")
        for node in _NODES:
            hadoop.start(daemons, node, NAMENODE, f"-Ddfs.ha.namenode.id={node}")
        hadoop.start(daemons, "datanode", DATANODE)
        daemons.wait_until(lambda: all(map(has_datanode, webs.values())))
        yield Pair(hadoop, daemons)
