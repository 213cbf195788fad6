"""A rule of `similar`: a tag, how to read its values, and how far apart two may be."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from archiventory.errors import UsageError
from archiventory.views.names import bare_name

_DECIMAL = r"(?:\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})(?:E[+-]?\d{1,2})?"
_RULE = re.compile(rf"(.+?)\s*:\s*(STRING|INT|LONG|FLOAT)\s*(?::\s*({_DECIMAL}(?:/\d*[1-9]\d*)?))?", re.I | re.A)
_PLAIN = re.compile(rf"-?{_DECIMAL}", re.A)
_NUMBER = re.compile(rf"(-?{_DECIMAL})(?:/({_DECIMAL}))?", re.I | re.A)
_ANGLE = re.compile(rf"(-?)({_DECIMAL})° ({_DECIMAL})' ({_DECIMAL})\"", re.A)
_DAY = re.compile(r"(\d{4})[:-](\d\d)[:-](\d\d)", re.A)
_CLOCK = re.compile(r"(\d\d):(\d\d):(\d\d(?:\.\d{1,9})?)", re.A)
_DIGGERS_TAGS = {"gpsmdlocationlatf": "gpslatitude", "gpsmdlocationlongf": "gpslongitude"}


class Rule(NamedTuple):
    text: str
    tag: str
    kind: str
    maximum: Fraction

    @classmethod
    def parse(cls, text: str) -> "Rule":
        if not (parts := _RULE.fullmatch(text.strip())):
            raise UsageError(
                f"cannot read the rule {text!r}; write Directory.Tag:TYPE[:max], where TYPE is STRING, INT, LONG or "
                "FLOAT and max is a number such as 2, 0.5 or 1/250"
            )
        return cls(parts[0], parts[1], parts[2].upper(), number_in(parts[3] or "") or Fraction(0))

    @property
    def key(self) -> str:
        return tag_key(self.tag)

    def distance(self, value: str, base_values: Sequence[str]) -> Fraction | None:
        """How far a value is from the nearest of the base image's. None if it does not pass."""
        if self.kind == "STRING":
            limit = min(int(self.maximum), 1 << 30)
            distances = [Fraction(Levenshtein.distance(value, base, score_cutoff=limit)) for base in base_values]
        elif _PLAIN.fullmatch(value) and self._is_far(float(value), base_values):
            return None
        elif (number := self._number(value)) is not None:
            distances = [abs(number - base) for base in map(self._number, base_values) if base is not None]
        else:
            return None
        return min((distance for distance in distances if distance <= self.maximum), default=None)

    def _is_far(self, number: float, base_values: Sequence[str]) -> bool:
        """Exact fractions are slow, and most coordinates are nowhere near. The margin covers rounding and cutting."""
        reach = float(self.maximum) + (0 if self.kind == "FLOAT" else 1) + 1e-9 * (1 + abs(number))
        return all(abs(number - float(base)) > reach for base in map(self._number, base_values) if base is not None)

    def _number(self, value: str) -> Fraction | None:
        number = number_in(value)
        return number if number is None or self.kind == "FLOAT" else Fraction(int(number))


@cache
def tag_key(name: str) -> str:
    """Digger leaves the punctuation out of names, so rules match without it, and in any case."""
    key = bare_name(name.removeprefix("exif.").removeprefix("md_"))
    return _DIGGERS_TAGS.get(key, key)


@lru_cache
def number_in(prose: str) -> Fraction | None:
    """The number in `640 pixels`, `1/250 sec` or `f/2.8`. An angle gives degrees, and a date or time seconds."""
    if angle := _ANGLE.match(prose):
        return _sexagesimal(*angle.groups()[1:]) * (-1 if angle[1] else 1)
    if (day := _DAY.match(prose)) or _CLOCK.match(prose):
        try:
            midnight = int(datetime.fromisoformat("-".join(day.groups())).replace(tzinfo=UTC).timestamp()) if day else 0
        except ValueError:
            return None
        clock = _CLOCK.match(prose, day.end() + 1 if day else 0)
        return midnight + (_sexagesimal(*clock.groups()) * 3600 if clock else Fraction(0))
    if (number := _NUMBER.search(prose)) and (divisor := Fraction(number[2] or 1)):
        return Fraction(number[1]) / divisor
    return None


def _sexagesimal(whole: str, minutes: str, seconds: str) -> Fraction:
    return Fraction(whole) + Fraction(minutes) / 60 + Fraction(seconds) / 3600
