"""The members of one input, with those of the containers among them."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress
from typing import BinaryIO, TypeVar

from archiventory.containers.container import Container, ReadOptions
from archiventory.containers.format import ContainerFormat
from archiventory.containers.input_stream import InputStream
from archiventory.containers.limits import Allowance, Exhausted, Watch
from archiventory.containers.member import Member, warning
from archiventory.containers.registry import Formats
from archiventory.rows import clean
from archiventory.storage import CHANGED, StorageError
from identifiers import Content, Payload
from identifiers.binary.content import MEMORY_BYTES, SpillError
from identifiers.binary.readable import Damage, Readable, StreamBytes, chunks_of
from identifiers.tool import Whole

END_BYTES = 128 << 10
"""How much of each end of an opened input the tools get. A ZIP's end record can be 64 KiB from its end."""

_Result = TypeVar("_Result")


class Reading:
    """Iterate once. A reader's failure becomes a note; only errors of the store pass. The stream is left open.

    `start` is the `offset` fact of a WARC or ARC record to begin at; repeats are numbered from there.
    With `own_digests`, an input that is a container comes last itself, as its two ends and with those digests.
    """

    def __init__(
        self,
        name: str,
        stream: BinaryIO,
        formats: Formats,
        options: ReadOptions,
        *,
        watch: Watch | None = None,
        start: int = 0,
        own_digests: Collection[str] | None = None,
    ) -> None:
        self._name, self._stream, self._formats, self._options = name, stream, formats, options
        self._watch, self._start, self._own_digests = watch or Watch(), start, own_digests
        self._input = InputStream(stream, self._watch, own_digests or ())
        self._source = StreamBytes(self._input)
        self._allowance = Allowance(options.limits, self._source.size, self._watch)
        self._file_name = name.rpartition("/")[2]
        self._head = b"" if own_digests is None else self._source.read(0, END_BYTES)
        self._numbering = Numbering()
        self.format = ""
        """A format's name; `file` for an input that is itself a member; empty until that is known."""

    @property
    def may_pass(self) -> bool:
        """Whether something was lost that another try may read."""
        return self._allowance.may_pass

    def __iter__(self) -> Iterator[Member]:
        with closing(self._input):
            yield from self._members()

    def _members(self) -> Iterator[Member]:
        container = self._container(self._source, self._file_name)
        container.start = self._start
        format = self._guarded(container, self._formats.detect, container)
        if container.promised and not self._source.size:
            container.note(warning(0, f"the file is empty, though its name promises {container.promised}"))
            self.format = container.promised
        elif not format:
            self.format = "file"
            yield from self._loose_file(container)
            return
        own = Member(self._name, identifier=self._name, depth=0, opened=False)
        if format:
            self.format = format.name
            for member in self._within_allowance(format, container, own):
                own.opened = True
                yield member
        own.notes = container.notes()
        own.opened = own.opened or (bool(format) and all(kind != "error" for kind, _ in own.notes))
        own.payload = self._ends()
        if own.payload or own.notes:
            yield own

    def itself(self) -> Iterator[Member]:
        """Instead of iterating: only the last member, of an input whose members are known already."""
        with closing(self._input):
            yield Member(self._name, self._ends(), identifier=self._name, depth=0, opened=True)

    def _ends(self) -> Payload | None:
        if self._own_digests is None:
            return None
        source = self._source
        self._watch.enter(source.size)
        whole = Whole(source.size, self._input.digests(source.size))
        ends = self._head + source.read(max(END_BYTES, source.size - END_BYTES), END_BYTES)
        return Payload(Content(ends), self._file_name, whole=whole)

    def _loose_file(self, container: Container) -> Iterator[Member]:
        self._watch.enter(self._source.size)
        member = self._whole_file(container)
        member.identifier, format = self._name, None
        if not member.payload:  # It does not fit here, but it can still be hashed as it passes.
            member.payload, member.depth = self._ends(), 0
        elif self._formats.may_end(member.payload.content):
            container.source = member.payload.content
            format = self._guarded(container, self._formats.detect_appended, container)
        if container.promised and not format:
            container.note(warning(0, f"the name promises {container.promised}, but the file is no container to open"))
        if not format:
            member.notes += container.notes()
            yield member
            return
        member.opened = True
        yield member
        for entry in self._within_allowance(format, container, member):
            if isinstance(container.source, Content) and container.source.has_changed():
                raise StorageError(CHANGED)
            yield entry
        yield from self._trouble(container, member)

    def _whole_file(self, container: Container) -> Member:
        source, name = self._source, self._file_name
        if source.size > MEMORY_BYTES:
            with suppress(OSError):  # a big local file is examined where it lies
                content = Content(os.fdopen(os.dup(self._stream.fileno()), "rb"))
                if content.size == source.size:
                    return Member(name, Payload(content, name))
        self._input.is_hashing = False  # The tools will hash it.
        return container.entry(name, source.size, chunks_of(source, 0, source.size))

    def _within_allowance(self, format: ContainerFormat, container: Container, holder: Member) -> Iterator[Member]:
        try:
            yield from self._contents(format, container, holder, 1)
        except Exhausted as cause:
            container.note(("error", f"{cause}, so the rest of it was not read"))

    def _contents(self, format: ContainerFormat, container: Container, holder: Member, level: int) -> Iterator[Member]:
        """`level` counts the containers that are open, which is what `limits.depth` limits."""
        parent, depth, numbering = holder.identifier, holder.depth + 1, self._numbering
        formats, count_member = self._formats, self._allowance.count_member
        members = _lazily(format, container)
        while member := self._guarded(container, next, members, None):
            identifier, payload = f"{parent}/{clean(member.key)}", member.payload
            count_member(payload.content.size if payload else 0)
            member.parent, member.depth, member.harvested = parent, depth, member.harvested or holder.harvested
            if payload and depth > 1:
                payload.facts = {**payload.facts, "depth": str(depth)}
            if payload and payload.record_type:
                # Not #2, or choosing a tool would change the numbers of other members.
                free = numbering.claim(identifier)
                member.identifier = identifier if free else numbering.unique(f"{identifier}#{payload.record_type}")
                yield member
                continue
            member.identifier = numbering.unique(identifier)
            if payload:
                name = payload.name.partition("?")[0] if payload.is_url else payload.name
                if (may_start := formats.may_start(payload.content, name)) or formats.may_end(payload.content):
                    yield from self._with_contents(member, self._container(payload.content, name), may_start, level)
                    continue
            yield member

    def _with_contents(self, member: Member, container: Container, may_start: bool, level: int) -> Iterator[Member]:
        """A member that may be a container, and whatever is in it."""
        formats, guarded = self._formats, self._guarded
        format = guarded(container, formats.detect, container) if may_start else None
        assert member.payload
        if not format and formats.may_end(member.payload.content):
            format = guarded(container, formats.detect_appended, container)
        if format and level >= self._options.limits.depth:
            container.note(("warning", f"this {format.name} is not opened, as depth {level} is the limit (--depth)"))
            member.opened, format = False, None
        if not format:
            member.notes += container.notes()
            yield member
            return
        contents = self._contents(format, container, member, level + 1)
        first = next(contents, None)
        member.opened = bool(first) or all(kind != "error" for kind, _ in container.notes())
        yield member
        if first:
            yield first
            del first
            yield from contents
        yield from self._trouble(container, member)

    def _trouble(self, container: Container, holder: Member) -> Iterator[Member]:
        if notes := container.notes():
            identifier = self._numbering.unique(f"{holder.identifier}/")
            yield Member("", notes=notes, identifier=identifier, depth=holder.depth + 1)

    def _container(self, source: Readable, name: str) -> Container:
        return Container(source, name, self._options, self._allowance)

    def _guarded(self, container: Container, call: Callable[..., _Result], *arguments: object) -> _Result | None:
        """Every call of a format's code goes through here, so that its failure costs only this container."""
        if cause := self._watch.enter(container.source.size):
            self._allowance.may_pass = True
        else:
            try:
                return call(*arguments)
            except (StorageError, Exhausted):
                raise
            except (Damage, SpillError) as failure:
                cause = str(failure)
                self._allowance.may_pass |= isinstance(failure, SpillError)
            except (Exception, SystemExit) as failure:
                cause = f"{type(failure).__name__}: {failure}".removesuffix(": ")[:1000]
                self._allowance.may_pass |= isinstance(failure, MemoryError | OSError)
        container.note(("error", f"reading stopped, so members may be missing: {cause}"))
        return None


def _lazily(format: ContainerFormat, container: Container) -> Iterator[Member]:
    """So that none of the format's code runs before the first member is asked for."""
    yield from format.members(container)


class Numbering:
    """Makes identifiers unique. It keeps their 64-bit hashes in buckets: a set would take ten times the memory."""

    def __init__(self) -> None:
        self._buckets: defaultdict[int, bytearray] = defaultdict(bytearray)
        self._last_numbers: dict[int, int] = {}

    def claim(self, identifier: str) -> bool:
        """Take the identifier, if it is free."""
        code = hash(identifier)
        bucket, packed = self._buckets[code & 0xFFFF], code.to_bytes(8, signed=True)
        if packed in bucket:
            return False
        bucket += packed
        return True

    def unique(self, identifier: str) -> str:
        if self.claim(identifier):
            return identifier
        number = self._last_numbers.get(hash(identifier), 1) + 1
        while not self.claim(f"{identifier}#{number}"):
            number += 1
        if number > 4:  # counting up to here again costs less than remembering
            self._last_numbers[hash(identifier)] = number
        return f"{identifier}#{number}"
