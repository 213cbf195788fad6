"""What the readers of all formats share while they read one container."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache

from archiventory.containers.member import Member, ReadOptions
from identifiers import Content, Finding, Payload
from identifiers.zips.readable import Cut, Damage

_MOST_NOTES = 1000


class TooBig(Damage):
    """A stated limit is passed."""


def error(where: int | str, cause: object) -> Finding:
    return "error", f"{cause}, at byte {where}"


def warning(where: int | str, cause: object) -> Finding:
    return "warning", f"{cause}, at byte {where}"


@lru_cache(256)
def utc_date(seconds: int) -> str:
    """ISO 8601; empty for a time outside the years 1 to 9999."""
    try:
        return f"{(datetime(1970, 1, 1) + timedelta(seconds=seconds)).isoformat()}Z"
    except OverflowError:
        return ""


class Visit:
    """A reader yields members whose identifier is their key in this container, and notes other trouble here."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.limits = options.limits
        self._notes: list[Finding] = []
        self._unlisted: dict[str, int] = {}

    def note(self, finding: Finding) -> None:
        if len(self._notes) < _MOST_NOTES:
            self._notes.append(finding)
        else:
            self._unlisted[finding[0]] = self._unlisted.get(finding[0], 0) + 1

    def notes(self) -> tuple[Finding, ...]:
        return (
            *self._notes,
            *((kind, f"{count} more {kind}s are not listed") for kind, count in self._unlisted.items()),
        )

    def member_too_big(self) -> TooBig:
        return TooBig(f"the member is over {self.limits.member_bytes} bytes (limits.member_bytes)")

    def header_too_big(self) -> TooBig:
        return TooBig(f"a header is over {self.limits.header_bytes} bytes (limits.header_bytes)")

    def collect(self, chunks: Iterable[bytes]) -> tuple[Content, Damage | None]:
        """The bytes that come before any damage, and the damage. Raises TooBig past the limit on a member."""
        stopped = None

        def guarded() -> Iterator[bytes]:
            nonlocal stopped
            room = self.limits.member_bytes
            try:
                for chunk in chunks:
                    if (room := room - len(chunk)) < 0:
                        break
                    yield chunk
            except Damage as damage:
                stopped = damage.with_traceback(None)
            if room < 0:
                raise self.member_too_big()

        return Content.collect(guarded()), stopped

    def entry(self, name: str, size: int, chunks: Iterable[bytes], facts: dict[str, str], where: int | str) -> Member:
        """The member for a named entry that claims `size` bytes, with as many of them as can be had."""
        try:
            if size > self.limits.member_bytes:
                raise self.member_too_big()
            content, damage = self.collect(chunks)
        except TooBig as refusal:
            return Member(name, notes=(error(where, refusal),))
        if not damage:
            return Member(name, Payload(content, name, False, facts))
        facts["truncated"] = "cut" if isinstance(damage, Cut) else "damaged"
        return Member(name, Payload(content, name, False, facts) if content.size else None, (error(where, damage),))
