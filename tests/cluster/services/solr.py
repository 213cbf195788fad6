"""A single Solr server."""

import contextlib
import shutil
import uuid

import requests

from tests.cluster.services.daemons import HOST, Daemons, free_port, page
from tests.cluster.services.installs import FILES, jars


class Solr:
    def __init__(self, url, home):
        self.url, self.home = url, home

    def new_core(self, conf):
        """The URL of an empty core. `conf` is a folder with its solrconfig.xml and schema."""
        name = f"core{uuid.uuid4().hex[:8]}"
        shutil.copytree(conf, self.home / name / "conf")
        response = requests.get(f"{self.url}/admin/cores", {"action": "CREATE", "name": name}, timeout=120)
        assert response.ok, response.text
        return f"{self.url}/{name}"


@contextlib.contextmanager
def solr():
    with Daemons("solr") as daemons:
        port, home = free_port(), daemons.folder / "home"
        home.mkdir()
        (home / "solr.xml").write_text("<solr/>")
        java = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true"]
        java += [f"-Dsolr.log.dir={daemons.folder}/logs", "-cp", f"{jars('solr')}/*"]
        daemons.start("solr", [*java, FILES / "Serve.java", home, port])
        url = f"http://{HOST}:{port}/solr"
        daemons.wait_until(lambda: page(f"{url}/admin/cores"))
        yield Solr(url, home)
