"""What people and views need to know of each PUID."""

from typing import Any

from identifiers.pronom.compiled import load_tables
from identifiers.pronom.releases import pinned


def format_table(folder: str = "") -> dict[str, dict[str, Any]]:
    """Each PUID's name, version, first MIME type, extensions, and the method by which DROID finds it."""
    tables = load_tables(pinned(folder))
    methods = dict.fromkeys(tables.puids, "Signature") | dict.fromkeys(tables.container_puids, "Container")
    return {
        puid: {
            "name": known.name,
            "version": known.version,
            "mime": known.mime,
            "method": methods.get(puid, "Extension"),
            "extensions": list(known.extensions),
        }
        for puid, known in tables.formats.items()
    }
