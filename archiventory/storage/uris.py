"""Takes URIs apart, and makes them fit to be shown."""

import re

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
# A password may hold a raw / ? or #. Then the text after its colon is no port number.
_USER = re.compile(r"[^/?#@:\[]*:(?![0-9]*(?:[/?#]|$))[^@]*@(?:[^/?#]*@)?|[^/?#]*@")
# In these, ? # and % are ordinary characters of a name.
_LITERAL_SCHEMES = ("file", "hdfs", "webhdfs", "viewfs", "s3", "s3a")
_PARAMETERS = re.compile(r";[^/]*")


def scheme_of(uri: str) -> str:
    match = _SCHEME.match(uri)
    return match[1].lower() if match else "file"


def public_uri(uri: str) -> str:
    """The URI without `user:password@`, and a URL without its query and `;` parameters. Other text is left as it is.

    No name tells whether a parameter is a secret, so none is kept.
    """
    uri = without_login(uri)
    return uri if scheme_of(uri) in _LITERAL_SCHEMES else _PARAMETERS.sub("", uri.partition("?")[0])


def without_login(uri: str) -> str:
    """All that tells a server which file is meant."""
    if not (scheme := _SCHEME.match(uri)):
        return uri
    rest = uri[(_USER.match(uri, scheme.end()) or scheme).end() :]
    return scheme[0] + (rest if scheme[1].lower() in _LITERAL_SCHEMES else rest.partition("#")[0].removesuffix("?"))


def split(uri: str) -> tuple[str, str]:
    """The authority and the path of a URI whose path is literal. The slash between them belongs to neither."""
    authority, _, path = public_uri(uri).partition("://")[2].partition("/")
    return authority, path
