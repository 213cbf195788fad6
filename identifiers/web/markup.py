"""The addresses in HTML."""

import contextlib
import re

from selectolax.lexbor import LexborHTMLParser

from identifiers.web.page import Page, resolve, resolve_all

HTML_TYPES = ("text/html", "application/xhtml+xml")
SNIFFED_BYTES = 4096

_OPENING = re.compile(
    rb"(?:\xef\xbb\xbf|\s|<\?.*?>|<!--.*?-->)*+"
    rb"<(?:!doctype\s+html|html|head|body|title|meta|link|script|style|iframe|table|div|font|img|h1|br|a|b|p)[\s/>]",
    re.IGNORECASE | re.DOTALL,
)
# An address in a srcset may hold commas, but neither starts nor ends with one. Its descriptors run to the next comma.
_CANDIDATE = re.compile(r"([^\s,](?:\S*[^\s,])?)[^,]*")
_CHARSET = re.compile(r"""charset=["']?([\w-]+)""", re.IGNORECASE)
_REFRESH = re.compile(r"""[\d.\s]*[;,]\s*(?:url\s*=\s*)?["']?([^"']*)""", re.IGNORECASE)


def is_html(start: bytes, declared_mime: str) -> bool:
    return declared_mime.lower().startswith(HTML_TYPES) or bool(_OPENING.match(start, 0, SNIFFED_BYTES))


def _as_declared(html: bytes, content_type: str) -> bytes | str:
    """The server's word on the encoding comes before the page's own, which the parser sees to."""
    if charset := _CHARSET.search(content_type):
        with contextlib.suppress(LookupError, ValueError):
            return html.decode(charset[1], "replace")
    return html


def read_html(html: bytes, url: str, content_type: str) -> Page:
    tree = LexborHTMLParser(_as_declared(html, content_type), encoding=True)

    def values(selector: str, attribute: str) -> list[str]:
        return [node.attrs.get(attribute) or "" for node in tree.css(selector)]

    base = resolve(url, next(iter(values("base[href]", "href")), "")) or url
    refreshes = map(_REFRESH.match, values('meta[http-equiv="refresh" i]', "content"))
    page = Page(
        links=resolve_all(base, values("a[href], area[href]", "href")),
        frames=resolve_all(base, values("frame[src], iframe[src]", "src") + [found[1] for found in refreshes if found]),
        relations=resolve_all(base, values("link[href]", "href")),
    )
    for node in tree.css("img, picture source, input[type=image i]"):
        given = node.attributes
        # Pages that load images lazily keep a placeholder in src, and the real address in data-src.
        references = [given.get("data-src") or "", given.get("src") or ""]
        references += _CANDIDATE.findall(f"{given.get('srcset') or ''} , {given.get('data-srcset') or ''}")
        urls = resolve_all(base, references)
        first_variant = 0 if node.tag == "source" else 1
        page.images += urls[:first_variant]
        page.image_variants += urls[first_variant:]
    return page
