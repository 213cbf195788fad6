"""DROID's CSV, one row a file: further formats repeat the last four columns."""

import re

from archiventory.containers.registry import installed_formats
from archiventory.inventory.tables import Inventory
from archiventory.inventory.tables.sql import literal
from archiventory.views.exports.identified import identified_files
from archiventory.views.selection import Selection
from archiventory.views.spreadsheet import UNQUOTED, copy_lines, inert

_FORMAT_COLUMNS = {"PUID": "puid", "MIME_TYPE": "mime", "FORMAT_NAME": "name", "FORMAT_VERSION": "version"}
# demystify splits the file into lines before it parses them, and drops a row that holds a quotation mark.
_UNREADABLE = '"\t\n\r\u2028\u2029'

_MACROS = r"""
    CREATE OR REPLACE MACRO uri_path(text) AS replace(replace(url_encode(text), '%2F', '/'), '%3A', ':');
    CREATE OR REPLACE MACRO file_uri(path) AS
        CASE WHEN contains(path, '://') THEN path ELSE 'file:/' || uri_path(ltrim(path, '/')) END"""
_DROIDS_SCHEMES = {"7z": "sevenz", "gzip": "gz", "bzip2": "bz"}
_IN_NAME = r"\b[^/]*$"
_PLACE = "coalesce(input.path, container)"
_KEY = "identifier[length(container) + 2:]"


def write(inventory: Inventory, selection: Selection, path: str) -> None:
    source, digest = identified_files(inventory, selection, ("sha256", "sha1", "md5"))
    # Under DROID's plain `HASH`, demystify takes all files for copies of one, and its text report fails.
    hash_column = f"{digest.name.upper() if digest else 'SHA1'}_HASH"
    texts = {"FILE_PATH": f"{_PLACE} || identifier[length(container) + 1:]", "NAME": "coalesce(nullif(name, ''), url)"}
    columns = {
        "ID": "row_number() OVER ()",
        "PARENT_ID": "''",
        "URI": f"""CASE WHEN identifier = container THEN file_uri({_PLACE})
            ELSE {_scheme()} || ':' || file_uri({_PLACE}) || '!/' || uri_path({_KEY}) END""",
        **texts,
        "METHOD": "matches[1].method",
        "STATUS": """CASE WHEN puids IS NOT NULL AND kind <> 'input' THEN 'Done'
            WHEN errors IS NOT NULL THEN 'Error' ELSE 'Not done' END""",
        "SIZE": "size",
        "TYPE": "CASE WHEN kind = 'input' THEN 'Container' ELSE 'File' END",
        "EXT": "extension",
        "LAST_MODIFIED": "strftime(date, '%Y-%m-%dT%H:%M:%S')",
        "EXTENSION_MISMATCH": "is_mismatch",
        hash_column: "digest",
        "FORMAT_COUNT": "coalesce(len(matches), 0)",
    }
    values = ", ".join(f"coalesce(({sql})::VARCHAR, '') AS _{name}" for name, sql in columns.items())
    cells = [_cell(f"_{name}") if name in ("URI", "EXT", hash_column, *texts) else f"_{name}" for name in columns]
    one_format = """ || '","' || """.join(_cell(f"found.{field}") for field in _FORMAT_COLUMNS.values())
    cells.append(f"""coalesce(array_to_string([{one_format} FOR found IN matches], '","'), '","","","')""")
    query = f"""SELECT '"' || concat_ws('","', {", ".join(cells)}) || '"' FROM (SELECT {values}, matches {source})"""
    header = ",".join(f'"{name}"' for name in (*columns, *_FORMAT_COLUMNS))
    inventory.connection.execute(_MACROS)
    copy_lines(inventory.connection, query, header + "\n", "\n", path, UNQUOTED)


def _scheme() -> str:
    """The input's format. A file of rows has no ledger, so there its name must tell."""
    by_name = " ".join(
        f"WHEN regexp_matches(container, {literal(f'(?i){re.escape(suffix)}{_IN_NAME}')}) THEN {literal(format.name)}"
        for format in installed_formats()
        for suffix in format.suffixes
    )
    known = "nullif(nullif(input.format, ''), 'file')"
    name = f"coalesce({known}, CASE {by_name} ELSE 'zip' END)"
    renamed = " ".join(f"WHEN {literal(ours)} THEN {literal(theirs)}" for ours, theirs in _DROIDS_SCHEMES.items())
    return f"CASE {name} {renamed} ELSE {name} END"


def _cell(text: str) -> str:
    safe = inert(text)
    for character in _UNREADABLE:
        safe = f"replace({safe}, chr({ord(character)}), url_encode(chr({ord(character)})))"
    return safe
