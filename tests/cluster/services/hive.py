"""Hive's own command line, with a Derby metastore. It is one process, and listens nowhere."""

import os
import subprocess

from tests.cluster.services.hadoop import write_site
from tests.cluster.services.installs import jars

_OPENED = ("java.net", "java.util", "java.lang", "java.nio", "java.util.concurrent.atomic")


class Hive:
    def __init__(self, folder):
        self._folder = folder
        write_site(
            folder / "hive-site.xml",
            {
                "javax.jdo.option.ConnectionURL": f"jdbc:derby:{folder}/metastore;create=true",
                "datanucleus.schema.autoCreateAll": "true",
                "hive.metastore.schema.verification": "false",
                "hive.metastore.warehouse.dir": f"file://{folder}/warehouse",
                "hive.exec.scratchdir": folder / "scratch",
                "hadoop.tmp.dir": folder / "tmp",
                "mapreduce.jobtracker.staging.root.dir": folder / "staging",
                "mapreduce.client.completion.pollinterval": 100,
                "hive.exec.counters.pull.interval": 100,
                "hive.execution.engine": "mr",
                "hive.exec.submit.local.task.via.child": "false",
                "hive.stats.autogather": "false",
            },
        )

    def run(self, sql):
        """The rows that a script prints, as lists of text. Tabs and newlines are printed raw, so select hex(...)."""
        folder = self._folder
        script = folder / "script.sql"
        script.write_text(sql, encoding="utf-8")
        java = ["java", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        java += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED]
        java += [f"-Djava.io.tmpdir={folder}", f"-Dhive.log.dir={folder}", "-cp", f"{folder}:{jars('hive')}/*"]
        done = subprocess.run(
            [*java, "org.apache.hadoop.hive.cli.CliDriver", "-f", script],
            cwd=folder,
            env=os.environ | {"LC_ALL": "C.UTF-8"},
            capture_output=True,
            timeout=280,
        )
        assert done.returncode == 0, done.stderr.decode(errors="replace")[-5000:]
        return [line.split("\t") for line in done.stdout.decode().split("\n")[:-1]]
