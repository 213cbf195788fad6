from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version
from urllib.parse import quote

from identifiers import Finding, Payload, Tool
from identifiers.content import MEMORY_BYTES
from identifiers.web.licenses import is_creative_commons, license_of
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
        "cc_link": "each distinct link to creativecommons.org",
        "license": "for each of those that names a licence: the licence, its version and the link, space-separated",
        "image": "each distinct image's address",
        "image_variant": "further addresses of those images, as from srcset",
        "host_links": "another host and the number of links to it, space-separated",
        "page_url": "for a page with a cc_link, its address",
        "page_status": "its HTTP status",
        "page_warc": "the WARC that holds it, if the member is a WAT record",
        "page_offset": "where its record starts in the WARC",
        "page_length": "bytes that the record takes there",
    }
    record_types = frozenset({"metadata"})

    def prepare(self) -> Mapping[str, str]:
        return {"engine": f"selectolax {version('selectolax')}"}

    def examine(self, payload: Payload) -> Iterable[Finding]:
        content, facts = payload.content, payload.facts
        if payload.record_type:
            wat = read_wat(content.read(0, MEMORY_BYTES))
            if wat is None:
                return ()
            url = resolve(_NOWHERE, wat.facts["url"]) or _NOWHERE
            return _findings(wat.page(url), url, wat.facts)
        declared = facts.get("declared_mime", "")
        is_named_html = not payload.is_url and payload.name.lower().endswith(_HTML_SUFFIXES)
        if not (is_named_html or is_html(content.read(0, SNIFFED_BYTES), declared)):
            return ()
        reference = payload.name if payload.is_url else quote(payload.name.lstrip("/"), errors="surrogateescape")
        url = resolve(_NOWHERE, reference) or _NOWHERE
        findings = list(_findings(read_html(content.read(0, MEMORY_BYTES), url, declared), url, facts))
        if content.size > MEMORY_BYTES:
            findings.append(("error", f"only the first {MEMORY_BYTES >> 20} MiB of the page were searched for links"))
        return findings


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
    own = site_of(url)
    hosts = Counter(authority_of(link) for link in page.links if site_of(link) != own)
    yield from (("host_links", f"{host} {count}") for host, count in hosts.items())
