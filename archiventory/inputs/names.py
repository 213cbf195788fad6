"""Makes the names of sources unique."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count

from archiventory.inputs.source import Source, prefixes


def settle_names(sources: Sequence[Source], held: Mapping[str, str]) -> None:
    """Give full paths to sources whose short names clash. `held` maps paths to names that may not change.

    A name also clashes with one that it is a folder of: `a.zip/b` could be a member of `a.zip`.
    """
    fresh, seen = [], set()
    for source in sources:
        path = source.path
        if path in held and path not in seen:
            source.name = held[path]
        else:
            fresh.append(source)
        seen.add(path)

    uses = Counter([*held.values(), *(source.name for source in fresh)])
    folders = {prefix for name in uses for prefix in prefixes(name)}
    for source in fresh:
        if uses[source.name] > 1 or source.name in folders or any(prefix in uses for prefix in prefixes(source.name)):
            source.name = source.path

    # Even full paths can clash: those of URLs once their secrets are gone, or `%01` beside a control character.
    taken = set(held.values())
    folders = {prefix for name in (*taken, *(source.name for source in fresh)) for prefix in prefixes(name)}
    for source in fresh:
        name, numbers = source.name, count(2)
        while source.name in taken or source.name in folders:
            source.name = f"{name}#{next(numbers)}"
        taken.add(source.name)
