"""The members of one input, with those of the containers among them."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import BinaryIO, TypeVar

from archiventory.containers.container import Container, ReadOptions
from archiventory.containers.format import ContainerFormat
from archiventory.containers.input_stream import InputStream
from archiventory.containers.limits import Allowance, Exhausted, Watch
from archiventory.containers.member import Member, warning
from archiventory.containers.registry import Formats
from archiventory.rows import clean
from archiventory.storage import CHANGED, StorageError
from identifiers import Content, MissingRequirement, Payload
from identifiers.binary.content import MEMORY_BYTES, SpillError
from identifiers.binary.readable import Damage, Encrypted, Readable, StreamBytes, chunks_of
from identifiers.tool import Whole

END_BYTES = 128 << 10
"""How much of each end of an opened input the tools get. A ZIP's end record can be 64 KiB from its end."""

_ROWS_PER_MEMBER = 16
"""Every row repeats the identifier, so a long name counts as expansion too."""

_Result = TypeVar("_Result")


class Reading:
    """Iterate once. A reader's failure becomes a note; only errors of the store pass. The stream is left open.

    `start` is the `offset` fact of a WARC or ARC record to begin at; repeats are numbered from there.
    An input that is opened may come last itself, as its two ends and with the `digests`. One that only holds members
    does so if it `has_own_rows`, and any other if it is too big for memory.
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
        digests: Collection[str] = (),
        has_own_rows: bool = False,
        open_neighbour: Callable[[str], BinaryIO | None] = lambda _: None,
    ) -> None:
        self._name, self._stream, self._formats, self._options = name, stream, formats, options
        self._watch, self._start, self._has_own_rows = watch or Watch(), start, has_own_rows
        self._open_neighbour, self._neighbours = open_neighbour, dict[str, Readable | None]()
        self._input = InputStream(stream, self._watch, digests)
        self._source = StreamBytes(self._input)
        self._allowance = Allowance(options.limits, self._source.size, self._watch)
        self._file_name = name.rpartition("/")[2]
        self._head = self._source.read(0, END_BYTES)
        self._numbering = Numbering()
        self.format = ""
        """A format's name; `file` for an input that is itself a member; empty until that is known."""

    @property
    def may_pass(self) -> bool:
        """Whether something was lost that another try may read."""
        return self._allowance.may_pass

    @property
    def is_locked(self) -> bool:
        """Whether something was lost for want of a password."""
        return self._allowance.is_locked

    def __iter__(self) -> Iterator[Member]:
        with closing(self._input):
            yield from self._members()

    def _members(self) -> Iterator[Member]:
        container = self._container(self._source, self._file_name)
        container.start, container.neighbour = self._start, self._neighbour
        format = self._guarded(container, partial(self._formats.detect, is_input=True), container)
        only_holds = self._formats.only_holds(format.name if format else container.promised)
        if only_holds and not self._source.size:
            container.note(warning(0, f"the file is empty, though its name promises {container.promised}"))
            self.format, format = container.promised, None
        elif (
            not format
            or format.name in self._options.keep_shut
            or (not only_holds and self._source.size <= MEMORY_BYTES)
        ):
            yield from self._loose_file(container, format)
            return
        own = Member(self._name, identifier=self._name, depth=0 if only_holds else 1, opened=False)
        self._input.is_hashing &= self._has_own_rows or not only_holds
        if format:
            self.format = format.name
            for member in self._within_allowance(format, container, own):
                own.opened = True
                yield member
        own.notes = container.notes()
        own.opened = own.opened or (bool(format) and not own.notes)
        own.payload = self._ends() if self._has_own_rows or own.depth else None
        if own.payload or own.notes:
            yield own

    def _neighbour(self, name: str) -> Readable | None:
        if name not in self._neighbours:
            self._watch.wait(True)
            stream = self._open_neighbour(name) if "/" not in name else None
            self._neighbours[name] = source = StreamBytes(InputStream(stream, self._watch, ())) if stream else None
            self._allowance.allow_for(source.size if source else 0)
            self._watch.wait(False)
        return self._neighbours[name]

    def itself(self) -> Iterator[Member]:
        """Instead of iterating: only the last member, of an input whose members are known already."""
        with closing(self._input):
            yield Member(self._name, self._ends(), identifier=self._name, depth=0, opened=True)

    def _ends(self) -> Payload:
        source = self._source
        self._watch.enter(source.size)
        whole = Whole(source.size, self._input.digests(source.size))
        ends = self._head + source.read(max(END_BYTES, source.size - END_BYTES), END_BYTES)
        return Payload(Content(ends), self._file_name, whole=whole)

    def _loose_file(self, container: Container, format: ContainerFormat | None) -> Iterator[Member]:
        """An input that is a member, and then whatever is in it."""
        self.format = "file"
        self._watch.enter(self._source.size)
        member = self._whole_file(container)
        member.identifier = self._name
        if member.payload:
            container.source = content = member.payload.content
            if not format and self._formats.may_end(content):
                format = self._guarded(container, self._formats.detect_appended, container)
        elif self._has_own_rows:  # It does not fit here, but it can still be hashed as it passes.
            member.payload, member.depth = self._ends(), 0
        if not format and self._guarded(container, self._formats.is_promised_in_vain, container):
            container.note(warning(0, f"the name promises {container.promised}, but the file is no container to open"))
        if format and not format.only_holds and format.name not in self._options.keep_shut:
            self.format = format.name
        for found in self._with_contents(member, format, container, 0):
            if isinstance(container.source, Content) and container.source.has_changed():
                raise StorageError(CHANGED)
            yield found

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
        is_plain, count_member = self._formats.is_plain, self._allowance.count_member
        members = _lazily(format, container)
        while member := self._guarded(container, next, members, None):
            identifier, payload = f"{parent}/{clean(member.key)}", member.payload
            count_member((payload.content.size if payload else 0) + _ROWS_PER_MEMBER * len(identifier))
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
                if not is_plain(payload.content, name):
                    inner = self._container(payload.content, name)
                    yield from self._with_contents(member, self._detect_member(inner), inner, level)
                    continue
            yield member

    def _detect_member(self, container: Container) -> ContainerFormat | None:
        format = self._guarded(container, self._formats.detect, container)
        if not format and isinstance(container.source, Content) and self._formats.may_end(container.source):
            return self._guarded(container, self._formats.detect_appended, container)
        return format

    def _with_contents(
        self, member: Member, format: ContainerFormat | None, container: Container, level: int
    ) -> Iterator[Member]:
        """A member, and whatever is in it."""
        if format and format.name in self._options.keep_shut:
            member.opened, format = False, None
        if format and level >= self._options.limits.depth:
            container.note(("warning", f"this {format.name} is not opened, as depth {level} is the limit (--depth)"))
            member.opened, format = False, None
        if not format:
            member.notes += container.notes()
            yield member
            return
        contents = (
            self._contents(format, container, member, level + 1)
            if level
            else self._within_allowance(format, container, member)
        )
        first = next(contents, None)
        member.opened = bool(first) or not container.notes()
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
            except (Damage, SpillError, MissingRequirement) as failure:
                cause = str(failure)
                self._allowance.may_pass |= not isinstance(failure, Damage)
                self._allowance.is_locked |= isinstance(failure, Encrypted)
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
