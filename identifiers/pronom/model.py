"""What the signature files say, with DROID's readings of them already applied."""

import msgspec

from identifiers.tool import MissingRequirement

BINARY_ROOT = "FFSignatureFile"
CONTAINER_ROOT = "ContainerSignatureMapping"

Run = tuple[bytes, ...]
"""Consecutive bytes: for each, the values that it may have."""


class SignatureError(MissingRequirement):
    """Signature files that cannot be used."""


class Step(msgspec.Struct, frozen=True, array_like=True):
    """A gap of arbitrary bytes, then one of several runs."""

    min_gap: int
    max_gap: int
    options: tuple[Run, ...]


class Part(msgspec.Struct, frozen=True, array_like=True):
    """A subsequence. It starts so many bytes after the part before it, or after the edge of the file."""

    min_offset: int
    max_offset: int | None
    steps: tuple[Step, ...]
    """The first has no gap."""
    core: int
    """The step that must end within a scan limit."""
    last: bool
    """No part of its sequence follows it."""

    @property
    def longest(self) -> int:
        return sum(step.max_gap + max(map(len, step.options)) for step in self.steps)

    @property
    def shortest(self) -> int:
        return sum(step.min_gap + min(map(len, step.options)) for step in self.steps)


class Sequence(msgspec.Struct, frozen=True, array_like=True):
    backwards: bool
    """Tied to the end of the file. The parts are then mirrored, and match the file read from its last byte."""
    parts: tuple[Part, ...]


Signature = tuple[Sequence, ...]
"""Matches if all its sequences do."""


class Format(msgspec.Struct, array_like=True, gc=False):
    name: str
    version: str
    mime: str
    extensions: tuple[str, ...]
    outranks: tuple[str, ...]
    """The PUIDs that a hit on this format removes."""
    has_signature: bool
    """In the binary signature file."""


class ContainerSignature(msgspec.Struct, array_like=True):
    kind: str
    """ZIP, OLE2 or GZIP."""
    puids: tuple[str, ...]
    files: dict[str, tuple[Signature, ...]]
    """Each path that must exist, and the signatures, if any, of which its content must match one."""


class BinaryFile(msgspec.Struct):
    formats: dict[str, Format]
    signatures: list[tuple[str, Signature]]
    """Each with its PUID."""


class ContainerFile(msgspec.Struct):
    signatures: list[ContainerSignature]
    triggers: dict[str, str]
    """The PUIDs whose binary match has a file opened, and as what kind of container."""
    puids: frozenset[str]
    """These lose their binary signatures."""
