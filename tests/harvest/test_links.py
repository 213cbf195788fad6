import json

import pytest

from identifiers import Content, Payload
from identifiers.tools.links import Links
from tests.harvest.pages import BY_SA, page, png, wat_record

URL = "https://www.site.example/dir/page?x=1"


def links(data, name=URL, record_type="", cc_only=False, **facts):
    found = {}
    for key, value in Links(Links.Options(cc_only)).examine(
        Payload(Content(data), name, "://" in name, facts, record_type)
    ):
        found.setdefault(key, []).append(value)
    return found


def test_a_page_and_its_wat_record_give_the_same_links():
    targets = [BY_SA, BY_SA, "//Other.example/a", "http://other.example/b", "/own", "//site.example/", "mailto:a@b.c"]
    images = ["a.png", "a.png", "data:image/png;base64,AAAA", "//cdn.example/b.jpg#x"]
    expected = {
        "cc_link": [BY_SA],
        "license": [f"by-sa 4.0 {BY_SA}"],
        "image": ["https://www.site.example/dir/a.png", "https://cdn.example/b.jpg"],
        "host_links": ["creativecommons.org 2", "other.example 2"],
        "page_url": [URL],
        "page_status": ["200"],
        "page_offset": ["1000"],
        "page_length": ["200"],
    }
    assert links(page(targets, images), url=URL, status="200", offset="1000", length="200") == expected
    wat = json.dumps(wat_record(URL, targets, images)).encode()
    assert links(wat, record_type="metadata") == {**expected, "page_warc": ["pages.warc.gz"]}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("/a.jpg?id=8&amp;v&#x3D;5&#38;w=1", "/a.jpg?id=8&v=5&w=1"),
        ("/caf&eacute;.jpg", "/caf%C3%A9.jpg"),
        ("/a.jpg?a=1&copy=2&region;b&order=3", "/a.jpg?a=1&copy=2&region;b&order=3"),
    ],
)
def test_older_wat_records_keep_the_entities_of_the_page(written, meant):
    wat = json.dumps(wat_record(URL, images=[written])).encode()
    assert links(wat, record_type="metadata") == links(page(images=[written]))
    assert links(wat, record_type="metadata") == {"image": [f"https://www.site.example{meant}"]}


def test_the_servers_charset_decides_what_an_address_is():
    html = '<img src="/кот.png">'.encode("koi8-r")
    found = links(html, declared_mime="text/html", content_type="text/html; charset=koi8-r")
    assert found["image"] == ["https://www.site.example/%D0%BA%D0%BE%D1%82.png"]


@pytest.mark.parametrize(
    ("link", "named"),
    [
        ("http://creativecommons.org/licenses/by-nc-sa/2.5/scotland/deed.gd", "by-nc-sa 2.5"),
        ("//WWW.CreativeCommons.org/licenses/BY/3.0", "by 3.0"),
        (" https://creativecommons.org/licenses/by-nd-nc/1.0/?ref=x ", "by-nc-nd 1.0"),
        ("https://creativecommons.org/publicdomain/zero/1.0/legalcode", "cc0 1.0"),
        ("https://creativecommons.org/publicdomain/mark/1.0/", "pdm 1.0"),
        ("https://creativecommons.org/licenses/publicdomain/", "publicdomain N/A"),
        ("https://creativecommons.org/licenses/sampling%2B/1.0/", "sampling+ 1.0"),
        ("https://creativecommons.org/licenses/by/9.0/", None),
        ("https://wiki.creativecommons.org/FAQ", None),
    ],
)
def test_licences(link, named):
    found = links(page([link]))
    (address,) = found["cc_link"]
    assert found.get("license") == (named and [f"{named} {address}"])


def test_a_link_counts_by_its_host():
    starts = ["notcreativecommons.org", "creativecommons.org.example", "creativecommons.org@a.example"]
    starts += [
        "a.example/creativecommons.org",
        "a.example/?to=https://creativecommons.org",
        r"a.example\@creativecommons.org",
    ]
    found = links(page([f"https://{start}/licenses/by/4.0/" for start in starts], extra=f"<!-- <a href={BY_SA}> -->"))
    assert found == {"host_links": ["notcreativecommons.org 1", "creativecommons.org.example 1", "a.example 4"]}


def test_base_head_links_and_responsive_images():
    html = f"""<!-- saved --><HEAD><base href="//b.example/x/"><LINK rel=license HREF="{BY_SA}"></HEAD>
        <picture><source srcset="a.webp, b,c.webp 2x">
        <img src="data:," data-src="a&amp;b.png" srcset="d.png 9w"></picture>
        <img srcset="e.png 1x,f.png 2x"><img src><img src=" "><video><source src="g.mp4"></video>"""
    found = links(html.encode())
    assert found["cc_link"] == [BY_SA]
    assert found["image"] == ["https://b.example/x/a&b.png", "https://b.example/x/e.png"]
    assert [url.rpartition("/")[2] for url in found["image_variant"]] == ["a.webp", "b,c.webp", "d.png", "f.png"]
    head = {"Base": "//b.example/x/", "Link": [{"path": "LINK@/href", "url": BY_SA, "rel": "license"}]}
    found = links(json.dumps(wat_record(URL, images=["a.png"], head=head)).encode(), record_type="metadata")
    assert (found["cc_link"], found["image"]) == ([BY_SA], ["https://b.example/x/a.png"])


def test_a_file_names_its_neighbours_by_their_paths():
    html = page(["next.html"], ["../img/a.png"]).decode().encode("utf-16")
    assert links(html, "site/pages/index.html") == {"image": ["site/img/a.png"]}


def test_cc_only_leaves_out_other_pages():
    licensed = page([BY_SA.upper()], ["a.png"])
    assert links(licensed, cc_only=True) == links(licensed) != {}
    assert links(page(["//a.example/creativecommons.org"], ["a.png"]), cc_only=True) == {}


def test_other_members_give_nothing():
    assert links(png() + page([BY_SA])) == {}
    assert links(b"outlink: " + BY_SA.encode(), record_type="metadata") == {}
    request = {"Envelope": {"WARC-Header-Metadata": {"WARC-Type": "request"}, "Payload-Metadata": {}}}
    assert links(json.dumps(request).encode(), record_type="metadata") == {}
