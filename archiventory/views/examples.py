"""Makes text from an archive fit to be shown as an example."""

import re

from archiventory.storage import public_uri

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]{1,30}://.*", re.DOTALL)
_INNER_USER = re.compile(r"(?<=://)[^/?#\s]*@|(?<=%3A%2F%2F)(?:(?!%2F)[^/?#\s])*%40", re.IGNORECASE)
# A query, or a session in the path. In an identifier nothing marks its end, so all that follows goes too.
_QUERY = re.compile(r"(\?|(?:;|%3F)(?=[\w.-]+(?:=|%3D))).*", re.DOTALL | re.IGNORECASE)
# A capture's URL need not have slashes (dns:, mailto:), and a fragment can hold a token.
_OTHER_QUERY = re.compile(r"(/\d{14}/[^?]*\?|://[^#]*#(?=.*=)).+", re.DOTALL)


def example_text(text: str, longest: int) -> str:
    """Without the passwords and query strings of URLs, and with its middle cut out if it is too long."""
    text = _OTHER_QUERY.sub(r"\1…", _URL.sub(_public, text), count=1)
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[-(longest // 2 - 1) :]}"


def _public(url: re.Match[str]) -> str:
    # Under this scheme public_uri takes off the user and password, and leaves the query for us to mark.
    scheme, _, rest = url[0].partition("://")
    rest = public_uri(f"file://{rest}").removeprefix("file://")
    return _QUERY.sub(r"\1…", _INNER_USER.sub("", f"{scheme}://{rest}"))
