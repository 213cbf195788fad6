"""From what the user names (files, folders, globs, URIs, path lists) to named sources."""

from archiventory.inputs.find import Inputs, find_sources
from archiventory.inputs.source import Source, container_of

__all__ = ["Inputs", "Source", "container_of", "find_sources"]
