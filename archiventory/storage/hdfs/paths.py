"""The parts of an HDFS URI."""

import posixpath

from archiventory.storage.local import UNFINISHED_PREFIX
from archiventory.storage.uris import scheme_of, split


def root_of(uri: str) -> str:
    return f"{scheme_of(uri)}://{split(uri)[0]}"


def path_of(uri: str) -> str:
    return posixpath.normpath("/" + split(uri)[1].lstrip("/"))


def normal(uri: str) -> str:
    return root_of(uri) + path_of(uri)


def unfinished(uri: str) -> str:
    folder, _, name = normal(uri).rpartition("/")
    return f"{folder}/{UNFINISHED_PREFIX}{name}"
