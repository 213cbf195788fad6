"""An inventory's own copy of its PRONOM release. That decides which ZIPs are opened, and may be long out of use."""

import io
import zipfile
from pathlib import Path

from archiventory.errors import ArchiventoryError
from archiventory.inventory.folder import SIGNATURES, inside, read, write
from archiventory.inventory.manifest import Manifest
from archiventory.storage import NotFound, public_uri
from identifiers.pronom import releases

_LARGEST_FILE = 64 << 20


def save_signatures(folder: str, release: releases.Release) -> None:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for path in (release.binary, release.container):
            archive.write(path, path.name)
    write(folder, SIGNATURES, packed.getvalue())


def own_signatures(folder: str, manifest: Manifest) -> str | None:
    """A folder on this machine with the inventory's release, empty if that is the one in use. None if it is unknown."""
    if not (digest := manifest.documents.get("digest")):
        return None
    if (found := releases.find(digest, manifest.own_settings().tool.get("droid", {}).get("signatures", ""))) is None:
        try:
            found = releases.keep(_unpacked(read(folder, SIGNATURES)), digest)
        except NotFound:  # Format 1 has no copy.
            return None
        except (zipfile.BadZipFile, ValueError) as error:
            raise ArchiventoryError(f"{inside(public_uri(folder), SIGNATURES)} is damaged: {error}") from error
    return found


def _unpacked(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = [entry for entry in archive.infolist()[:2] if entry.file_size <= _LARGEST_FILE]
        return {Path(entry.filename).name: archive.read(entry) for entry in entries}
