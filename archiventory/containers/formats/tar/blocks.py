"""Recognises a tar header."""

import re

from isal.isal_zlib import adler32

BLOCK = 512
SIGNATURE, SIGNATURE_OFFSET = b"ustar", 257
LATER_HEADER = re.compile(rb"ustar(?:\x0000|  \0)")
_HIGH_BYTES = bytes(range(128, 256))
_CHECKSUM = re.compile(rb" *([0-7]{1,8})")


def is_header(block: bytes) -> bool:
    stated = _CHECKSUM.match(block, 148, 156)
    if not stated or len(block) < BLOCK:
        return False
    # The low half of an Adler-32 is 1 + the sum of up to 256 bytes, and comes several times as fast as sum().
    total = (adler32(block[:256]) & 0xFFFF) + (adler32(block[256:BLOCK]) & 0xFFFF) - 2 - sum(block[148:156]) + 8 * 32
    excess = total - int(stated[1], 8)
    # Some old writers summed signed bytes.
    return excess == 0 or excess == 256 * (BLOCK - len(block[:BLOCK].translate(None, _HIGH_BYTES)))
