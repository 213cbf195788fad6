"""Container signatures: what a ZIP or OLE2 file is, by the files inside it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import msgspec

from identifiers.pronom.compiled import Tables
from identifiers.pronom.matcher import SignatureMatcher
from identifiers.pronom.model import ContainerSignature
from identifiers.pronom.ole2 import CompoundFile
from identifiers.pronom.paths import Paths
from identifiers.pronom.subject import Subject
from identifiers.pronom.zip_files import InnerFile, zip_files
from identifiers.zips import Damage, Readable


class ContainerMatcher:
    def __init__(self, tables: Tables, kind: str) -> None:
        self._signatures = msgspec.msgpack.decode(tables.container_signatures[kind], type=list[ContainerSignature])
        self._inner_files = zip_files if kind == "ZIP" else self._ole2_files
        self._asking: dict[str, list[int]] = defaultdict(list)
        self._read = set()
        for number, signature in enumerate(self._signatures):
            for path, content_signatures in signature.files.items():
                self._asking[path].append(number)
                self._read.update([path] if content_signatures else [])
        self._paths = Paths(self._asking)
        self._matchers = cache(self._make_matchers)

    def match(self, source: Readable, name: str, scan_bytes: int = 0) -> tuple[list[str], str]:
        """The PUIDs before priorities, and a caveat if there are none and something was left unread."""
        satisfied: dict[int, set[str]] = defaultdict(set)
        caveat = ""
        try:
            for file in self._inner_files(source, self._paths, name):
                subject = Subject(file.content, scan_bytes) if file.content else None
                for number in self._asking[file.path]:
                    if _satisfies(self._matchers(number, file.path), subject, file.whole):
                        satisfied[number].add(file.path)
                if subject and not file.whole and file.path in self._read:
                    caveat = f"{file.path} expands hugely, so container signatures saw only its start"
        except Damage:
            return [], ""
        complete = (number for number, paths in satisfied.items() if len(paths) == len(self._signatures[number].files))
        puids = [puid for number in complete for puid in self._signatures[number].puids]
        return puids, "" if puids else caveat

    def _make_matchers(self, number: int, path: str) -> list[SignatureMatcher]:
        return [SignatureMatcher(signature) for signature in self._signatures[number].files[path]]

    def _ole2_files(self, source: Readable, paths: Paths, name: str) -> Iterator[InnerFile]:
        compound = CompoundFile(source)
        unread = source.size
        for entry in compound.entries():
            if "\0" in entry.path:
                raise Damage("DROID cannot read a name with a NUL")
            if entry.is_stream and entry.path in self._read:
                if (unread := unread - max(entry.size, 0)) < -source.size:
                    raise Damage("streams share their sectors")
                yield InnerFile(entry.path, compound.read(entry))
            elif entry.path in paths.exact:
                yield InnerFile(entry.path, None)
            for path in paths.fitted_by(entry.path, name):
                yield InnerFile(path, None)


def _satisfies(matchers: list[SignatureMatcher], subject: Subject | None, whole: bool) -> bool:
    for matcher in matchers:
        if subject and (whole or not matcher.needs_end) and matcher.matches(subject):
            return True
    return not matchers
