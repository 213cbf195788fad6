"""Container signatures: what a ZIP, OLE2 or gzip file is, by the files inside it."""

from collections import defaultdict
from functools import cache

import msgspec

from identifiers.binary.readable import Damage, Readable
from identifiers.pronom.compiled import Tables
from identifiers.pronom.inner_files import READERS
from identifiers.pronom.matcher import SignatureMatcher
from identifiers.pronom.model import ContainerSignature
from identifiers.pronom.paths import Paths
from identifiers.pronom.subject import Subject


class ContainerMatcher:
    def __init__(self, tables: Tables, kind: str) -> None:
        self._signatures = msgspec.msgpack.decode(tables.container_signatures[kind], type=list[ContainerSignature])
        self._inner_files = READERS[kind]
        self._asking: dict[str, list[int]] = defaultdict(list)
        for number, signature in enumerate(self._signatures):
            for path in signature.files:
                self._asking[path].append(number)
        read = (path for signature in self._signatures for path, tests in signature.files.items() if tests)
        self._paths = Paths(self._asking, read)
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
                if not file.whole and file.path in self._paths.read:
                    caveat = f"the inner file {file.path!r} expands hugely, so container signatures saw only its start"
        except Damage:
            return [], ""
        complete = (number for number, paths in satisfied.items() if len(paths) == len(self._signatures[number].files))
        puids = [puid for number in complete for puid in self._signatures[number].puids]
        return puids, "" if puids else caveat

    def _make_matchers(self, number: int, path: str) -> list[SignatureMatcher]:
        return [SignatureMatcher(signature) for signature in self._signatures[number].files[path]]


def _satisfies(matchers: list[SignatureMatcher], subject: Subject | None, whole: bool) -> bool:
    for matcher in matchers:
        if subject and (whole or not matcher.needs_end) and matcher.matches(subject):
            return True
    return not matchers
