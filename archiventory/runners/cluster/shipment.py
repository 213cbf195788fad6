"""Gets to the nodes whatever the launcher has and they do not."""

import os
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from archiventory.errors import UsageError
from archiventory.inputs import Source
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


def ship_inputs(sources: Sequence[Source], folder: str) -> list[Source]:
    """The sources, with those on this machine replaced by copies in `folder`."""
    shipped = []
    for number, source in enumerate(sources):
        if not (is_remote(source.uri) or source.problem):
            try:
                stream = store_for(source.uri).open_unchanging(source.uri)
            except StorageError as error:
                source = replace(source, problem=str(error))
            else:
                source = _shipped(source, stream, inside(folder, str(number)))
        shipped.append(source)
    return shipped


def _shipped(source: Source, stream: BinaryIO, target: str) -> Source:
    try:
        with stream:
            store_for(target).put(target, stream)
    except StorageError as error:
        if CHANGED not in str(error):
            raise
        return replace(source, problem=CHANGED)
    return replace(source, uri=target)


def _copy(source: str, target: str) -> str:
    with store_for(source).open(source) as stream:
        store_for(target).put(target, stream)
    return target
