"""The installed Python packages that a scan can need."""

import json
import sys
from collections.abc import Collection, Iterator
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from archiventory.containers.registry import CONTAINERS_GROUP
from archiventory.errors import ArchiventoryError
from archiventory.packing.contents import Contents, tree
from identifiers.registry import TOOLS_GROUP

_OWN = "archiventory"
_SCAN_EXTRAS = ("siegfried", "thumbnail", "s3")
# Views run on the launcher alone. A plug-in that requires one of these still gets it.
_FOR_VIEWS = ("duckdb", "jinja2", "sqlalchemy")
_NEVER_RUN = (".pyc", ".pyi", ".pyx", ".pxd", ".pxi", ".c", ".cpp", ".h", ".hpp", ".a")
# botocore describes hundreds of services.
_AWS_SERVICES = ("s3", "sts", "sso", "sso-oidc", "signin")


def distributions(extras: Collection[str], others: Collection[Requirement]) -> list[metadata.Distribution]:
    """Ours with `extras` and any installed extra of a scan, every plug-in, `others`, and what they all require."""
    own = _installed(_OWN)
    required = set(_requirements(own, extras))
    optional = [wanted for wanted in _requirements(own, _SCAN_EXTRAS) if any(metadata.distributions(name=wanted.name))]
    entries = (entry for group in (TOOLS_GROUP, CONTAINERS_GROUP) for entry in metadata.entry_points(group=group))
    plugins = {entry.dist.name for entry in entries if entry.dist}
    pending = [wanted for wanted in (*required, *optional) if canonicalize_name(wanted.name) not in _FOR_VIEWS]
    pending += [*map(Requirement, plugins), *others]
    found, seen = {_OWN: own}, set[Requirement]()
    while pending:
        wanted = pending.pop()
        name = canonicalize_name(wanted.name)
        if wanted not in seen and name != _OWN:
            seen.add(wanted)
            found[name] = found.get(name) or _installed(name)
            pending += _requirements(found[name], wanted.extras)
    return [found[name] for name in sorted(found)]


def package_files(distribution: metadata.Distribution) -> Contents:
    is_editable = json.loads(distribution.read_text("direct_url.json") or "{}").get("dir_info", {}).get("editable")
    if distribution.read_text("RECORD") and not is_editable:
        recorded = {str(file): Path(str(file.locate())) for file in distribution.files or () if file.parts[0] != ".."}
        contents: Contents = {name: path for name, path in recorded.items() if path.is_file()}
    else:
        contents = _from_source(distribution)
    return {f"packages/{name}": source for name, source in contents.items() if _is_needed(name)}


def _installed(name: str) -> metadata.Distribution:
    try:
        return metadata.distribution(name)
    except metadata.PackageNotFoundError:
        raise ArchiventoryError(f"cannot pack {name}: it is not installed for {sys.executable}") from None


def _requirements(distribution: metadata.Distribution, extras: Collection[str]) -> Iterator[Requirement]:
    for wanted in map(Requirement, distribution.requires or ()):
        if not wanted.marker or any(wanted.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            yield wanted


def _from_source(distribution: metadata.Distribution) -> Contents:
    """For an install that does not list its files, or lists only a link to a working tree."""
    name = canonicalize_name(distribution.name).replace("-", "_")
    modules = set((distribution.read_text("top_level.txt") or name).split())
    modules |= {entry.module.partition(".")[0] for entry in distribution.entry_points}
    contents: Contents = {}
    for spec in filter(None, map(find_spec, sorted(modules))):
        for folder in spec.submodule_search_locations or ():
            contents |= tree(Path(folder), spec.name)
        if spec.submodule_search_locations is None and spec.origin:
            contents[Path(spec.origin).name] = Path(spec.origin)
    if not contents:
        raise ArchiventoryError(f"cannot find the modules of {distribution.name}; install it without --editable")
    info = f"{name}-{distribution.version}.dist-info"
    contents[f"{info}/METADATA"] = (
        distribution.read_text("METADATA") or distribution.read_text("PKG-INFO") or ""
    ).encode()
    contents[f"{info}/entry_points.txt"] = (distribution.read_text("entry_points.txt") or "").encode()
    return contents


def _is_needed(name: str) -> bool:
    parts = name.split("/")
    is_other_service = parts[:2] == ["botocore", "data"] and len(parts) > 3 and parts[2] not in _AWS_SERVICES
    return not (is_other_service or name.endswith(_NEVER_RUN) or "tests" in parts)
