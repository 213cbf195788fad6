"""Gets to the nodes whatever the launcher has and they do not."""

import contextlib
import os
import re
import tarfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from archiventory.errors import UsageError
from archiventory.inputs import Source
from archiventory.inputs.source import copy_name
from archiventory.inventory.folder import inside
from archiventory.scanning.plan import Plan
from archiventory.storage import CHANGED, StorageError, is_remote, public_uri, store_for

_ENVIRONMENT = "env"
_EXTRAS = "extras"


def ship_environment(archive: str, work_folder: str) -> list[str]:
    """mrjob's options for running the mappers in the archive from `pack`."""
    try:
        found = store_for(archive).stat(archive).uri
    except StorageError as error:
        raise UsageError(f"--env {public_uri(archive)}: {error}; `archiventory pack` makes the archive") from error
    if not found.startswith("hdfs://"):
        # Under one URI for all waves, a node fetches and unpacks it once.
        found = _copy(archive, inside(work_folder, "env.tar.gz"))
    return ["--archives", f"{found}#{_ENVIRONMENT}", "--task-python-bin", f"{_ENVIRONMENT}/bin/python"]


def ship_extras(plan: Plan, scratch: str) -> tuple[Plan, list[str]]:
    """The plan with its files where a node will have them, and mrjob's options that put them there."""
    settings, extras = plan.settings, dict[str, Path]()
    for number, folder in enumerate(settings.python_path):
        extras |= {f"python-{number}/{path.name}": path for path in _python_code(Path(folder))}
    settings = replace(settings, python_path=tuple(f"{_EXTRAS}/python-{n}" for n in range(len(settings.python_path))))
    if plan.signatures:
        extras["signatures"] = Path(plan.signatures)
        settings = settings.with_options("droid", signatures=f"{_EXTRAS}/signatures")
    if plan.known_hashes:
        extras["known"] = Path(plan.known_hashes)
        plan = replace(plan, known_hashes=f"{_EXTRAS}/known")
    if not extras:
        return plan, []
    archive = os.path.join(scratch, "extras.tar")
    with tarfile.open(archive, "w", dereference=True) as tar:
        for name, path in extras.items():
            tar.add(path, name)
    return replace(plan, settings=settings), ["--archives", f"{archive}#{_EXTRAS}"]


def _python_code(folder: Path) -> Iterator[Path]:
    """Modules and packages only: the settings file may lie beside a whole collection."""
    yield from folder.glob("*.py")
    yield from (marker.parent for marker in folder.glob("*/__init__.py"))


def ship_inputs(tasks: Sequence[Sequence[Source]], folder: str, plan: Plan) -> list[list[Source]]:
    """The tasks, with the sources on this machine replaced by copies in `folder`. A set's volumes stay side by side."""
    endings = "|".join(filter(None, (plan.create_format(name).volume_suffix for name in plan.containers)))
    volume = re.compile(rf"(.*?)(?:{endings or '(?!)'})", re.IGNORECASE | re.DOTALL)

    def target(path: str) -> str:
        return inside(folder, "/".join(map(copy_name, os.path.split(path))))

    @cache
    def sets_in(place: str) -> dict[str, list[str]]:
        sets = defaultdict(list)
        with contextlib.suppress(OSError):
            for match in filter(None, map(volume.fullmatch, os.listdir(place))):
                sets[match[1]].append(os.path.join(place, match[0]))
        return sets

    problem_in_copying = cache(lambda path: _copy_input(path, target(path)))

    def shipped(source: Source) -> Source:
        if is_remote(source.uri) or source.problem:
            return source
        place, name = os.path.split(source.uri)
        for path in sets_in(place)[match[1]] if (match := volume.fullmatch(name)) else ():
            problem_in_copying(path)
        if problem := problem_in_copying(source.uri):
            return replace(source, problem=problem)
        return replace(source, uri=target(source.uri), is_copy=True)

    return [list(map(shipped, task)) for task in tasks]


def _copy_input(path: str, target: str) -> str:
    """Gives what is wrong with the input, if anything. A fault of the target is raised."""
    try:
        stream = store_for(path).open_unchanging(path)
    except StorageError as error:
        return str(error)
    try:
        with stream:
            store_for(target).put(target, stream)
    except StorageError as error:
        if CHANGED not in str(error):
            raise
        return CHANGED
    return ""


def _copy(source: str, target: str) -> str:
    with store_for(source).open(source) as stream:
        store_for(target).put(target, stream)
    return target
