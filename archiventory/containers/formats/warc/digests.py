"""Checks a block against its WARC-Block-Digest."""

import binascii
import hashlib
from collections.abc import Iterable

_ALGORITHMS = frozenset(("md5", "sha1", "sha256", "sha512"))
_BASE32 = bytes.maketrans(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", b"0123456789ABCDEFGHIJKLMNOPQRSTUV")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")


def matches(digest: bytes, chunks: Iterable[bytes]) -> bool | None:
    """None if there is no digest of a known kind."""
    label, _, value = digest.strip().partition(b":")
    algorithm = label.lower().replace(b"-", b"").decode("latin-1")
    if algorithm not in _ALGORITHMS:
        return None
    state = hashlib.new(algorithm, usedforsecurity=False)
    for chunk in chunks:
        state.update(chunk)
    found, value = state.digest(), value.rstrip(b"=")
    # The standard leaves the encoding open. int() reads base 32 far faster than base64.b32encode writes it.
    spare_bits = 5 * len(value) - 8 * len(found)
    if 0 <= spare_bits < 5 and value.isalnum() and (digits := value.upper().translate(_BASE32, b"0189")):
        return int(digits, 32) >> spare_bits == int.from_bytes(found)
    return value.lower() == found.hex().encode() or value.translate(_URL_SAFE) == binascii.b2a_base64(found).rstrip(
        b"=\n"
    )
