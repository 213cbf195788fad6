"""The members of a RAR file."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import lru_cache, reduce
from itertools import chain
from zlib import crc32

from archiventory.containers.container import Container
from archiventory.containers.formats.rar import unrar
from archiventory.containers.formats.rar.blocks import ends_of_files, find_end, layout_of
from archiventory.containers.formats.rar.unrar import Archive, Entry
from archiventory.containers.formats.rar.volumes import Volumes
from archiventory.containers.limits import TooBig
from archiventory.containers.member import Member, utc_date
from archiventory.containers.registry import PROGRAMS
from identifiers import Content, Finding, Payload
from identifiers.binary.content import CHUNK_BYTES, SpillError
from identifiers.binary.readable import Cut, Damage, Encrypted, Readable, chunks_of
from identifiers.binary.scratch import path_to

_SECONDS_FROM_1601_TO_1970 = 11_644_473_600
_GATHERED_BYTES = 8 << 20
_LONGER_THAN_A_HEADER = 3 << 20
_FIRST_VERSION_WITH_END_MARKER = 29
_CAUSES = {
    unrar.BAD_DATA: "the entry fails its checksum",
    unrar.UNKNOWN_FORMAT: "the entry is packed by an unknown method",
    unrar.LARGE_DICTIONARY: "the entry needs a dictionary of over 4 GiB",
    unrar.NO_MEMORY: "there is not enough memory for the entry's dictionary",
}


def read_rar(container: Container, start: int) -> Iterator[Member]:
    unrar.library()
    layout = layout_of(container.source, start)
    if not layout.version:
        raise Damage("the RAR's signature is damaged")
    volumes = Volumes(container, layout)
    place = volumes.own
    if place:
        container.note(("error", str(container.missing_volume(volumes.name(0)))))
        if volumes.open(place - 1):
            return  # Reading that one leads here.
    elif layout.is_later_volume:
        container.note(("error", "this is a later volume of a set, and its name does not lead to the first"))
    while True:
        run = _Run(container, volumes, place, start if place == volumes.own else 0)
        yield from run.members()
        place = run.place + 2
        if not (run.missing and volumes.open(place)):
            return


class _Run:
    """Volumes that follow one another without a gap.

    UnRAR cannot go back, and takes one password. So there is a pass for each password that is needed, and then more
    for the files that others are stored as references to. Most archives need one pass in all.
    """

    def __init__(self, container: Container, volumes: Volumes, first: int, start: int) -> None:
        self._container, self._volumes, self._first = container, volumes, first
        source = volumes.open(first)
        assert source
        self._layout = layout_of(source, start)
        self._first_content = self._content = self._on_this_machine(source, start)
        self._paths = ExitStack()
        self._passwords: list[str | None] = [*filter(None, dict.fromkeys(container.options.passwords))] or [None]
        self._references: defaultdict[str, list[Entry]] = defaultdict(list)
        self._newest_version = 0
        self._ending: tuple[int, Content] | None = None
        """UnRAR's last word on the headers, and the volume that it had reached."""
        self._end: tuple[Content, int, bool] | None = None
        self.place = first
        self.missing: Damage | None = None

    def members(self) -> Iterator[Member]:
        for _, member in self._passes(self._is_stored):
            yield member
        trouble = self._trouble_at_end()
        if self._references:
            yield from self._referring_members()
        if trouble:
            self._container.note(trouble)

    def _is_stored(self, entry: Entry) -> bool:
        self._newest_version = max(self._newest_version, entry.version)
        if entry.link in (unrar.HARD_LINK, unrar.COPY):
            self._references[entry.target].append(entry)
        return not entry.link

    def _referring_members(self) -> Iterator[Member]:
        references = self._references
        for target, member in self._passes(lambda entry: not entry.link and entry.name in references):
            waiting = references.pop(target.name, [])
            for entry in waiting:
                waiting += references.pop(entry.name, ())
                key, payload = entry.name.lstrip("/"), member.payload
                facts = {name: value for name, value in (payload.facts if payload else {}).items() if name != "date"}
                yield Member(
                    key, payload and Payload(payload.content, key, False, facts | self._facts(entry)), member.notes
                )
        for entry in chain.from_iterable(references.values()):
            yield Member(entry.name.lstrip("/"), notes=(("warning", f"the entry is a hard link to {entry.target}"),))

    def _passes(self, is_wanted: Callable[[Entry], bool]) -> Iterator[tuple[Entry, Member]]:
        """Each wanted file once. At first a password is dropped at its first failure, as the next may fit them all."""
        locked: dict[int, Entry] = {}
        seen, passwords = 0, self._passwords
        turns = [(password, len(passwords) > 1) for password in passwords]
        for password, is_hasty in turns:
            with self._paths, closing(self._open(password)) as archive:
                for number, entry in enumerate(self._files(archive), 1):
                    is_new, seen = number > seen, max(seen, number)
                    if not (is_wanted(entry) if is_new else number in locked):
                        self._pass_over(archive, entry, password)
                    elif member := self._member(archive, entry, password):
                        locked.pop(number, None)
                        is_hasty &= not (entry.flags & unrar.ENCRYPTED and entry.size)
                        yield entry, member
                    else:
                        locked[number] = entry
                        if is_hasty:
                            turns.append((password, False))
                            break
                else:
                    if seen or not self._is_refused(archive):
                        self._ending = unrar.BAD_DATA if archive.has_broken_header else archive.code, self._content
                        self._passwords = list(dict.fromkeys([password, *passwords]))
                        if not locked or self._layout.has_hidden_headers:
                            break
        for entry in locked.values():
            yield entry, Member(entry.name.lstrip("/"), notes=(self._locked("the entry is"),))

    def _is_refused(self, archive: Archive) -> bool:
        """Whether the password does not open the headers. RAR 4 cannot tell that from damage."""
        if not self._layout.has_hidden_headers:
            return False
        if self._layout.version == 5:
            return archive.code == unrar.BAD_PASSWORD
        return archive.code != unrar.END or not self._has_hidden_end(self._content, archive.password)

    def _locked(self, subject: str) -> Finding:
        self._container.allowance.is_locked = True
        if self._passwords == [None]:
            return "error", f"{subject} encrypted, and no password was given (--password-file)"
        doubt = "" if self._layout.version == 5 else ", or the file is damaged"
        return "error", f"{subject} encrypted, and no password fits (--password-file){doubt}"

    def _open(self, password: str | None) -> Archive:
        self.place, self._content, self.missing = self._first, self._first_content, None
        self._ends_of_files = enumerate(ends_of_files(self._content, self._layout.version), 1)
        return Archive(self._paths.enter_context(path_to(self._content)), password, self._next_volume)

    def _next_volume(self) -> str | None:
        if not (source := self._volumes.open(self.place + 1)):
            self.missing = self._container.missing_volume(self._volumes.name(self.place + 1))
            return None
        self.place, self._content = self.place + 1, self._on_this_machine(source, 0)
        with self._paths.pop_all():  # The new path must differ from the old one.
            return self._paths.enter_context(path_to(self._content))

    def _on_this_machine(self, source: Readable, start: int) -> Content:
        """UnRAR reads only files that have a path."""
        if not start:
            if isinstance(source, Content):
                return source
            with suppress(AttributeError, OSError):
                content = Content(os.fdopen(os.dup(source.fileno()), "rb"))  # type: ignore[attr-defined]
                if content.size == source.size:
                    return content
        return Content.collect(self._pulsing(chunks_of(source, start, source.size)))

    def _pulsing(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._container.allowance.watch.pulse()
            yield chunk

    def _files(self, archive: Archive) -> Iterator[Entry]:
        is_first = True
        while not self.missing and (entry := archive.next_entry()):
            # After a failure, the rest of an entry comes up again in the next volume.
            if entry.flags & unrar.FOLDER or (entry.flags & unrar.CONTINUED and not is_first):
                self._container.allowance.watch.pulse()
                archive.skip()
            else:
                yield entry
            is_first = False

    def _pass_over(self, archive: Archive, entry: Entry, password: str | None) -> None:
        allowance = self._container.allowance
        allowance.watch.pulse()
        if archive.is_solid and (password or not entry.flags & unrar.ENCRYPTED):
            archive.unpack(lambda chunk: allowance.count_unpacked(len(chunk)))
        else:
            archive.skip()

    def _member(self, archive: Archive, entry: Entry, password: str | None) -> Member | None:
        """None if the password does not open it."""
        container, key = self._container, entry.name.lstrip("/") or "-"
        try:
            container.check_size(entry.size or 0)
            if entry.flags & unrar.CONTINUED:
                raise Cut("the entry's start is in another volume")
            if entry.flags & unrar.ENCRYPTED and not password:
                raise Encrypted
            if data := self._as_it_lies(archive, entry):
                code, content = archive.skip(), Content(data)
            elif entry.size is not None and entry.size <= _GATHERED_BYTES:
                chunks: list[bytes] = []
                code = archive.unpack(chunks.append)
                content = Content(b"".join(chunks))
            else:
                code, content = self._big_content(archive)
        except _Passed as refusal:
            return Member(key, notes=(("error", str(refusal)),))
        except Damage as refusal:
            self._pass_over(archive, entry, password)
            return None if isinstance(refusal, Encrypted) else Member(key, notes=(("error", str(refusal)),))
        facts = self._facts(entry)
        payload = Payload(content, key, False, facts)
        if code == unrar.BAD_DATA and entry.crc == reduce(lambda crc, chunk: crc32(chunk, crc), content.chunks(), 0):
            code, archive.has_broken_header = 0, True  # It reads on to the next header, and the code is about that.
        if not code and entry.size in (content.size, None):
            return Member(key, payload)
        if self._is_wrong_password(entry, code):
            container.allowance.count_unpacked(content.size)
            return None
        damage = self._damage(code)
        facts["truncated"] = "cut" if isinstance(damage, Cut) else "damaged"
        return Member(key, payload if content.size else None, (("error", str(damage)),))

    def _as_it_lies(self, archive: Archive, entry: Entry) -> bytes:
        """UnRAR clears megabytes of buffer for each uncompressed entry, which costs more than a small one does."""
        size, is_plain = entry.size or 0, not (entry.flags & unrar.ENCRYPTED or archive.is_solid)
        if not (entry.is_uncompressed and is_plain and self.place == self._first and 0 < size <= _GATHERED_BYTES):
            return b""
        end = next((end for number, end in self._ends_of_files if number >= archive.count), 0)
        data = self._content.read(max(0, end - size), size)
        return data if len(data) == size and crc32(data) == entry.crc else b""

    def _big_content(self, archive: Archive) -> tuple[int, Content]:
        codes: list[int] = []

        def chunks() -> Iterator[bytes]:
            for item in stream:
                if isinstance(item, bytes):
                    yield item
                else:
                    codes.append(item)

        with closing(archive.stream()) as stream:
            try:
                content, _ = self._container.collect(chunks())
            except TooBig as refusal:
                for chunk in chunks():
                    self._container.allowance.count_unpacked(len(chunk))
                raise _Passed(refusal) from None
        return codes[0], content

    def _is_wrong_password(self, entry: Entry, code: int) -> bool:
        if not entry.flags & unrar.ENCRYPTED or self._layout.has_hidden_headers:
            return False
        return code == unrar.BAD_PASSWORD or self._layout.version < 5

    def _damage(self, code: int) -> Damage:
        if self.missing:
            return self.missing
        if code in (0, unrar.BAD_DATA) and self._is_volume_cut():
            return Cut("the entry is cut short or damaged")
        self._container.allowance.may_pass |= code == unrar.NO_MEMORY
        return Damage(_CAUSES.get(code, f"the entry cannot be unpacked (UnRAR's code {code})"))

    def _is_volume_cut(self) -> bool:
        layout = self._layout
        is_plain = layout.version > 1 and not layout.has_hidden_headers
        return is_plain and self._end_of(self._content)[0] > self._content.size

    def _end_of(self, content: Content) -> tuple[int, bool]:
        if not self._end or self._end[0] is not content:
            self._end = content, *find_end(content, self._layout.version)
        return self._end[1:]

    def _facts(self, entry: Entry) -> dict[str, str]:
        seconds = entry.modified // 10**7 - _SECONDS_FROM_1601_TO_1970
        date = entry.modified and (utc_date(seconds) if self._layout.version == 5 else _local_date(seconds))
        return {"date": date} if date else {}

    def _trouble_at_end(self) -> Finding | None:
        """UnRAR takes the end of the file for the end of the archive, even in the middle of a header."""
        if not self._ending:
            return self._locked("the list of entries is")
        code, content = self._ending
        if self.missing:
            return "error", str(self.missing)
        where = f"the volume {self._volumes.name(self.place)}" if self.place != self._volumes.own else "the RAR"
        if code == unrar.BAD_DATA and self._is_old and self._end_of(content)[0] == content.size:
            return "warning", "a header fails its checksum, as those of RAR 2 and older do if they hold a comment"
        if code != unrar.END:
            return "error", f"{where} has a header that is damaged or cut short, so members may be missing"
        cut = "error", f"{where} is cut short or damaged, so members may be missing"
        if self._layout.has_hidden_headers:
            return None if self._has_hidden_end(content, self._passwords[0]) else cut
        if self._layout.version == 1:
            return None
        end, is_marked = self._end_of(content)
        if is_marked:
            is_signed = self._container.head.startswith(PROGRAMS)
            follows = not is_signed and content.read(end, CHUNK_BYTES).strip(b"\0\r\n\x1a ")
            return ("warning", f"other bytes follow the end of {where}") if follows else None
        if self._layout.version == 5 or end != content.size or not self._newest_version:
            return cut
        return None if self._is_old else ("warning", f"{where} has no end marker, so it may be cut short")

    @property
    def _is_old(self) -> bool:
        return self._layout.version == 4 and 0 < self._newest_version < _FIRST_VERSION_WITH_END_MARKER

    def _has_hidden_end(self, content: Content, password: str | None) -> bool:
        """Lists a copy with zeros after it. They make a broken header, unless an end marker comes first."""
        try:
            padded = Content.collect(chain(self._pulsing(content.chunks()), [bytes(_LONGER_THAN_A_HEADER)]))
        except SpillError:
            self._container.note(("warning", "the temporary folder has no room to check that the RAR is whole"))
            return True
        with path_to(padded) as path, closing(Archive(path, password, lambda: None, only_lists=True)) as archive:
            while archive.next_entry():
                self._container.allowance.watch.pulse()
                archive.skip()
            return archive.code == unrar.END


class _Passed(Exception):
    """An entry was unpacked, but could not be kept."""


@lru_cache(256)
def _local_date(seconds: int) -> str:
    """RAR 4 holds a clock time in an unknown zone, which UnRAR has taken for this machine's."""
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(seconds))
