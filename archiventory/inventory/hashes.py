"""Reads stored hashes: those of an inventory's inputs, and those that `--skip-known` names."""

import re
from collections.abc import Iterator, Sequence

from archiventory.errors import UsageError
from archiventory.inventory.ledger import LedgerEntry
from archiventory.inventory.parts import read_part
from archiventory.rows import escape
from archiventory.scanning.known import ALGORITHMS
from archiventory.storage import StorageError, public_uri, store_for
from archiventory.textfile import read_text

_DIGEST = "|".join(f"[0-9a-fA-F]{{{2 * length}}}" for length in ALGORITHMS)
# A hash that starts the line, as from sha1sum or in a spreadsheet; or one that ends it, as from `shasum --tag`.
_LEADING = re.compile(rf"""[\s"'\\]*(?:\w+:)?({_DIGEST})(?!\w)""")
_TRAILING = re.compile(rf"""(?<![\w/])({_DIGEST})[\s"',;]*$""")
_ROW = re.compile(r"[^\t\n]+\t\w+\t[^\t\n]+\t[^\t\n]*\n")


def own_digests(folder: str, entries: Sequence[LedgerEntry]) -> dict[str, tuple[str, str]]:
    """By name, an algorithm and its value, for those inputs whose own rows have one."""
    names, found = {escape(entry.name).encode(): entry.name for entry in entries}, dict[str, tuple[str, str]]()
    for part in {part.name for entry in entries for part in entry.parts}:
        for line in read_part(folder, part):
            identifier, _, finding = line.partition(b"\thash\t")
            if finding and identifier in names:
                algorithm, _, value = finding[:-1].decode().partition("\t")
                found |= {names[identifier]: (algorithm, value)} if algorithm in ALGORITHMS.values() else {}
    return found


def read_hashes(uri: str) -> Iterator[bytes]:
    """From a saved inventory, or from a list such as `sha1sum` prints."""
    try:
        is_folder = store_for(uri).stat(uri).is_folder
    except StorageError as error:
        raise UsageError(f"cannot read known hashes from {public_uri(uri)}: {error}") from error
    text = "" if is_folder else read_text(uri, "hash list")
    is_inventory = is_folder or (_ROW.match(text) and "\thash\t" in text)
    return _from_inventory(uri) if is_inventory else _from_list(text, public_uri(uri))


def _from_inventory(uri: str) -> Iterator[bytes]:
    from archiventory.inventory.tables import open_inventory

    # A member that an earlier scan skipped is as known as one that it hashed.
    query = """
        SELECT unhex(value) FROM rows WHERE tool = 'hash' AND property = (
            SELECT property FROM rows WHERE tool = 'hash' AND list_contains($algorithms, property)
            GROUP BY property ORDER BY count(*) DESC, property LIMIT 1)
        UNION ALL
        SELECT unhex(split_part(value, ':', 2)) FROM rows WHERE tool = 'container' AND property = 'known'"""
    with open_inventory(uri) as inventory:
        result = inventory.connection.execute(query, {"algorithms": list(ALGORITHMS.values())})
        if not (digests := result.fetchmany(100_000)):
            raise UsageError(f"{public_uri(uri)} holds no MD5 or SHA hashes; scan with the tool `hash` to get them")
        while digests:
            yield from (digest for (digest,) in digests)
            digests = result.fetchmany(100_000)


def _from_list(text: str, name: str) -> Iterator[bytes]:
    found = False
    for number, line in enumerate(text.split("\n"), 1):
        if match := _LEADING.match(line) or (not line.lstrip().startswith("#") and _TRAILING.search(line)):
            found = True
            yield bytes.fromhex(match[1])
        elif found and line.strip(" \t,;") and not line.lstrip().startswith("#"):  # Before the first, it is a header.
            raise UsageError(f"hash list {name}, line {number}: no MD5 or SHA hash in hexadecimal: {line[:80]!r}")
    if not found:
        raise UsageError(f"hash list {name} holds no MD5 or SHA hash in hexadecimal")
