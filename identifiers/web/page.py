"""A page's addresses, made absolute as a browser would."""

import msgspec
from ada_url import join_url


class Page(msgspec.Struct):
    """Every address is absolute, is http or https, and has neither fragment nor credentials."""

    links: list[str] = []
    """Where a reader can click to, repeats included."""
    frames: list[str] = []
    relations: list[str] = []
    """What the head names, such as <link rel="license">."""
    images: list[str] = []
    """One address for each image."""
    image_variants: list[str] = []
    """Further addresses of those images: other sizes and formats."""


def resolve(base: str, reference: str) -> str:
    """The web address that a reference stands for; empty if it is malformed or has another scheme."""
    try:
        url = join_url(base, reference).partition("#")[0]
    except ValueError:
        return ""
    if not url.startswith(("http://", "https://")):
        return ""
    if "@" in url:
        scheme, _, authority, path = url.split("/", 3)
        return f"{scheme}//{authority.rpartition('@')[2]}/{path}"
    return url


def resolve_all(base: str, references: list[str]) -> list[str]:
    urls = {reference: resolve(base, reference) for reference in set(references) if reference.strip()}
    return [url for reference in references if (url := urls.get(reference))]


def authority_of(url: str) -> str:
    """The host of a resolved address, and its port unless that is the scheme's own."""
    return url.split("/", 3)[2]


def site_of(url: str) -> str:
    """What the addresses of one site have in common: neither the scheme nor a leading `www.` matters."""
    return authority_of(url).removeprefix("www.").removesuffix(".")
