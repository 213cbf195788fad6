"""Reads encrypted entries: ZipCrypto (APPNOTE 6.1) and WinZip's AES (AE-1 and AE-2)."""

import hashlib
import hmac
import struct
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from msgspec.structs import replace

from archiventory.containers.container import Container
from archiventory.containers.formats.zip.methods import decode, fails_on_noise
from archiventory.containers.formats.zip.passwords import Passwords
from archiventory.containers.member import Member
from identifiers.binary.readable import Cut, Damage, Readable
from identifiers.binary.views import Part, Replay, steps
from identifiers.binary.zip_directory import Entry
from identifiers.binary.zip_entries import ENCRYPTED, read_entry

# A ZIP does not say how its password was turned into bytes. Old writers used the system's code page.
_CODE_PAGES = ("cp437", "cp850", "cp1252", "cp852", "cp1250", "cp866", "cp1251", "cp932", "gbk", "cp950", "cp949")
_STRONG = 1 << 6
_AES_METHOD, _AES_FIELD = 99, 0x9901
_AES_SETTINGS = struct.Struct("<H2xBH")
_AES_ROUNDS, _VERIFIER_BYTES, _CODE_BYTES = 1000, 2, 10
_ZIPCRYPTO_HEADER_BYTES = 12
_CONVINCING_BYTES = 1024


class Unlocker:
    def __init__(self, container: Container) -> None:
        self._container = container
        self._passwords = Passwords(
            container.options.passwords, ("utf-8", container.options.zip_code_page, *_CODE_PAGES)
        )

    def member(
        self, source: Readable, entry: Entry, start: int, verify: bool, collect: Callable[[Iterable[bytes]], Member]
    ) -> Member:
        """Wrong passwords pass the quick check too, in ZipCrypto one in 128, so each that does is tried to the end."""
        data = Part(source, start, start + entry.compressed_size)
        try:
            cipher = _Aes(data, entry, verify) if entry.method == _AES_METHOD else _ZipCrypto(data, entry, verify)
        except Damage as damage:
            return collect(_raising(damage))
        best, has_tried = None, False
        for password in self._passwords:
            self._container.allowance.watch.pulse()
            if (chunks := cipher.open(password)) is None:
                continue
            member, has_tried = collect(chunks), True
            size = member.payload.content.size if member.payload else 0
            if not member.notes and (verify or cipher.is_sure(size)):
                self._passwords.proven = password if size else self._passwords.proven
                return member
            is_only_cut = password == self._passwords.proven and (data.size < entry.compressed_size or not verify)
            if not best and (cipher.is_sure(size) or is_only_cut or self._is_too_big(entry)):
                best = member
                self._container.allowance.is_locked |= password != self._passwords.proven  # It may yet be wrong.
            else:
                self._container.allowance.count_unpacked(size)
        return best or collect(_raising(self._passwords.none_fits("the entry", may_be_damaged=has_tried)))

    def _is_too_big(self, entry: Entry) -> bool:
        return entry.size > min(self._container.limits.member_bytes, self._container.allowance.bytes)


class _ZipCrypto:
    def __init__(self, data: Readable, entry: Entry, verify: bool) -> None:
        if entry.flags & _STRONG:
            raise Damage("the entry is encrypted with PKWARE's strong encryption, which is not supported")
        self._data, self._entry, self._verify = data, entry, verify

    def is_sure(self, size: int) -> bool:
        """Whether a password that gave so many bytes is right, even if damage came next."""
        return size >= _CONVINCING_BYTES and fails_on_noise(self._entry.method)

    def open(self, password: bytes) -> Iterator[bytes] | None:
        # The library's public function takes only whole ZIPs, and keeps nothing of a damaged entry.
        from stream_unzip._zipcrypto import zipcrypto_decryptor

        data, entry = self._data, self._entry
        header = zipcrypto_decryptor(password)(data.read(0, _ZIPCRYPTO_HEADER_BYTES))
        # A writer that does not know the CRC yet takes the time instead.
        if len(header) < _ZIPCRYPTO_HEADER_BYTES or header[-1] not in (entry.crc >> 24, entry.dos_time >> 8 & 0xFF):
            return None
        plain = Replay(lambda: map(zipcrypto_decryptor(password), steps(data)), data.size)
        inner = replace(entry, flags=entry.flags & ~ENCRYPTED, compressed_size=entry.compressed_size - len(header))
        return read_entry(plain, inner, len(header), self._verify, decode)


class _Aes:
    def __init__(self, data: Readable, entry: Entry, verify: bool) -> None:
        version, strength, method = _AES_SETTINGS.unpack(entry.extra_field(_AES_FIELD)[:7].ljust(7, b"\0"))
        if not 1 <= strength <= 3:
            raise Damage("the entry is encrypted with AES, and its settings are damaged")
        self._key_bytes = 8 + 8 * strength
        start, end = self._key_bytes // 2 + _VERIFIER_BYTES, entry.compressed_size - _CODE_BYTES
        if data.size < start or end < start:
            raise Cut("the entry is cut short")
        header = data.read(0, start)
        self._salt, self._verifier = header[:-_VERIFIER_BYTES], header[-_VERIFIER_BYTES:]
        self._data, self._code = Part(data, start, end), Part(data, end, end + _CODE_BYTES)
        self._entry = replace(entry, flags=entry.flags & ~ENCRYPTED, method=method, compressed_size=end - start)
        self._has_size, self._has_crc = verify, verify and version == 1

    def is_sure(self, size: int) -> bool:
        return True

    def open(self, password: bytes) -> Iterator[bytes] | None:
        size = self._key_bytes
        keys = hashlib.pbkdf2_hmac("sha1", password, self._salt, _AES_ROUNDS, 2 * size + _VERIFIER_BYTES)
        return self._read(keys[:size], keys[size : 2 * size]) if keys.endswith(self._verifier) else None

    def _read(self, key: bytes, code_key: bytes) -> Iterator[bytes]:
        codes: list[hmac.HMAC] = []
        plain = Replay(partial(self._decrypt, key, code_key, codes), self._data.size)
        size = 0
        for chunk in read_entry(plain, self._entry, 0, self._has_crc, decode):
            size += len(chunk)
            yield chunk
        plain.read(plain.size, 0)  # The code covers any bytes that the decompressor left.
        if self._code.size < _CODE_BYTES:
            raise Cut("the entry is cut short")
        code = codes[-1] if codes else hmac.new(code_key, digestmod="sha1")
        if not code.digest().startswith(self._code.read(0, _CODE_BYTES)):
            raise Damage("the entry fails its authentication check")
        if self._has_size and (size - self._entry.size) % (1 << 32):  # The code does not cover the method.
            raise Damage("the entry is not of the size that its header gives")

    def _decrypt(self, key: bytes, code_key: bytes, codes: list[hmac.HMAC]) -> Iterator[bytes]:
        from Crypto.Cipher import AES
        from Crypto.Util import Counter

        cipher = AES.new(key, AES.MODE_CTR, counter=Counter.new(128, little_endian=True))
        codes.append(code := hmac.new(code_key, digestmod="sha1"))
        for chunk in steps(self._data):
            code.update(chunk)
            yield cipher.decrypt(chunk)


def _raising(damage: Damage) -> Iterator[bytes]:
    yield from ()
    raise damage
