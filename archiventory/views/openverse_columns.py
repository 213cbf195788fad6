"""The columns of Openverse's image TSV, version 001, in order, with their types in its `image` table."""

NULL = r"\N"
COLUMNS = {
    "foreign_identifier": "varchar(3000)",
    "foreign_landing_url": "varchar(1000)",
    "url": "varchar(3000)",
    "thumbnail": "varchar(3000)",
    "filetype": "varchar(5)",
    "filesize": "integer",
    "license": "varchar(50)",
    "license_version": "varchar(25)",
    "creator": "varchar(2000)",
    "creator_url": "varchar(2000)",
    "title": "varchar(5000)",
    "meta_data": "jsonb",
    "tags": "jsonb",
    "category": "varchar(80)",
    "watermarked": "boolean",
    "provider": "varchar(80)",
    "source": "varchar(80)",
    "ingestion_type": "varchar(80)",
    "width": "integer",
    "height": "integer",
}
REQUIRED = ("foreign_identifier", "foreign_landing_url", "url", "license", "license_version")
LONGEST = {name: int(kind[8:-1]) for name, kind in COLUMNS.items() if kind.startswith("varchar")}
