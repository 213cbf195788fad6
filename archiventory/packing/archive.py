"""Gathers the parts, and stores the archive."""

import contextlib
import platform
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement

from archiventory.containers.formats.libarchive import library as libarchive
from archiventory.errors import ArchiventoryError
from archiventory.packing import packages
from archiventory.packing.contents import Contents, tree, write_archive
from archiventory.packing.interpreter import interpreter
from archiventory.packing.java import java_runtime
from archiventory.packing.libraries import linkage, loaded_file
from archiventory.scanning.plan import Plan
from archiventory.storage import store_for
from identifiers import MissingRequirement, downloads, libmagic, registry
from identifiers.java.runtime import find_java
from identifiers.models import model_folder

# It needs gigabytes of libraries and a model, so it is packed only when it is in the stack.
_HEAVY_TOOL = "labels"


class Packed(NamedTuple):
    size: int
    unpacked_size: int
    holds: list[str]
    tools: list[str]
    node_needs: list[str]


def pack(uri: str, plan: Plan, others: Collection[Requirement] = ()) -> Packed:
    """The plan's tools must be ready. Any other installed tool is packed if it can be made ready."""
    if platform.libc_ver()[0] != "glibc":
        raise ArchiventoryError("pack copies this machine's programs, so run it on Linux with glibc, like the nodes")
    distributions = packages.distributions({_HEAVY_TOOL} & plan.tools.keys(), others)
    plan.prepare()
    tools = [name for name in registry.installed() if name in plan.tools or _made_ready(plan, name)]
    java, archive_reader = find_java(), _libarchive()
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as file:
        contents = interpreter() | java_runtime(java.home, Path(scratch)) | _libmagic() | archive_reader | _cache(plan)
        for distribution in distributions:
            contents |= packages.package_files(distribution)
        linked = linkage(contents)
        unpacked_size = write_archive(contents | linked.libraries, file)
        size = file.tell()
        file.seek(0)
        store_for(uri).put(uri, file)
    holds = [f"Python {sys.version.split()[0]}", f"Java {java.version}", f"libmagic {libmagic.version()}"]
    needs = [f"Linux on {platform.machine()}", f"glibc {linked.oldest_glibc} or newer (for {linked.decided_by})"]
    if archive_reader:
        holds.append(f"libarchive {libarchive.version()}")
    else:
        needs.append("libarchive (this machine has none to pack)")
    return Packed(size, unpacked_size, [*holds, f"{len(distributions)} packages"], sorted(tools), [*needs, "/bin/sh"])


def _made_ready(plan: Plan, name: str) -> bool:
    if name != _HEAVY_TOOL:
        with contextlib.suppress(MissingRequirement):
            plan.create_tool(name).prepare()
            return True
    return False


def _libmagic() -> Contents:
    contents: Contents = {"lib/libmagic.so.1": libmagic.library_path()}
    for number, database in enumerate(libmagic.database_paths()):
        contents |= tree(database, f"magic/{number:02}-{database.name}")
    return contents


def _libarchive() -> Contents:
    """Only some containers need it, so a pack can do without."""
    try:
        return {"lib/libarchive.so.13": loaded_file(libarchive.library().archive_read_new)}
    except MissingRequirement:
        return {}


def _cache(plan: Plan) -> Contents:
    cache = downloads.cache_dir()
    folders = [cache / "maven", cache / "pronom"]
    if _HEAVY_TOOL in plan.tools:
        folders.append(Path(model_folder(plan.create_tool(_HEAVY_TOOL).options.model)))
    contents: Contents = {}
    # A model in a folder of the user's own is named by its path, which the nodes must have too.
    for folder in (folder for folder in folders if folder.is_relative_to(cache)):
        contents |= tree(folder, f"cache/{folder.relative_to(cache)}", without=[".lock"])
    return contents
