"""7z's AES-256, and its keys (7zAes.cpp in the LZMA SDK)."""

import hashlib
from collections.abc import Callable, Iterator
from functools import lru_cache

from identifiers.binary.readable import Damage, Readable
from identifiers.binary.views import steps

AES = b"\6\xf1\7\1"
_NO_HASHING = 0x3F
_MOST_ROUND_BITS = 24
"""7-Zip writes 19, and refuses more than this too."""
_BLOCK_BYTES, _KEY_BYTES, _COUNTER_BYTES = 16, 32, 8


class Keys:
    """Those of one archive. To make one is work like unpacking, and a hostile file can ask for one in each block."""

    def __init__(self, on_hashed: Callable[[int], None]) -> None:
        self._on_hashed = on_hashed
        self._keys: dict[tuple[bytes, int], bytes] = {}
        self._settings: set[tuple[bytes, int]] = set()

    def key(self, password: bytes, salt: bytes, round_bits: int) -> bytes:
        secret = salt + password
        if round_bits == _NO_HASHING:
            return secret.ljust(_KEY_BYTES, b"\0")[:_KEY_BYTES]
        if (secret, round_bits) not in self._keys:
            self._settings.add((salt, round_bits))
            # A long list of passwords is not the file's fault, so the first salt is free.
            self._on_hashed(len(secret) + _COUNTER_BYTES << round_bits if len(self._settings) > 1 else 0)
            self._keys[secret, round_bits] = _hashed(secret, round_bits)
        return self._keys[secret, round_bits]


def settings(properties: bytes) -> tuple[bytes, int, bytes]:
    """The salt, the binary logarithm of the rounds, and the initialisation vector."""
    first, second = properties[:2].ljust(2, b"\0")
    round_bits, salt_end = first & 0x3F, 2 + (first >> 7) + (second >> 4)
    if _MOST_ROUND_BITS < round_bits < _NO_HASHING:
        raise Damage(f"the data is encrypted with a key of 2^{round_bits} rounds, which is too many")
    return properties[2:salt_end], round_bits, properties[salt_end:].ljust(_BLOCK_BYTES, b"\0")[:_BLOCK_BYTES]


def decrypt(source: Readable, size: int, key: bytes, vector: bytes) -> Iterator[bytes]:
    from Crypto.Cipher import AES

    cipher = AES.new(key, AES.MODE_CBC, vector)
    for chunk in steps(source):
        yield cipher.decrypt(chunk[: len(chunk) - len(chunk) % _BLOCK_BYTES])[:size]
        size = max(0, size - len(chunk))


@lru_cache(4096)  # 7-Zip uses no salt, so one key serves for all of a donor's files.
def _hashed(secret: bytes, round_bits: int) -> bytes:
    """The SHA-256 of all rounds, each of which is the secret and a counter. They are hashed 256 at a time."""
    count = min(256, 1 << round_bits)
    rounds = bytearray(b"".join(secret + number.to_bytes(_COUNTER_BYTES, "little") for number in range(count)))
    digest, step = hashlib.sha256(), len(secret) + _COUNTER_BYTES
    for batch in range((1 << round_bits) // count):
        for place, byte in enumerate(batch.to_bytes(2, "little"), len(secret) + 1):
            rounds[place::step] = bytes([byte]) * count
        digest.update(rounds)
    return digest.digest()
