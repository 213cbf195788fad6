"""siegfried's CSV. Brunnhilde counts rows as files, so further formats go into the warning, not into more rows."""

from archiventory.inventory.tables import Inventory
from archiventory.views.exports.identified import identified_files
from archiventory.views.selection import Selection
from archiventory.views.spreadsheet import write_csv

_NO_DATE = "0001-01-01T00:00:00Z"  # Go's zero time. Brunnhilde fails on a blank.
_WARNING = """concat_ws('; ',
    CASE WHEN matches IS NULL AND puids IS NOT NULL THEN 'no match' END,
    'possibilities based on extension are ' || replace(values_in(other, 'droid', 'puid_by_extension')[1], ' ', ', '),
    CASE WHEN len(matches) > 1 THEN 'multiple matches ' || array_to_string(puids, ', ') END,
    CASE WHEN kind = 'skipped' THEN 'skipped, since its hash was known' END,
    CASE WHEN is_mismatch THEN 'extension mismatch' END,
    array_to_string(warnings, '; '))"""


def write(inventory: Inventory, selection: Selection, path: str) -> None:
    source, digest = identified_files(inventory, selection, ("sha256", "sha1", "md5", "sha512"))
    columns = {
        "filename": """coalesce(input.path, container)
            || CASE WHEN identifier <> container THEN '#' || identifier[length(container) + 2:] ELSE '' END""",
        # A blank size and hash would make Brunnhilde take all unread files for copies of each other.
        "filesize": "CASE WHEN is_examined(kind) THEN size ELSE 0 END",
        "modified": f"coalesce(strftime(date, '%Y-%m-%dT%H:%M:%SZ'), '{_NO_DATE}')",
        "errors": "array_to_string(errors, '; ')",
        **({digest.name: "digest"} if digest else {}),
        "namespace": "'pronom'",
        "id": "coalesce(matches[1].puid, 'UNKNOWN')",
        "format": "matches[1].name",
        "version": "matches[1].version",
        "mime": "matches[1].mime",
        "basis": "matches[1].method.lower().replace('signature', 'byte') || ' match'",
        "warning": _WARNING,
    }
    write_csv(inventory.connection, list(columns), list(columns.values()), source, path, for_excel=False)
