"""WAT records: JSON that describes a record of another WARC, with the links that were found in it."""

import html
import re
from html.entities import html5

import msgspec

from identifiers.web.page import Page, resolve, resolve_all

_LINK_PATHS = ("A@/href", "AREA@/href")
_IMAGE_PATH = "IMG@/src"
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6}|[A-Za-z][A-Za-z0-9]*);")


def _key(field: str) -> str:
    """payload_metadata is Payload-Metadata."""
    return "-".join(
        word.upper() if word in ("warc", "http", "html", "uri") else word.title() for word in field.split("_")
    )


class _Part(msgspec.Struct, rename=_key, frozen=True):
    pass


class _Link(msgspec.Struct, gc=False):
    path: str = ""
    url: str = ""
    href: str = ""
    """Stands for `url` in some early crawls."""


class _Head(_Part, frozen=True):
    base: str = ""
    link: tuple[_Link, ...] = ()


class _Html(_Part, frozen=True):
    head: _Head = _Head()
    links: tuple[_Link, ...] = ()


class _Message(_Part, frozen=True):
    status: str | int = ""


class _Response(_Part, frozen=True):
    response_message: _Message = _Message()
    html_metadata: _Html | None = None


class _Payload(_Part, frozen=True):
    http_response_metadata: _Response = _Response()


class _Header(_Part, frozen=True):
    warc_target_uri: str = ""
    target_uri: str = ""


class _Envelope(_Part, frozen=True):
    warc_header_metadata: _Header = _Header()
    arc_header_metadata: _Header = msgspec.field(default=_Header(), name="ARC-Header-Metadata")
    payload_metadata: _Payload = _Payload()


class _Gzip(_Part, frozen=True):
    deflate_length: str | int = ""


class _Container(_Part, frozen=True):
    filename: str = ""
    offset: str | int = ""
    gzip_metadata: _Gzip = _Gzip()


class Wat(_Part, frozen=True):
    envelope: _Envelope
    container: _Container = _Container()

    @property
    def facts(self) -> dict[str, str]:
        """Of the record that is described, named as a payload's facts are."""
        envelope = self.envelope
        return {
            "url": (envelope.warc_header_metadata.warc_target_uri or envelope.arc_header_metadata.target_uri).strip(
                "<>"
            ),
            "status": str(envelope.payload_metadata.http_response_metadata.response_message.status),
            "warc": self.container.filename,
            "offset": str(self.container.offset),
            "length": str(self.container.gzip_metadata.deflate_length),
        }

    def page(self, url: str) -> Page:
        found = self.envelope.payload_metadata.http_response_metadata.html_metadata
        if found is None:
            return Page()
        base = resolve(url, _unescaped(found.head.base)) or url

        def urls(*paths: str) -> list[str]:
            links = (link for link in found.links + found.head.link if link.path in paths)
            return resolve_all(base, [_unescaped(link.url or link.href) for link in links])

        return Page(links=urls(*_LINK_PATHS), relations=urls("LINK@/href"), images=urls(_IMAGE_PATH))


def _unescaped(reference: str) -> str:
    """Until June 2019, Common Crawl kept a page's `&amp;`. Only whole entities count: `&copy=1` is a query's field."""
    return _ENTITY.sub(_character, reference) if ";" in reference else reference


def _character(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]) if entity[0][1] == "#" else html5.get(entity[0][1:], entity[0])


_DECODER = msgspec.json.Decoder(Wat)


def read_wat(block: bytes) -> Wat | None:
    """None for a metadata record of another kind."""
    if not (block[:64].lstrip().startswith(b"{") and b'"Envelope"' in block):
        return None
    return _DECODER.decode(block.decode(errors="replace"))
