"""Opens the solid blocks of one 7z file, each with the password that fits it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from isal.isal_zlib import crc32

from archiventory.containers.container import Container
from archiventory.containers.formats.sevenzip.coders import FAIL_ON_NOISE, SUPPORTED, Block, Decoding
from archiventory.containers.formats.sevenzip.encryption import AES, Keys, settings
from archiventory.containers.formats.sevenzip.header import NO_CRC, Folder, Step
from archiventory.containers.formats.zip.passwords import Passwords
from archiventory.containers.formats.zip.requirements import where_installed
from identifiers.binary.readable import Damage, Readable

_CONVINCING_BYTES = 200_000
"""LZMA2 takes up to 64 KiB of noise for a stored chunk, so this is several of those."""
_CRC_BYTES = 4
_HEADER_STARTS = (b"\1\0", b"\1\2", b"\1\4", b"\1\5")


class Blocks:
    def __init__(self, container: Container, source: Readable) -> None:
        self._container, self._source, self._count = container, source, container.allowance.count_unpacked
        self._passwords, self._keys = Passwords(container.options.passwords, ("utf-16-le",)), Keys(self._count)
        self._header_password: bytes | None = None

    def open(self, folder: Folder, entries: Iterable[tuple[int, int]], is_header: bool = False) -> Block:
        """`entries` has the size and CRC of the first ones."""
        return Block(where_installed(self._container, self._chunks(folder, entries, is_header)), self._count)

    def _chunks(self, folder: Folder, entries: Iterable[tuple[int, int]], is_header: bool) -> Iterator[bytes]:
        if not folder.last_step:
            raise Damage("a block has an impossible set of coders")
        password = None
        for coder in folder.last_step.coders():
            if coder.method not in SUPPORTED:
                raise Damage(f"compression method {coder.method.hex()} is not supported")
            if coder.method == AES:
                settings(coder.properties)
                password = b""
        if password is not None:
            password = self._password(folder, list(entries), is_header)
        yield from self._decoding(folder, password or b"")

    def _decoding(self, folder: Folder, password: bytes) -> Decoding:
        return Decoding(folder, self._source, self._count, partial(self._keys.key, password))

    def _password(self, folder: Folder, entries: list[tuple[int, int]], is_header: bool) -> bytes:
        """A 7z has nothing to check a password against but the data."""
        if self._header_password is not None:
            return self._header_password  # 7-Zip allows no other then.
        for password in self._passwords:
            with suppress(Damage):
                if self._fits(folder, password, entries, is_header):
                    self._passwords.proven = password
                    self._header_password = password if is_header else None
                    return password
        raise self._passwords.none_fits("the header" if is_header else "the data", may_be_damaged=True)

    def _fits(self, folder: Folder, password: bytes, entries: list[tuple[int, int]], is_header: bool) -> bool:
        fails_on_noise = _fails_on_noise(folder.last_step)
        block = Block(self._decoding(folder, password), self._count)
        at = checked = 0
        for size, crc in entries:
            for chunk in with_crc_check(block.read(at, size), crc, "the entry"):
                if is_header and not at and not chunk.startswith(_HEADER_STARTS):
                    return False
                if (at := at + len(chunk)) >= _CONVINCING_BYTES and fails_on_noise:
                    return True
            if (checked := checked + size * (crc != NO_CRC)) >= _CRC_BYTES:
                return True
        return is_header or fails_on_noise or checked == at or password == self._passwords.proven


def _fails_on_noise(step: Step | int | None) -> bool:
    """Of BCJ2's streams only the first counts, since decoding goes on without the others."""
    return isinstance(step, Step) and (step.coder.method in FAIL_ON_NOISE or any(map(_fails_on_noise, step.inputs[:1])))


def with_crc_check(chunks: Iterable[bytes], wanted: int, what: str) -> Iterator[bytes]:
    crc = 0
    for chunk in chunks:
        crc = crc32(chunk, crc)
        yield chunk
    if wanted not in (crc, NO_CRC):
        raise Damage(f"{what} fails its CRC check")
