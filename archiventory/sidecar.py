"""Writes FILE.json beside a file, in the form that Declad and MetaCat take."""

import errno
import os
import re
import secrets
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from archiventory.errors import ArchiventoryError, UsageError
from archiventory.inputs import Source
from archiventory.rows import Row, clean, parse
from archiventory.scanning.plan import Plan
from archiventory.scanning.pool import Pool
from archiventory.scanning.stack import Stack
from archiventory.settings import flattened
from identifiers import Content, MissingRequirement
from identifiers.binary.content import file_version
from identifiers.tools.hash import digest

SUFFIX = ".json"
_KEY = re.compile(r"[A-Za-z]\w*(\.[A-Za-z]\w*)+", re.ASCII)
_NO_HARD_LINKS = (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS)


class Outcome(NamedTuple):
    path: str
    message: str
    is_trouble: bool = False


class _File(NamedTuple):
    path: str
    status: os.stat_result
    """From before it was first read."""


def site_constants(table: Mapping[str, Any], assignments: Iterable[str]) -> dict[str, Any]:
    """The settings' constants, and over them each KEY=VALUE, whose value is JSON or else plain text."""
    constants = dict(_flattened(table))
    for assignment in assignments:
        key, equals, text = map(str.strip, assignment.partition("="))
        if not equals:
            raise UsageError(f"--set {assignment}: write KEY=VALUE, as in core.runs=[1]")
        try:
            constants[key] = msgspec.json.decode(clean(text))
        except msgspec.DecodeError as error:
            if text.startswith(("[", "{", '"')):
                raise UsageError(f"--set {assignment}: {error}; put text in double quotes") from error
            constants[key] = clean(text)
    for key in constants:
        if not _KEY.fullmatch(key):
            raise UsageError(f"MetaCat would refuse the key {key!r}: it needs words joined by dots, as in core.runs")
    return constants


def _flattened(table: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """TOML reads `core.runs = [1]` as a table within a table."""
    return flattened(table, _KEY.fullmatch)


def write_sidecars(paths: Sequence[str], plan: Plan, namespace: str, constants: Mapping[str, Any]) -> Iterator[Outcome]:
    """One outcome for each path. Declad offers a file only once, so no failure of a tool keeps it from a sidecar."""
    files = []
    for path in dict.fromkeys(paths):
        found = _look_at(path)
        if isinstance(found, Outcome):
            yield found
        else:
            files.append(found)
    for file, rows in _examine(files, plan) if files else ():
        try:
            yield _write(file, rows, namespace, constants)
        except OSError as error:
            yield Outcome(file.path, f"failed: {error.strerror}", is_trouble=True)


def _look_at(path: str) -> _File | Outcome:
    try:
        status = os.stat(path)
    except OSError as error:
        return Outcome(path, f"failed: {error.strerror}", is_trouble=True)
    if not stat.S_ISREG(status.st_mode):
        return Outcome(path, "failed: not a regular file", is_trouble=True)
    if os.path.lexists(path + SUFFIX):
        return Outcome(path, "skipped: it has a sidecar")
    if path.endswith(SUFFIX) and os.path.isfile(path.removesuffix(SUFFIX)):
        return Outcome(path, "skipped: it is a sidecar")
    return _File(path, status)


def _examine(files: Sequence[_File], plan: Plan) -> Iterator[tuple[_File, list[Row]]]:
    """Each file with its rows, as soon as they are whole."""
    tools, failures = dict(plan.tools), []
    for name in plan.tools:
        try:
            plan.create_tool(name).prepare()
        except MissingRequirement as error:
            del tools[name]
            failures.append(Row("", name, "error", str(error)))

    sources = [Source(clean(os.path.basename(file.path)), os.path.realpath(file.path)) for file in files]
    waiting = {id(source): (file, [*failures]) for source, file in zip(sources, files, strict=True)}
    try:
        with Pool(Stack(msgspec.structs.replace(plan, tools=tools))) as pool:
            for chunk in pool.scan(sources):
                waiting[id(chunk.source)][1].extend(parse(chunk.output))
                if chunk.end:
                    yield waiting.pop(id(chunk.source))
    except (ArchiventoryError, MissingRequirement) as error:
        for file, rows in waiting.values():
            yield file, [*rows, *(Row("", name, "error", str(error)) for name in tools)]


def _write(file: _File, rows: Sequence[Row], namespace: str, constants: Mapping[str, Any]) -> Outcome:
    with open(file.path, "rb") as stream:
        adler32 = digest(Content(stream).chunks(), "adler32")
    if file_version(os.stat(file.path)) != file_version(file.status):
        return Outcome(file.path, "skipped: it changed while it was read", is_trouble=True)
    sidecar = {
        "name": clean(os.path.basename(file.path)),
        **({"namespace": namespace} if namespace else {}),
        "size": file.status.st_size,
        "checksums": {"adler32": adler32},
        "metadata": {**_metadata(rows), **constants},
    }
    try:
        _publish(file.path + SUFFIX, msgspec.json.format(msgspec.json.encode(sidecar)) + b"\n")
    except FileExistsError:
        return Outcome(file.path, "skipped: it has a sidecar")
    errors = [f"{row.tool} failed: {row.value}" for row in rows if row.property == "error"]
    return Outcome(file.path, "; ".join([f"written, adler32 {adler32}", *errors]), is_trouble=bool(errors))


def _metadata(rows: Iterable[Row]) -> dict[str, str | list[str]]:
    values = defaultdict(list)
    for row in rows:
        values[".".join(map(_word, (row.tool, *row.property.split(".", 1))))].append(row.value)
    return {key: found if len(found) > 1 else found[0] for key, found in values.items()}


def _word(name: str) -> str:
    """MetaCat's queries can name only a letter followed by letters, digits and underscores."""
    word = re.sub("[^a-z0-9]+", "_", name.lower()).strip("_")
    return word if word[:1].isalpha() else f"x{word}"


def _publish(path: str, data: bytes) -> None:
    """Make a whole file appear at once, unless the name is taken. Declad reads a sidecar as soon as it has a byte."""
    draft = os.path.join(os.path.dirname(path), f".archiventory-{secrets.token_hex(8)}")
    with open(draft, "xb") as file:
        try:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
            _rename_unless_taken(draft, path)
        finally:
            if os.path.exists(draft):
                os.unlink(draft)


def _rename_unless_taken(draft: str, path: str) -> None:
    try:
        os.link(draft, path)
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        if os.path.lexists(path):
            raise FileExistsError(path) from error
        os.rename(draft, path)
