"""One file as a format sees it: its bytes, the limits, and the means to make members and note trouble."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import msgspec

from archiventory.containers.limits import Allowance, TooBig
from archiventory.containers.member import Member, error
from archiventory.containers.streams.frames import Frames, compression_of
from archiventory.settings import Limits
from identifiers import Content, Finding, Payload
from identifiers.binary.content import SpillError
from identifiers.binary.readable import Cut, Damage, Encrypted, Readable, chunks_of

HEAD_BYTES = 1024
_MOST_NOTES = 1000


class ReadOptions(msgspec.Struct, frozen=True):
    limits: Limits
    is_document: Callable[[Readable, str], bool]
    """Whether a ZIP with this name matches a PRONOM container signature and so stays shut. False for WACZ."""
    zip_code_page: str = "cp437"
    record_types: frozenset[str] = frozenset()
    """WARC record types that tools asked for besides response, resource and conversion."""
    passwords: tuple[str, ...] = ()
    """To try in turn. They must appear in no message."""
    keep_shut: frozenset[str] = frozenset()


class Container:
    def __init__(self, source: Readable, name: str, options: ReadOptions, allowance: Allowance) -> None:
        self.source = source
        """Has `size` and `read(offset, length)`."""
        self.name, self.options, self.limits, self.allowance = name, options, options.limits, allowance
        self.head = source.read(0, HEAD_BYTES)
        self.compression = compression_of(self.head)
        self.promised = ""
        """The format that its name stands for, if any."""
        self.neighbour: Callable[[str], Readable | None] = lambda _: None
        """Opens the file of this name that lies beside it, if there is one: another volume of a set."""
        self.start = 0
        """The `offset` fact of the member to begin at, for a format that can seek."""
        self._notes: list[Finding] = []
        self._unlisted: dict[str, int] = {}

    @cached_property
    def unpacked_head(self) -> tuple[bytes, bool]:
        """The first bytes under any compression, and whether that is broken there."""
        return Frames(self.source, self.compression).head(HEAD_BYTES) if self.compression else (self.head, False)

    def missing_volume(self, name: str) -> Damage:
        """To raise or note. A later scan tries this input again."""
        self.allowance.may_pass = True
        return Cut(f"the volume {name} is missing")

    def chunks(self, start: int, size: int) -> Iterator[bytes]:
        """The bytes of an entry that is stored as it is. Raises Cut after those that the file has."""
        yield from chunks_of(self.source, start, start + size)
        if start + size > self.source.size:
            raise Cut("the entry is cut short")

    def entry(
        self, key: str, size: int, chunks: Iterable[bytes], facts: dict[str, str] | None = None, where: int | str = 0
    ) -> Member:
        """The member for an entry that claims `size` bytes, with as many as `chunks` gives before any Damage.

        `facts` are properties of the tool `record`, such as date and offset. `where` is the byte that errors name.
        """
        facts = {} if facts is None else facts
        try:
            self.check_size(size)
            content, damage = self.collect(chunks)
        except TooBig as refusal:
            return Member(key, notes=(error(where, refusal),))
        if not damage:
            return Member(key, Payload(content, key, False, facts))
        facts["truncated"] = "cut" if isinstance(damage, Cut) else "damaged"
        return Member(key, Payload(content, key, False, facts) if content.size else None, (error(where, damage),))

    def collect(self, chunks: Iterable[bytes]) -> tuple[Content, Damage | None]:
        """The bytes that come before any damage, and the damage. Raises TooBig if they do not fit."""
        stopped, size = None, 0
        most, pulse = min(self.limits.member_bytes, self.allowance.bytes), self.allowance.watch.pulse

        def guarded() -> Iterator[bytes]:
            nonlocal stopped, size
            try:
                for chunk in chunks:
                    if (size := size + len(chunk)) > most:
                        break
                    pulse()
                    yield chunk
            except Damage as damage:
                stopped = damage.with_traceback(None)
                self.allowance.is_locked |= isinstance(damage, Encrypted)
            if size > most:
                self.check_size(size)

        try:
            return Content.collect(guarded()), stopped
        except (TooBig, SpillError) as cause:
            self.allowance.count_bytes(min(size, most))  # Work in vain counts too.
            raise self.refusal(cause) from None

    def check_size(self, size: int) -> None:
        if size > self.limits.member_bytes:
            raise TooBig(f"the member is over {self.limits.member_bytes} bytes (limits.member_bytes)")
        if size > self.allowance.bytes:
            raise TooBig(f"the member is over the {self.allowance.bytes} bytes for its input (limits.input_bytes)")

    def refusal(self, cause: TooBig | SpillError) -> TooBig:
        self.allowance.may_pass |= isinstance(cause, SpillError)
        return TooBig(str(cause))

    def header_too_big(self) -> TooBig:
        return TooBig(f"a header is over {self.limits.header_bytes} bytes (limits.header_bytes)")

    def note(self, finding: Finding) -> None:
        """For an error or warning that belongs to no member."""
        if len(self._notes) < _MOST_NOTES:
            self._notes.append(finding)
        else:
            self._unlisted[finding[0]] = self._unlisted.get(finding[0], 0) + 1

    def notes(self) -> tuple[Finding, ...]:
        counts = ((kind, f"{count} more {kind}s are not listed") for kind, count in self._unlisted.items())
        return (*self._notes, *counts)
