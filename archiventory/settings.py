"""The settings of a run: what the TOML file holds, and what the command line changes in it."""

import os
import string
import tomllib
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any

import msgspec

from archiventory.errors import UsageError
from archiventory.textfile import read_text

DEFAULT_TOOLS = ("droid", "tika", "unixfile")
INVENTORY_TOOLS = ("record", "hash")

Positive = Annotated[int, msgspec.Meta(gt=0, le=1 << 60)]


class _Table(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    pass


class Limits(_Table, frozen=True):
    depth: Positive = 8
    """1 opens only the inputs."""
    member_bytes: Positive = 64 << 30
    """A member's expanded size."""
    input_bytes: Positive = 2 << 30
    """All that one input may expand to, plus `expansion` times its own size."""
    expansion: Positive = 10_000
    input_members: Positive = 100_000
    """The members of one input, plus one for each of its bytes."""
    header_bytes: Positive = 1 << 20
    """A WARC, ARC, HTTP or tar header."""
    tool_seconds: Annotated[float, msgspec.Meta(gt=0)] = 60
    """One tool on one member, or a reader that gets no further; as much again is allowed for every 256 MiB."""


class Output(_Table, frozen=True):
    """How rows are written to standard output. A saved inventory always holds the standard form."""

    separator: Annotated[str, msgspec.Meta(min_length=1)] = "\t"
    identifier: str = "{container}/{key}"
    writer: str = ""
    """Import path of a function of the user's own, which takes the rows and a text stream."""

    def __post_init__(self) -> None:
        for _, field, _, _ in string.Formatter().parse(self.identifier):
            if field not in (None, "container", "key"):
                raise ValueError(f"identifier may use {{container}} and {{key}}, not {{{field}}}")
        self.identifier.format(container="", key="")  # refuses a wrong format such as {key:d}
        if "\n" in self.separator or "\r" in self.separator:
            raise ValueError("separator may not hold a line break")


class Sidecar(_Table, frozen=True):
    namespace: str = ""
    constants: dict[str, Any] = {}


class Settings(_Table, frozen=True):
    tools: tuple[str, ...] | None = None
    """The stack, in order. None is the default stack."""
    plugins: dict[str, str] = {}
    """Name and import path of each tool or container format that is not installed."""
    python_path: tuple[str, ...] = ()
    """Folders searched for plugins and a writer, besides the settings file's own."""
    tool: dict[str, dict[str, Any]] = {}
    """Each tool's options."""
    container: dict[str, dict[str, Any]] = {}
    """Each container format's options."""
    keep_shut: tuple[str, ...] = ()
    """Container formats that are recognised and counted, but not opened."""
    collection: str = ""
    zip_code_page: str = "cp437"
    limits: Limits = Limits()
    output: Output = Output()
    sidecar: Sidecar = Sidecar()

    def __post_init__(self) -> None:
        try:
            b"a\x80b".decode(self.zip_code_page, "surrogateescape")
        except (LookupError, UnicodeError):
            raise ValueError(f"there is no code page {self.zip_code_page!r}") from None

    def with_options(self, tool: str, **options: Any) -> "Settings":
        return msgspec.structs.replace(self, tool={**self.tool, tool: {**self.tool.get(tool, {}), **options}})


def load_settings(path: str | os.PathLike[str], base: Settings | None = None) -> Settings:
    """What the file leaves unsaid comes from `base`, or else is the default."""
    path, base = os.fspath(path), base or Settings()
    try:
        given = tomllib.loads(read_text(path, "settings file"))
        own = msgspec.convert(given, Settings)
        settings = msgspec.convert(_overlaid(msgspec.to_builtins(base), given), Settings)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise UsageError(f"settings file {path}: {error}") from error
    home = os.path.dirname(os.path.abspath(path))
    folders = [os.path.normpath(os.path.join(home, folder)) for folder in (*own.python_path, ".")]
    needs_path = settings.plugins or settings.output.writer
    python_path = tuple(dict.fromkeys([*folders, *base.python_path])) if needs_path else ()
    return msgspec.structs.replace(settings, python_path=python_path)


def _overlaid(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _overlaid(under.get(key), value) for key, value in over.items()}
    return over


def flattened(
    table: Mapping[str, Any], is_leaf: Callable[[str], object], prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    """Each value with its dotted name. A table stays whole if its own name `is_leaf`."""
    for name, value in table.items():
        if isinstance(value, dict) and not is_leaf(name):
            yield from flattened(value, is_leaf, f"{prefix}{name}.")
        else:
            yield prefix + name, value
