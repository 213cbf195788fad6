"""Makes the names of sources unique."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from archiventory.inputs.source import Source, prefixes


def settle_names(sources: Sequence[Source], held: Collection[str] = ()) -> None:
    """Give full paths to sources whose short names clash, with each other or with names that are `held` already.

    A name also clashes with one that it is a folder of: `a.zip/b` could be a member of `a.zip`.
    """
    uses = Counter([*held, *(source.name for source in sources)])
    also_folders = _folders(uses) & uses.keys()
    for source in sources:
        lies_in_name = also_folders and not also_folders.isdisjoint(prefixes(source.name))
        if uses[source.name] > 1 or source.name in also_folders or lies_in_name:
            source.name = source.path

    # Even full paths can clash: those of URLs once their queries are gone, or `%01` beside a control character.
    taken, numbers = set(held), Counter[str]()
    taken |= _folders([*held, *(source.name for source in sources)])
    for source in sources:
        name = source.name
        while source.name in taken:
            numbers[name] += 1
            source.name = f"{name}#{numbers[name] + 1}"
        taken.add(source.name)


def _folders(names: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for name in names:
        while (name := name.rpartition("/")[0]) and name not in folders:
            folders.add(name)
    return folders
