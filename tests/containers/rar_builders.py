"""Small RAR files whose entries are stored, built in memory. No free program writes the format."""

import hashlib
import struct
import zlib
from functools import reduce
from operator import xor

from Cryptodome.Cipher import AES

SECONDS = 1425445567
_SALT, _IV, _ROUNDS_LOG = b"s" * 16, b"v" * 16, 1
END4 = bytes.fromhex("c43d7b00400700")


def _numbers(*numbers):
    data = bytearray()
    for number in numbers:
        while number > 0x7F:
            data.append(number & 0x7F | 0x80)
            number >>= 7
        data.append(number)
    return bytes(data)


def _sized(data):
    return _numbers(len(data)) + data


def _block5(kind, body, extra=b"", size=None, flags=0):
    flags |= bool(extra) | (size is not None) << 1
    lengths = [len(extra)] * bool(extra) + [size] * (size is not None)
    header = _sized(_numbers(kind, flags, *lengths) + body + extra)
    return struct.pack("<I", zlib.crc32(header)) + header


def _derived(password, more=0):
    return hashlib.pbkdf2_hmac("sha256", password.encode(), _SALT, (1 << _ROUNDS_LOG) + more)


def _check(password):
    folded = bytes(reduce(xor, _derived(password, 32)[at::8]) for at in range(8))
    return folded + hashlib.sha256(folded).digest()[:4]


def _encrypted(data, password):
    return AES.new(_derived(password), AES.MODE_CBC, _IV).encrypt(data + bytes(-len(data) % 16))


def entry5(name, body=b"", *, password=None, link=None, is_folder=False, piece=None):
    """A header and its data. `link` is a kind and a target; `piece` is the slice that lies in this volume."""
    extra, data, flags = b"", body, 0
    if password:
        extra += _sized(_numbers(1, 0, 1, _ROUNDS_LOG) + _SALT + _IV + _check(password))
        data = _encrypted(body, password)
    if link:
        extra, data = extra + _sized(_numbers(5, link[0], 0) + _sized(link[1].encode())), b""
    if piece:
        data, flags = body[piece], 8 * bool(piece.start) | 16 * (piece.stop is not None)
    facts = struct.pack("<II", SECONDS, zlib.crc32(data if flags & 16 else body))
    fields = _numbers(6 | is_folder, len(body), 0o644) + facts + _numbers(0, 1) + _sized(name.encode())
    return _block5(2, fields, extra, len(data), flags), data


def rar5_of(entries, *, password=None, volume=None, has_next=False):
    """`password` hides the headers. `volume` counts from 0."""
    if isinstance(entries, dict):
        entries = [entry5(name, body, password=password) for name, body in entries.items()]
    main = _block5(1, _numbers(0) if volume is None else _numbers(3, volume) if volume else _numbers(1))
    blocks = [(main, b""), *entries, (_block5(5, _numbers(has_next), flags=4), b"")]
    parts = [b"Rar!\x1a\7\1\0"]
    if password:
        parts.append(_block5(4, _numbers(0, 1, _ROUNDS_LOG) + _SALT + _check(password)))
    parts += ((_IV + _encrypted(header, password) if password else header) + data for header, data in blocks)
    return b"".join(parts)


def _block4(kind, flags, body):
    header = struct.pack("<BHH", kind, flags, 7 + len(body)) + body
    return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header


def entry4(name, body=b"", *, mode=0o100644, piece=None):
    data, flags = body, 0x8000
    if piece:
        data, flags = body[piece], flags | bool(piece.start) | 2 * (piece.stop is not None)
    clock = 35 << 25 | 3 << 21 | 4 << 16 | 5 << 11 | 6 << 5 | 4
    crc = zlib.crc32(data if flags & 2 else body)
    fields = struct.pack("<IIBIIBBHI", len(data), len(body), 3, crc, clock, 29, 0x30, len(name), mode)
    return _block4(0x74, flags, fields + name) + data


def rar4_of(entries, *, flags=0, has_next=False):
    if isinstance(entries, dict):
        entries = [entry4(name.encode(), body) for name, body in entries.items()]
    return b"".join([b"Rar!\x1a\7\0", _block4(0x73, flags, bytes(6)), *entries, _block4(0x7B, 0x4000 | has_next, b"")])
