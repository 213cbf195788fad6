"""Takes URIs apart, and makes them fit to be shown."""

import re

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
# A password may hold a raw / ? or #. Then the text after its colon is no port number.
_USER = re.compile(r"[^/?#@:\[]*:(?![0-9]*(?:[/?#]|$))[^@]*@(?:[^/?#]*@)?|[^/?#]*@")
# In these, ? # and % are ordinary characters of a name.
_LITERAL_SCHEMES = ("file", "hdfs", "webhdfs", "viewfs", "s3", "s3a")
_SECRET = re.compile(
    r"sig|token|key|secret|pass|pwd|auth|cred|hmac|hash|md5|session|jwt|ticket|code|policy|expir|delegation|^[^=]*$",
    re.IGNORECASE,
)
_NAMES_THE_FILE = re.compile(r"(?:file_?)?(?:id|name|path)=|file=|version(?:_?id)?=", re.IGNORECASE)


def scheme_of(uri: str) -> str:
    match = _SCHEME.match(uri)
    return match[1].lower() if match else "file"


def public_uri(uri: str) -> str:
    """The URI without `user:password@`, and without its query if that is signed. Other text is left as it is."""
    scheme = _SCHEME.match(uri)
    if not scheme:
        return uri
    user = _USER.match(uri, scheme.end())
    rest = uri[(user or scheme).end() :]
    if scheme[1].lower() not in _LITERAL_SCHEMES:
        place, _, query = rest.partition("#")[0].partition("?")
        fields = [field for field in query.split("&") if field]
        if any(_SECRET.search("".join(field.partition("=")[:2])) for field in fields):
            fields = [field for field in fields if _NAMES_THE_FILE.match(field)]
        rest = f"{place}?{'&'.join(fields)}" if fields else place
    return scheme[0] + rest


def split(uri: str) -> tuple[str, str]:
    """The authority and the path of a URI whose path is literal. The slash between them belongs to neither."""
    authority, _, path = public_uri(uri).partition("://")[2].partition("/")
    return authority, path
