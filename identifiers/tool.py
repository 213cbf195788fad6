"""The contract between a tool and whatever runs it."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, ClassVar, Literal

import msgspec

from identifiers.binary.content import Content

Finding = tuple[str, str]
"""A property and one of its values. `error` (something was lost) and `warning` (odd, nothing lost) report trouble."""


class MissingRequirement(Exception):
    """A tool cannot run on this machine. The message says what is missing and how to get it."""


class Property(msgspec.Struct, frozen=True):
    """What a tool says of one of its properties. Exports, Hive and the loaders make their columns from this."""

    meaning: str
    type: Literal["text", "integer", "number", "boolean", "date"] = "text"
    """A boolean is `true` or `false`, and a date is ISO 8601."""
    repeats: bool = False
    """Whether one member can have several values, so that its column is a list."""


ANY_OTHER = "*"
"""In a schema, this stands for every property whose name is not known beforehand."""


class Whole(msgspec.Struct, gc=False):
    """What is known of a file of which a payload holds only the two ends."""

    size: int
    digests: Mapping[str, str]


class Payload(msgspec.Struct, gc=False):
    """What a tool examines."""

    content: Content
    name: str = ""
    """An entry's path in its container, a file's name, or a full URL."""
    is_url: bool = False
    facts: Mapping[str, str] = {}
    """What the container says: the properties of the tool `record` but size, and a content_type with parameters."""
    record_type: str = ""
    """Set only for a WARC record that is a member because a tool asked for its type. Only such tools see it."""
    whole: Whole | None = None
    """Set for an input that was opened as a container. Only tools with `takes_ends` see it."""


class ToolOptions(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """A tool's table in the settings file. Subclass it, with typed fields and their defaults."""


class Tool:
    """Turns a payload into properties. The first line of a subclass's docstring describes it to users."""

    properties: ClassVar[Mapping[str, Property | str]] = {}
    """By name. A bare meaning leaves the column to the data: text, or a list if some member has two values."""
    takes_ends: ClassVar[bool] = False
    """Whether it can speak of a whole file from its two ends, joined. It then examines containers that are inputs."""
    record_types: ClassVar[frozenset[str]] = frozenset()
    """WARC record types that this tool wants besides those that are always members."""
    memory_bytes: ClassVar[int] = 0
    """What it adds to a worker's GiB, if that is much. Fewer workers are then started where memory is short."""
    Options: ClassVar[type[ToolOptions]] = ToolOptions

    def __init__(self, options: ToolOptions) -> None:
        self.options: Any = options

    def schema(self) -> Mapping[str, Property]:
        """The declared properties that it can give with these options."""
        return {name: declared for name, declared in self.properties.items() if isinstance(declared, Property)}

    def digests(self) -> Collection[str]:
        """The algorithms whose values it wants in `Payload.whole`."""
        return ()

    def prepare(self) -> Mapping[str, str]:
        """Check and fetch what the tool needs, before any work; raise MissingRequirement if that fails.

        Returns engine and signature versions. They must be the same on every machine that gives the same answers.
        """
        return {}

    def load(self) -> None:
        """Do the costly set-up. Called once in each worker process, where `prepare` has not been called."""

    def examine(self, payload: Payload) -> Iterable[Finding]:
        """Give the payload's properties; none if the tool does not apply. An exception becomes an error row."""
        raise NotImplementedError
