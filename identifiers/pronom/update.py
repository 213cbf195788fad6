"""Changes the release in use. The old one stays until the new one is known to load."""

import os
import tempfile
from pathlib import Path

import msgspec

from identifiers.downloads import cached_only
from identifiers.pronom import compiled, releases
from identifiers.pronom.model import SignatureError
from identifiers.tool import MissingRequirement

SITE_VARIABLE = "ARCHIVENTORY_PRONOM_URL"
_SITE = "https://pronom.nationalarchives.gov.uk"
_LARGEST_FILE_BYTES = 64 << 20
_TIMEOUT_SECONDS = 60


class _Listed(msgspec.Struct):
    version: int


class _Listing(msgspec.Struct):
    """The part of /signatures.json that DROID reads too."""

    latest_signature: _Listed
    latest_container_signature: _Listed


def adopt(release: releases.Release) -> None:
    compiled.prepare(release)
    releases.switch_to(release)


def update() -> bool:
    """Fetch and adopt the newest release. False if the one in use is as new."""
    try:
        listing = msgspec.json.decode(_fetch("signatures.json"), type=_Listing, strict=False)
    except msgspec.DecodeError as error:
        raise _failure("signatures.json", f"the reply is not a list of releases: {error}") from error
    binary, container = listing.latest_signature.version, listing.latest_container_signature.version
    if (binary, container) <= _versions_in_use():
        return False
    with tempfile.TemporaryDirectory(prefix="archiventory-") as folder:
        for path in (
            f"signatures/DROID_SignatureFile_V{binary}.xml",
            f"container-signatures/container-signature-{container}.xml",
        ):
            Path(folder, path.rpartition("/")[2]).write_bytes(_fetch(path))
        try:
            adopt(releases.read_release(Path(folder)))
        except SignatureError as error:
            cause = str(error).replace(f"{folder}/", "").replace(folder, "the download")
            raise SignatureError(f"PRONOM V{binary} was not adopted, and nothing has changed: {cause}") from error
    return True


def _versions_in_use() -> tuple[int, int]:
    try:
        with cached_only():
            release = releases.in_use()
    except MissingRequirement:
        return 0, 0
    return release.version, release.container_version


def _fetch(path: str) -> bytes:
    import requests

    data = bytearray()
    try:
        with requests.get(_url(path), stream=True, timeout=_TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            for chunk in response.iter_content(1 << 16):
                data += chunk
                if len(data) > _LARGEST_FILE_BYTES:
                    raise _failure(path, f"it is over {_LARGEST_FILE_BYTES >> 20} MiB")
    except requests.RequestException as error:
        # The exception's own text would show a password in the URL.
        cause = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
        raise _failure(path, cause) from error
    return bytes(data)


def _url(path: str) -> str:
    return f"{(os.environ.get(SITE_VARIABLE) or _SITE).rstrip('/')}/{path}"


def _failure(path: str, cause: str) -> SignatureError:
    from requests.utils import urldefragauth

    return SignatureError(
        f"cannot fetch {urldefragauth(_url(path))} ({cause}). Nothing has changed. Without a network, "
        f"get both files from {_SITE}/signature-list elsewhere and run `archiventory signatures use DIR`"
    )
