"""Makes identifiers unique."""

from collections import defaultdict


class Numbering:
    """Remembers each identifier by its 64-bit hash, packed in buckets: a set would take ten times the memory."""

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
