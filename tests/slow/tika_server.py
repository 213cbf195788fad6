"""A real Tika server on loopback."""

import contextlib
import os
from unittest import mock

from identifiers import downloads
from identifiers.java.runtime import find_java
from tests.cluster.services.daemons import HOST, Daemons, free_port, page
from tests.cluster.services.installs import CACHE

VERSION = "3.3.2"
_SHA256 = "cdbe7fde72583dec8528f9c0ed962cacb7f6624f9900b1f733df638410f77540"


@contextlib.contextmanager
def tika_server():
    """Gives its URL."""
    with mock.patch.dict(os.environ, {downloads.CACHE_VARIABLE: str(CACHE)}):  # `pack` would ship it from ours.
        jar = downloads.fetch_maven(f"org.apache.tika:tika-server-standard:{VERSION}", _SHA256)
    with Daemons("tika") as daemons:
        port = free_port()
        java = [find_java().home / "bin/java", "-XX:-UsePerfData", f"-Djava.io.tmpdir={daemons.folder}"]
        daemons.start("tika", [*java, "-jar", jar, "--noFork", "--host", HOST, "--port", port])
        url = f"http://{HOST}:{port}"
        daemons.wait_until(lambda: page(f"{url}/version"))
        yield url
