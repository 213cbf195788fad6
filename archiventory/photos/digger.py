"""The field names and types of Metadata Digger's Solr schema."""

import re
from collections.abc import Sequence

from archiventory.views.properties import FoundProperty
from archiventory.views.selection import Naming
from archiventory.views.wide import Column, location_column

_NAMES = {
    "exif.GPS.latitude": "md_gps_md_location_lat_f",
    "exif.GPS.longitude": "md_gps_md_location_long_f",
    "thumbnail.small": "small_thumb",
    "thumbnail.medium": "medium_thumb",
    "labels.label": "labels",
}
_INTEGERS = (
    *("md_jpeg_image_width", "md_jpeg_image_height", "md_gps_gps_satellites"),
    *("md_exif_subifd_exif_image_width", "md_exif_subifd_exif_image_height"),
)
_DATES = ("md_exif_ifd0_datetime", "md_exif_subifd_datetime_original", "md_icc_profile_profile_datetime")
_DAY, _TIME = FoundProperty("exif", "GPS.GPS Date Stamp"), FoundProperty("exif", "GPS.GPS Time-Stamp")
_FILE_TYPE = FoundProperty("exif", "File Type.Detected File Type Name")


def _name_of(found: FoundProperty) -> str | None:
    """None for a property that Digger does not have."""
    if found.key in _NAMES:
        return _NAMES[found.key]
    if found.tool != "exif" or "." not in found.name:
        return None
    directory, _, tag = found.name.partition(".")
    return "md_" + re.sub(r"[ -]", "_", re.sub(r"[^\w -]", "", f"{directory} {tag}")).lower()


def _converted(name: str, text: str) -> Column | None:
    """The column for one of Digger's integers or dates. `text` is SQL for the value."""
    if name in _INTEGERS:
        return Column(name, rf"TRY_CAST(regexp_extract({text}, '^\s*(-?\d+)', 1) AS BIGINT)", "BIGINT")
    return _date(name, text) if name in _DATES else None


def _date(name: str, text: str) -> Column:
    return Column(name, f"try_strptime({text}[:19], ['%Y:%m:%d %H:%M:%S', '%Y-%m-%d %H:%M:%S'])", "TIMESTAMP")


def _derived_columns(kept: Sequence[FoundProperty]) -> list[Column]:
    keys = {found.key for found in kept}
    columns = [Column("file_path", "identifier"), Column("base_path", "container")]
    if _FILE_TYPE.key in keys:
        columns.append(Column("file_type", _FILE_TYPE.first_value))
    if {_DAY.key, _TIME.key} <= keys:
        columns.append(_date("md_gps_datetime", f"({_DAY.first_value} || ' ' || {_TIME.first_value})"))
    if any(found.tool == "exif" for found in kept):
        # `slots` is NULL for what --only left out.
        is_tag = "pair[2] IS NOT NULL AND pair[1].tool = 'exif' AND contains(pair[1].property, '.')"
        tags = f"[pair[1] FOR pair IN list_zip(other, slots) IF {is_tag}]"
        for name, part in (("directory_names", "^([^.]*)"), ("tag_names", r"\.(.*)")):
            names = f"list_sort(list_distinct([regexp_extract(t.property, '{part}', 1) FOR t IN {tags}]))"
            columns.append(Column(name, f"nullif({names}, [])", "VARCHAR[]"))
        columns.append(Column("metadata_content", f"nullif(array_to_string([t.value FOR t IN {tags}], ' '), '')"))
    return columns + location_column("md_gps_md_location", kept)


NAMING = Naming(own_name=_name_of, converted=_converted, more_columns=_derived_columns)
