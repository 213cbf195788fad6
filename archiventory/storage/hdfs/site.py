"""What Hadoop's installation and configuration on this machine say."""

import getpass
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from archiventory.storage.store import StorageError

PROGRAM_VARIABLE = "ARCHIVENTORY_HADOOP"
_HOMES = ("HADOOP_HOME", "HADOOP_PREFIX", "HADOOP_COMMON_HOME")
_REFERENCE = re.compile(r"\$\{([^${}]+)\}")
_WEB_PORT = "9870"


def hadoop_program() -> str | None:
    """A task has Hadoop's home in its environment, but often not on its PATH."""
    in_homes = (f"{os.environ[home]}/bin/hadoop" for home in _HOMES if home in os.environ)
    return next(filter(None, map(shutil.which, (os.environ.get(PROGRAM_VARIABLE, ""), *in_homes, "hadoop"))), None)


class Site:
    def __init__(self) -> None:
        folder = next((folder for folder in _configuration_folders() if (folder / "core-site.xml").is_file()), None)
        files = [folder / "core-site.xml", folder / "hdfs-site.xml"] if folder else []
        self._settings = {name: value for file in files for name, value in _read(file)}

    def get(self, name: str) -> str:
        """Streaming gives a task its job's settings as variables, such as fs_defaultFS. They win over the files."""
        value = os.environ.get(re.sub("[^A-Za-z0-9]", "_", name)) or self._settings.get(name, "")
        for _ in range(5):  # A setting may refer to others, or to itself.
            value = _REFERENCE.sub(lambda match: self._settings.get(match[1], match[0]), value)
        return value

    @property
    def user(self) -> str:
        return self.get("mapreduce.job.user.name") or os.environ.get("HADOOP_USER_NAME") or getpass.getuser()

    @property
    def default_authority(self) -> str:
        default = re.match("hdfs://([^/]+)", self.get("fs.defaultFS") or self.get("fs.default.name"))
        return default[1] if default else ""

    @property
    def obstacle(self) -> str:
        """Why WebHDFS cannot be used, if the configuration shows it."""
        if self.get("hadoop.security.authentication").lower() == "kerberos":
            return "the cluster uses Kerberos"
        if self.get("dfs.webhdfs.enabled").lower() == "false":
            return "WebHDFS is off"
        if self.get("dfs.http.policy").upper() == "HTTPS_ONLY":
            return "WebHDFS needs the cluster's certificates"
        return ""

    def web_addresses(self, authority: str) -> list[str]:
        """`host:port` of each NameNode's web server; none for a cluster that the configuration does not describe."""
        pair = [f".{authority}.{node.strip()}" for node in self.get(f"dfs.ha.namenodes.{authority}").split(",") if node]
        if pair or self.get(f"dfs.namenode.rpc-address.{authority}"):
            suffixes = pair or [f".{authority}"]
            return [self._web_address(suffix, self.get(f"dfs.namenode.rpc-address{suffix}")) for suffix in suffixes]
        spellings = (authority, f"{authority}:8020", authority.removesuffix(":8020"))
        return [self._web_address("", authority)] if self.default_authority in spellings else []

    def _web_address(self, suffix: str, rpc_address: str) -> str:
        address = self.get(f"dfs.namenode.http-address{suffix}") or self.get("dfs.namenode.http-address")
        host, _, port = address.partition(":")
        return f"{rpc_address.partition(':')[0] if host in ('', '0.0.0.0') else host}:{port or _WEB_PORT}"


def _configuration_folders() -> Iterator[Path]:
    if chosen := os.environ.get("HADOOP_CONF_DIR"):
        yield Path(chosen)
    if program := hadoop_program():
        home = Path(program).resolve().parents[1]
        yield from (home / "etc/hadoop", home / "conf")
    yield Path("/etc/hadoop/conf")


def _read(file: Path, depth: int = 0) -> Iterator[tuple[str, str]]:
    try:
        root = ElementTree.parse(file).getroot()
    except FileNotFoundError:
        return
    except (OSError, ElementTree.ParseError) as error:
        raise StorageError(f"cannot read Hadoop's {file}: {error}") from error
    for element in root.iter():
        if element.tag == "property":
            yield element.findtext("name", "").strip(), element.findtext("value", "").strip()
        elif element.tag.endswith("}include") and depth < 5:
            yield from _read(file.parent / element.get("href", "").removeprefix("file://"), depth + 1)
