"""What the DROID and siegfried formats share: a record a file, with PRONOM's facts for each of its formats."""

from collections.abc import Sequence

from archiventory.errors import UsageError
from archiventory.inventory.tables import Inventory
from archiventory.views.properties import PRONOM_TOOLS, FoundProperty, first_hash, having, properties_of
from archiventory.views.selection import Selection

# Each distinct answer is looked up once.
_ANSWERS = """
    CREATE OR REPLACE TABLE answers AS
    SELECT puids AS answer, list({
        puid: puid, name: coalesce(name, ''), version: coalesce(version, ''), method: coalesce(method, 'Signature'),
        mime: coalesce(formats.mime, known_type(given), '')} ORDER BY place) AS matches
    FROM (
        SELECT puids, unnest(puids) AS puid, unnest(mimes) AS given, generate_subscripts(puids, 1) AS place
        FROM (SELECT puids, any_value("droid.mime") AS mimes FROM typed_entries GROUP BY puids)
    ) LEFT JOIN formats USING (puid)
    WHERE puid <> 'fmt/0' GROUP BY puids"""


def identified_files(
    inventory: Inventory, selection: Selection, algorithms: Sequence[str]
) -> tuple[str, FoundProperty | None]:
    """SQL from FROM on, and the first of the hashes that is present.

    Beside the columns of `typed_entries` it has `matches` (a list of PRONOM formats, or NULL), `digest`, `is_mismatch`
    and `input` (the ledger's entry). A revisit is no file. What could not be read is there, with its error.
    """
    present = properties_of(inventory)
    tools = {found.tool for found in present} - {"container"}
    if tools and tools.isdisjoint(PRONOM_TOOLS):
        raise UsageError("this format needs PRONOM identifiers; scan with the tool droid")
    digest = first_hash(present, algorithms)
    inventory.connection.execute(_ANSWERS)
    source = f"""FROM (
        SELECT e.*, matches, input, {digest.first_value if digest else "NULL::VARCHAR"} AS digest,
            values_in(other, 'droid', 'extension_mismatch') IS NOT NULL AS is_mismatch
        FROM typed_entries AS e LEFT JOIN answers ON answer = puids LEFT JOIN inputs AS input ON input.name = container
        WHERE kind <> 'revisit' AND (kind <> 'input' OR e.errors IS NOT NULL)
            AND {having(present, selection.require)})"""
    return source, digest
