"""Text files that people write: settings and lists."""

import gzip
import io
import zlib

from archiventory.errors import UsageError
from archiventory.storage import StorageError, public_uri, store_for


def read_text(uri: str, kind: str) -> str:
    """The text of a UTF-8 file, gzipped or not, with LF line ends. `kind` names it in a message."""
    try:
        with store_for(uri).open(uri) as stream:
            data = stream.read()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
    except (StorageError, OSError, EOFError, zlib.error) as error:
        raise UsageError(f"cannot read {kind} {public_uri(uri)}: {error}") from error
    # Paths are bytes on Unix, so a list may rightly hold some that are not UTF-8.
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "surrogateescape").read()
    if "\0" in text:
        raise UsageError(f"{kind} {public_uri(uri)} is not UTF-8 text (it may be UTF-16); save it as UTF-8")
    return text
