"""Libraries that come with an extra, not with every installation."""

from importlib import metadata

from identifiers.tool import MissingRequirement


def require(extra: str, *libraries: str) -> dict[str, str]:
    """Each library's version, found without importing it."""
    try:
        return {name: metadata.version(name) for name in libraries}
    except metadata.PackageNotFoundError as error:
        raise MissingRequirement(
            f"{error.name} is not installed; run `pip install '.[{extra}]'` in archiventory's folder"
        ) from error
