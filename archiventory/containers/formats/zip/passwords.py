"""The passwords to try on one container."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from identifiers.binary.readable import Encrypted


class Passwords:
    """Each in every spelling, as bytes. The one that opened something last comes first."""

    def __init__(self, passwords: tuple[str, ...], encodings: tuple[str, ...]) -> None:
        self._passwords, self._encodings = passwords, encodings
        self.proven: bytes | None = None

    def __iter__(self) -> Iterator[bytes]:
        if (first := self.proven) is not None:
            yield first
        yield from (each for each in _spellings(self._passwords, self._encodings) if each != first)

    def none_fits(self, what: str, may_be_damaged: bool = False) -> Encrypted:
        cause = ", and no password fits" + " (or it is damaged)" * may_be_damaged if self._passwords else ""
        return Encrypted(f"{what} is encrypted{cause}")


@lru_cache(4)
def _spellings(passwords: tuple[str, ...], encodings: tuple[str, ...]) -> Iterable[bytes]:
    found: dict[bytes, None] = {}
    for encoding in encodings:
        for password in passwords:
            for text in (password, *(unicodedata.normalize(form, password) for form in ("NFC", "NFD"))):
                with suppress(UnicodeError):
                    found[text.encode(encoding, "surrogateescape")] = None
    return found
