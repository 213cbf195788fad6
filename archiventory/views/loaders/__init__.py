"""The loaders of `load`, one module each. The first whose test passes is used."""

import argparse
import pkgutil
from collections.abc import Callable

Loader = Callable[[argparse.Namespace], str]
"""Takes the command's arguments, of which `inventory` is the source and `url` the target. Gives a closing line."""

_LOADERS: dict[str, Callable[[argparse.Namespace], bool]] = {
    "openverse:load": lambda args: pkgutil.resolve_name(f"{__name__}.openverse:applies")(args),
    "solr:load": lambda args: args.url.lower().startswith(("http://", "https://")),
    "sql:load": lambda args: True,
}


class PartlyLoaded(Exception):
    """A load finished without some of its input. The message stands for the closing line."""


def choose_loader(args: argparse.Namespace) -> Loader:
    name = next(name for name, applies in _LOADERS.items() if applies(args))
    loader: Loader = pkgutil.resolve_name(f"{__name__}.{name}")
    return loader
