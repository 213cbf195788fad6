from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version
from urllib.parse import quote

from identifiers import Finding, Payload, Property, Tool, ToolOptions
from identifiers.binary.content import MEMORY_BYTES
from identifiers.web.licenses import DOMAIN, is_creative_commons, license_of
from identifiers.web.markup import SNIFFED_BYTES, is_html, read_html
from identifiers.web.page import Page, authority_of, resolve, site_of
from identifiers.web.wat import read_wat

# A file has no address, so it is given one here, and references to its neighbours come out as paths in its container.
_NOWHERE = "https://container.invalid/"
_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
_PAGE_FACTS = ("url", "status", "warc", "offset", "length")


class Links(Tool):
    """Creative Commons links, images and linked hosts, from HTML pages and Common Crawl WAT records."""

    properties = {
        "cc_link": Property("each distinct link to creativecommons.org", repeats=True),
        "license": Property(
            "for each of those that names a licence: the licence, its version and the link, space-separated",
            repeats=True,
        ),
        "image": Property("each distinct image's address", repeats=True),
        "image_variant": Property("further addresses of those images, as from srcset", repeats=True),
        "host_links": Property("another host and the number of links to it, space-separated", repeats=True),
        "page_url": Property("for a page with a cc_link, its address"),
        "page_status": Property("its HTTP status", "integer"),
        "page_warc": Property("the WARC that holds it, if the member is a WAT record"),
        "page_offset": Property("where its record starts in the WARC", "integer"),
        "page_length": Property("bytes that the record takes there", "integer"),
    }
    record_types = frozenset({"metadata"})

    class Options(ToolOptions, frozen=True):
        cc_only: bool = False
        """Give nothing for a page without a cc_link. Most such pages then need not be parsed."""

    def prepare(self) -> Mapping[str, str]:
        return {"engine": f"selectolax {version('selectolax')}"}

    def examine(self, payload: Payload) -> Iterable[Finding]:
        if not (payload.record_type or _is_page(payload)):
            return ()
        data = payload.content.read(0, MEMORY_BYTES)
        findings: list[Finding] = []
        if not self.options.cc_only or DOMAIN.encode() in data.replace(b"\0", b"").lower():  # NULs: UTF-16
            findings = list(_of_wat(data) if payload.record_type else _of_html(data, payload))
        if self.options.cc_only and not any(name == "cc_link" for name, _ in findings):
            findings = []
        if payload.content.size > MEMORY_BYTES and not payload.record_type:
            findings.append(("error", f"only the first {MEMORY_BYTES >> 20} MiB of the page were searched for links"))
        return findings


def _is_page(payload: Payload) -> bool:
    is_named_html = not payload.is_url and payload.name.lower().endswith(_HTML_SUFFIXES)
    return is_named_html or is_html(payload.content.read(0, SNIFFED_BYTES), payload.facts.get("declared_mime", ""))


def _of_html(html: bytes, payload: Payload) -> Iterator[Finding]:
    reference = payload.name if payload.is_url else quote(payload.name.lstrip("/"), errors="surrogateescape")
    url = resolve(_NOWHERE, reference) or _NOWHERE
    return _findings(read_html(html, url, payload.facts.get("content_type", "")), url, payload.facts)


def _of_wat(block: bytes) -> Iterator[Finding]:
    if wat := read_wat(block):
        facts = wat.facts
        url = resolve(_NOWHERE, facts["url"]) or _NOWHERE
        yield from _findings(wat.page(url), url, facts)


def _findings(page: Page, url: str, facts: Mapping[str, str]) -> Iterator[Finding]:
    cc_links = dict.fromkeys(filter(is_creative_commons, page.relations + page.links))
    for link in cc_links:
        yield "cc_link", link
        if named := license_of(link):
            yield "license", " ".join((*named, link))
    if cc_links:
        yield from ((f"page_{name}", facts[name]) for name in _PAGE_FACTS if facts.get(name))
    images = dict.fromkeys(page.images, "image")
    images |= {variant: "image_variant" for variant in page.image_variants if variant not in images}
    yield from ((kind, image.removeprefix(_NOWHERE)) for image, kind in images.items())
    own, hosts = site_of(url), Counter(map(authority_of, page.links))
    yield from (("host_links", f"{host} {count}") for host, count in hosts.items() if site_of(f"//{host}") != own)
