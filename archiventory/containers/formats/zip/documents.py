"""Knows encrypted OpenDocument and iWork files, in which PRONOM's signatures find nothing that they can read."""

import re
from contextlib import suppress

from identifiers.binary.content import CHUNK_BYTES
from identifiers.binary.readable import Damage, Readable
from identifiers.binary.zip_directory import Directory, Entry
from identifiers.binary.zip_entries import DECODERS, STORED, read_entry

_MANIFEST, _IWORK_VERIFIER = b"META-INF/manifest.xml", b".iwpv2"
_IWORK_09_METHOD = 25451
_WITH_IWORK_09_METHOD = re.compile(rb"PK\x01\x02.{6}kc", re.DOTALL)
_ENCRYPTION = re.compile(rb"<(?:\w+:)?encryption-data\b")


def is_encrypted_document(source: Readable, directory: Directory) -> bool:
    # Searching the directory costs far less than walking it.
    listing = source.read(directory.start, min(directory.end - directory.start, 4 * CHUNK_BYTES))
    if not (_MANIFEST in listing or _IWORK_VERIFIER in listing or _WITH_IWORK_09_METHOD.search(listing)):
        return False
    manifest = None
    for entry in directory:
        if entry.name == _IWORK_VERIFIER or (entry.method == _IWORK_09_METHOD and b"/" not in entry.name):
            return True
        manifest = entry if entry.name == _MANIFEST else manifest
    return manifest is not None and _lists_encryption(source, manifest)


def _lists_encryption(source: Readable, manifest: Entry) -> bool:
    if manifest.method == STORED or manifest.method in DECODERS:
        with suppress(Damage):
            return bool(_ENCRYPTION.search(next(read_entry(source, manifest), b"")))
    return False
