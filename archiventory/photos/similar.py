"""Finds the images whose metadata is like that of one image, by Metadata Digger's rules."""

import os
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from archiventory.errors import UsageError
from archiventory.inventory.tables import Inventory
from archiventory.photos.similarity_rules import Rule, tag_key
from archiventory.rows import clean
from archiventory.views.names import suggestion

_BATCH = 50_000
_VALUES = "SELECT identifier, property, value FROM rows WHERE tool = 'exif' AND list_contains(?::VARCHAR[], property)"
_COLUMNS = {"identifier": "VARCHAR", "passing": "INTEGER", "distance": "DOUBLE", "passed": "VARCHAR"}

_Distances = dict[int, Fraction]
"""For each rule that an image passes, by its position, how far the image is from the base."""


def find_similar(inventory: Inventory, base: str, rules: Sequence[Rule], min_passing: int) -> str:
    """A query for the images that pass enough rules: those that pass most first, and among them the nearest."""
    names = [name for (name,) in inventory.sql("SELECT DISTINCT property FROM rows WHERE tool = 'exif'").fetchall()]
    if not names:
        raise UsageError(f"{inventory.uri} has no image metadata; make it with `scan --add exif`")
    tags = _base_tags(inventory, base)
    wanted = [_base_values(rule, tags, base) for rule in rules]

    @lru_cache(1 << 16)
    def passed_by(name: str, value: str) -> _Distances:
        key = tag_key(name)
        measured = ((n, rule.distance(value, wanted[n])) for n, rule in enumerate(rules) if rule.key == key)
        return {n: distance for n, distance in measured if distance is not None}

    passed: dict[str, _Distances] = defaultdict(dict)
    compared = [name for name in names if any(tag_key(name) == rule.key for rule in rules)]
    rows = inventory.connection_for(_VALUES).execute(_VALUES, [compared])
    while batch := rows.fetchmany(_BATCH):
        for identifier, name, value in batch:
            for n, distance in passed_by(name, value).items():
                passed[identifier][n] = min(distance, passed[identifier].get(n, distance))

    matches = [_match(identifier, found, rules) for identifier, found in passed.items() if len(found) >= min_passing]
    inventory.create_table("matches", matches, _COLUMNS)
    return "FROM matches ORDER BY passing DESC, distance, identifier"


def _match(identifier: str, distances: _Distances, rules: Sequence[Rule]) -> dict[str, object]:
    # Tags have different units, so each distance counts as a share of its rule's maximum.
    shares = sum(float(distance / rules[n].maximum) for n, distance in distances.items() if distance)
    passed = "; ".join(rules[n].text for n in sorted(distances))
    return {"identifier": identifier, "passing": len(distances), "distance": round(shares, 6), "passed": passed}


def _base_tags(inventory: Inventory, base: str) -> list[tuple[str, str]]:
    if os.path.isfile(base):
        return _read_file(base)
    query = "SELECT property, value FROM rows WHERE tool = 'exif' AND identifier = ?"
    if not (found := inventory.sql(query, [clean(base)]).fetchall()):
        raise UsageError(f"{base} is neither a file nor the identifier of an image in {inventory.uri}")
    return found


def _read_file(path: str) -> list[tuple[str, str]]:
    from archiventory.api import scan_sources
    from archiventory.inputs import Source
    from archiventory.scanning.plan import Plan
    from archiventory.settings import Settings

    plan = Plan.of(Settings(tools=("exif",)), open_containers=False)
    plan.prepare()
    rows = list(scan_sources([Source(clean(os.path.basename(path)), os.path.realpath(path))], plan, cores=1))
    if failure := next((row.value for row in rows if row.property == "error"), None):
        raise UsageError(f"cannot read the metadata of {path}: {failure}")
    return [(row.property, row.value) for row in rows]


def _base_values(rule: Rule, tags: Sequence[tuple[str, str]], base: str) -> list[str]:
    if not (values := [value for name, value in tags if tag_key(name) == rule.key]):
        hint = suggestion(rule.tag, dict(tags)) or "`archiventory identify --add exif FILE` shows a file's tags"
        raise UsageError(f"{base} has no tag {rule.tag}; {hint}")
    if all(rule.distance(value, [value]) is None for value in values):
        raise UsageError(f"in {base}, {rule.tag} is {values[0]!r}, which is no number; compare it as a STRING")
    return values
