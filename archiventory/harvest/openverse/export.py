"""Openverse's two files, from the rows of the tool `links`: pages that link to Creative Commons, and their images."""

import sys
from importlib.resources import files

from archiventory.errors import UsageError
from archiventory.harvest.openverse.tsv import COLUMNS, LONGEST, NULL
from archiventory.inventory.tables import Inventory
from archiventory.inventory.tables.sql import literal
from archiventory.views.selection import Selection

_FROM_PAGES = {
    "foreign_identifier": "image",
    "foreign_landing_url": "page",
    "url": "image",
    "filetype": "image_filetype(image)",
    "license": "license",
    "license_version": "license_version",
    "meta_data": "json_object('license_url', license_url, 'raw_license_url', raw_license_url)::VARCHAR",
    "provider": "url_host(page)",
    "source": "url_host(page)",
    "ingestion_type": "CASE WHEN is_wat THEN 'commoncrawl' END",
}


def write_cc_links(inventory: Inventory, _: Selection, path: str) -> None:
    _define_views(inventory)
    inventory.connection.execute(f"COPY cc_links TO {literal(path)} (FORMAT parquet)")


def write_image_tsv(inventory: Inventory, _: Selection, path: str) -> None:
    _define_views(inventory)
    database = inventory.connection
    fits = " AND ".join(
        f"length(coalesce({source}, '')) <= {LONGEST[name]}" for name, source in _FROM_PAGES.items() if name in LONGEST
    )
    fields = ", ".join(
        rf"coalesce(replace({_FROM_PAGES[name]}, '\', '\\'), {literal(NULL)})" if name in _FROM_PAGES else literal(NULL)
        for name in COLUMNS
    )
    database.execute(f"CREATE TEMP TABLE images AS SELECT *, {fits} AS fits FROM licensed_images")
    database.execute(f"""
        COPY (SELECT concat_ws(chr(9), {fields}) FROM images WHERE fits AND licenses = 1 ORDER BY page, image)
        TO {literal(path)} (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')""")
    for cause, condition in (
        ("their pages name more than one licence", "licenses > 1"),
        ("an address is too long for Openverse's table", "licenses = 1 AND NOT fits"),
    ):
        ((count,),) = database.execute(f"SELECT count(*) FROM images WHERE {condition}").fetchall()
        if count:
            print(f"archiventory: note: images left out because {cause}: {count:,}", file=sys.stderr)


def _define_views(inventory: Inventory) -> None:
    if inventory.manifest:
        has_links = "links" in inventory.manifest.tools
    else:
        has_links = bool(inventory.sql("FROM rows WHERE tool = 'links' LIMIT 1").fetchall())
    if not has_links:
        raise UsageError(f"{inventory.uri} has no rows of the tool links; scan with --add links or --tools links")
    inventory.connection.execute((files(__package__) / "export.sql").read_text())
