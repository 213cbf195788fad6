"""CSV, JSON Lines and Parquet: the rows as they are, or one row a member."""

from archiventory.inventory.tables import Inventory
from archiventory.inventory.tables.sql import HEADER, literal, quoted
from archiventory.rows import Row
from archiventory.views import spreadsheet
from archiventory.views.properties import having, is_one_of, named, properties_of
from archiventory.views.selection import Selection
from archiventory.views.wide import LIST_SEPARATOR, Wide, by_slot, json_object, plain_columns, wide_table

_MANY_COLUMNS = 200
_GROUP_BYTES = 48 << 20
_GROUP_ROWS = (2048, 122_880)


def write_csv(inventory: Inventory, selection: Selection, path: str) -> None:
    table = _table(inventory, selection)
    header = [column.name for column in table.columns] if selection.wide else HEADER
    cells = [
        f"array_to_string({column.for_text}, '{LIST_SEPARATOR}')" if column.type.endswith("[]") else column.for_text
        for column in table.columns
    ]
    connection = inventory.connection_for(table.source)
    sparse = {column.slot: str(place) for place, column in enumerate(table.columns) if column.slot is not None}
    if len(sparse) < _MANY_COLUMNS:
        spreadsheet.write_csv(connection, header, cells, table.source, path, for_excel=True)
        return
    dense = [place for place, column in enumerate(table.columns) if column.slot is None]
    places = f"list_concat({dense}, {by_slot(sparse)})"
    texts = f"list_concat([{', '.join(f'({cells[place]})::VARCHAR' for place in dense)}], texts)"
    spreadsheet.write_sparse_csv(connection, header, places, texts, table.source, path)


def write_jsonl(inventory: Inventory, selection: Selection, path: str) -> None:
    table = _table(inventory, selection)
    if selection.wide:
        _copy(inventory, table.select([json_object(table.columns)]), path, f"csv, HEADER false, {spreadsheet.UNQUOTED}")
    else:
        _copy(inventory, table.select(Row._fields), path, "json")


def write_parquet(inventory: Inventory, selection: Selection, path: str) -> None:
    table = _table(inventory, selection)
    # A row group waits in memory, so wide or heavy rows get smaller ones.
    members = max((1, *(found.members for found in table.properties)))
    row_bytes = 16 * len(table.columns) + sum(found.bytes for found in table.properties) // members
    fewest, most = _GROUP_ROWS
    query = table.select(f"{column.sql} AS {quoted(column.name)}" for column in table.columns)
    _copy(inventory, query, path, f"parquet, ROW_GROUP_SIZE {max(fewest, min(most, _GROUP_BYTES // row_bytes))}")


def _copy(inventory: Inventory, query: str, path: str, options: str) -> None:
    inventory.connection_for(query).execute(f"COPY ({query}) TO {literal(path)} (FORMAT {options})")


def _table(inventory: Inventory, selection: Selection) -> Wide:
    if selection.wide:
        return wide_table(inventory, selection, plain_columns("identifier", "container", "kind"))
    present = properties_of(inventory) if selection.only or selection.require else []
    source = "FROM rows WHERE true"
    if selection.only:
        source += f" AND {is_one_of(named(present, selection.only, '--only'))}"
    if selection.require:
        source += f" AND identifier IN (SELECT identifier FROM entries WHERE {having(present, selection.require)})"
    return Wide(plain_columns(*Row._fields), source, [])
