"""The contract between a container format and whatever reads inputs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from archiventory.containers.container import Container
from archiventory.containers.member import Member
from identifiers import ToolOptions
from identifiers.binary.readable import Readable


class Signature(NamedTuple):
    magic: bytes
    offset: int = 0
    """A negative one counts from the end of the file."""

    def is_in(self, source: Readable) -> bool:
        at = self.offset if self.offset >= 0 else source.size + self.offset
        return at >= 0 and source.read(at, len(self.magic)) == self.magic


class ContainerFormat:
    """Turns a file into members. The first line of a subclass's docstring describes it to users.

    A subclass needs only `signatures` and `members`. Readers must be deterministic, since a file is read again after
    a crash. An exception, a hang or a crash becomes an error row, and costs only the container that caused it.
    """

    signatures: ClassVar[Sequence[Signature]] = ()
    """The quick test. A file is shown to the format only if it has one of these, or one of the suffixes."""
    suffixes: ClassVar[Sequence[str]] = ()
    """In lower case, with the dot. An input that has one and is no container gets a warning."""
    shares_suffixes: ClassVar[bool] = False
    """Other kinds of file have them too, so that there is no such warning."""
    types: ClassVar[Sequence[str]] = ()
    """The MIME types that tools give it."""
    only_holds: ClassVar[bool] = False
    """An input of this format is no member itself."""
    rare_start: ClassVar[bytes] = b""
    """A pattern for the first bytes of a file that lacks the signatures. It is tried on inputs, and not on members."""
    may_be_compressed: ClassVar[bool] = False
    """Whether it is also found inside gzip, bzip2, xz or zstd. Its reader then unpacks `container.compression`."""
    can_seek: ClassVar[bool] = False
    """Whether `members` begins at `container.start`."""
    volume_suffix: ClassVar[str] = ""
    """A pattern for how the names of a set's volumes end, so that they are copied to a cluster together."""
    endings: ClassVar[Sequence[bytes]] = ()
    """For a format that can follow other bytes: what is then found in the file's last KiB.

    A program is shown to `is_appended` even without one.
    """
    priority: ClassVar[int] = 0
    """Formats with a higher one are asked first."""
    library: ClassVar[str] = ""
    """What reads it, for the list that `tools` prints."""
    Options: ClassVar[type[ToolOptions]] = ToolOptions

    name = ""
    """Under which it is registered."""

    def __init__(self, options: ToolOptions) -> None:
        self.options: Any = options

    def prepare(self) -> Mapping[str, str]:
        """Check what the reader needs, before any work; raise MissingRequirement if that fails.

        Returns its versions, one of which must change whenever a file would give other members. If a library
        may be absent, leave its version out, and raise MissingRequirement in `members`.
        """
        return {}

    def starts(self, container: Container) -> bool:
        """Whether the file starts as this format does."""
        return any(signature.is_in(container.source) for signature in self.signatures)

    def has_damaged_start(self, container: Container) -> bool:
        """Asked when no format starts the file: whether it is of this one all the same."""
        return False

    def is_appended(self, container: Container) -> bool:
        """Whether the file is something else that ends in this format, as a self-extracting program is."""
        return False

    def is_document(self, container: Container) -> bool:
        """Whether the file is no container of its own: one work such as a DOCX, or a later volume of a set."""
        return False

    def members(self, container: Container) -> Iterator[Member]:
        """Make each with `container.entry`. Raise Damage where reading cannot go on, and else `container.note` it."""
        raise NotImplementedError
