"""Smaller copies of libmagic's database, each without the rules that cannot match a given first byte.

libmagic tries some 3,500 rules in turn, and text comes last. Most of them ask for fixed bytes at offset 0.
"""

import struct
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

# The compiled format of file 5.44, from `struct magic` in its file.h: a header, then the lines of the rules,
# then those of the subroutines, all of one size.
_FORMAT = (0xF11E041C, 18)
_LINE_BYTES = 376
_HEADER = struct.Struct("<4I")
_LINE = struct.Struct("<HBxcBBxxBxxi8xII8s")
_BINARY_PASS_ONLY = 0x20  # The pass for text sees the payload in another encoding, and so another first byte.
_HARMLESS_FLAGS = 0x08 | 0x10  # Unsigned, and no space before the description.
_STRING, _HARMLESS_STRING_FLAGS = 5, 0x20 | 0x40  # Only for text, and only for binary data.
# For each type of number, which byte of the stored value comes first in a file.
_FIRST_BYTE = {1: 0, 2: 0, 4: 0, 10: 0, 11: 0, 25: 0, 7: 1, 8: 3, 26: 7}


class Database:
    def __init__(self, compiled: bytes) -> None:
        _, _, rule_lines, self._subroutine_lines = _HEADER.unpack_from(compiled)
        end = (1 + rule_lines) * _LINE_BYTES
        starts = [at for at in range(_LINE_BYTES, end, _LINE_BYTES) if compiled[at : at + 2] == b"\0\0"]
        view = memoryview(compiled)
        self._rules = [(_first_byte(view[at:]), view[at:after]) for at, after in pairwise([*starts, end])]
        self._subroutines = view[end:]

    @classmethod
    def read(cls, paths: Sequence[Path]) -> "Database | None":
        """None unless all the rules are in one compiled database, of the format that we know."""
        with_rules = [path for path in paths if path.suffix == ".mgc" or not _has_only_comments(path)]
        if len(with_rules) != 1 or with_rules[0].suffix != ".mgc":
            return None
        compiled = with_rules[0].read_bytes()
        is_known = _HEADER.unpack_from(compiled)[:2] == _FORMAT and len(compiled) % _LINE_BYTES == 0
        return cls(compiled) if is_known else None

    def narrowed_to(self, first_byte: int) -> bytes:
        kept = b"".join(lines for needed, lines in self._rules if needed in (None, first_byte))
        header = _HEADER.pack(*_FORMAT, len(kept) // _LINE_BYTES, self._subroutine_lines)
        return header.ljust(_LINE_BYTES, b"\0") + kept + self._subroutines


def _first_byte(rule: memoryview) -> int | None:
    """The byte that a payload must start with to match the rule, if that is certain."""
    _, flags, relation, length, kind, operator, offset, mask, high_mask, value = _LINE.unpack_from(rule)
    if flags & ~_HARMLESS_FLAGS != _BINARY_PASS_ONLY or relation != b"=" or offset or operator:
        return None
    if kind == _STRING:
        return value[0] if length and not high_mask & ~_HARMLESS_STRING_FLAGS else None
    return value[_FIRST_BYTE[kind]] if kind in _FIRST_BYTE and not (mask or high_mask) else None


def _has_only_comments(path: Path) -> bool:
    """As Debian's /etc/magic, until someone adds rules."""
    try:
        return all(line.startswith(b"#") for line in path.read_bytes().splitlines() if line.strip())
    except OSError:
        return False
