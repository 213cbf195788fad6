"""Every address that a page here names is one of the test's own servers. PUBLIC stands for the open web."""

import socket

import pytest
from aiohttp.abc import AbstractResolver

from archiventory.errors import ArchiventoryError
from archiventory.harvest.crawler.addresses import is_public
from tests.harvest.pages import page, png
from tests.harvest.site import Site, answer, redirect
from tests.harvest.test_crawl import responses, run

PUBLIC, PRIVATE = "127.0.0.2", "127.0.0.1"


class Names(AbstractResolver):
    """Takes each name's addresses from a table."""

    def __init__(self, table):
        self.table = table

    async def resolve(self, host, port=0, family=socket.AF_INET):
        common = {"hostname": host, "port": port, "family": socket.AF_INET, "proto": 0, "flags": socket.AI_NUMERICHOST}
        return [{"host": address, **common} for address in self.table[host]]

    async def close(self):
        pass


@pytest.fixture
def sites():
    with Site(PRIVATE) as private, Site(PUBLIC, private.server_port) as public:
        yield public, private
        assert private.connections == 0


def run_public(public, folder, names):
    return run(f"http://site.test:{public.server_port}/", folder, is_allowed=PUBLIC.__eq__, resolver=Names(names))


def test_a_public_page_cannot_lead_to_a_private_address_or_a_file(sites, tmp_path):
    public, private = sites
    port = private.server_port
    (local := tmp_path / "local.png").write_bytes(png(9))
    spellings = (PRIVATE, "inside.test", "both.test", "2130706433", "0x7f.1", f"site.test@{PRIVATE}")
    images = [f"http://{host}:{port}/{number}.png" for number, host in enumerate(spellings)]
    public.routes = {
        "/": page([private.url, "/away", local.as_uri()], [*images, "/inward", "/to-file", local.as_uri(), "/own.png"]),
        "/away": redirect(private.url),
        "/inward": redirect(f"{private.url}/a.png"),
        "/to-file": redirect(local.as_uri()),
        "/own.png": png(1),
        "/2.png": png(2),
    }
    names = {"site.test": [PUBLIC], "inside.test": [PRIVATE], "both.test": [PRIVATE, PUBLIC]}
    counts, _ = run_public(public, tmp_path, names)
    assert counts.images == {"captured": 2, "refused": 7, "duplicates": 0}
    assert counts.links["other sites"] == 2
    assert png(9) not in responses(tmp_path / "site.warc.gz").values()


@pytest.mark.parametrize("path", ["/", "/robots.txt"])
def test_nor_can_the_start_page_or_robots_txt(sites, tmp_path, path):
    public, private = sites
    public.routes = {path: redirect(private.url)}
    with pytest.raises(ArchiventoryError, match="private address"):
        run_public(public, tmp_path, {"site.test": [PUBLIC]})


def test_a_name_that_turns_private_is_refused(sites, tmp_path):
    public, _ = sites

    class Rebinding(Names):
        async def resolve(self, *question, **more):
            found = await super().resolve(*question, **more)
            self.table = {"site.test": [PRIVATE]}
            return found

    with pytest.raises(ArchiventoryError, match="private address"):
        url = f"http://site.test:{public.server_port}/"
        run(url, tmp_path, is_allowed=PUBLIC.__eq__, resolver=Rebinding({"site.test": [PUBLIC]}))


def test_a_site_includes_www_and_where_its_start_redirects(sites, tmp_path):
    public, _ = sites
    new, www, other = (f"http://{host}.test:{public.server_port}" for host in ("new", "www.new", "other"))
    public.routes = {"/": redirect(f"{new}/home"), "/home": page([f"{www}/a", f"{other}/b"], [f"{other}/c.png"])}
    run_public(public, tmp_path, {f"{host}.test": [PUBLIC] for host in ("site", "new", "www.new", "other")})
    assert set(public.paths) == {"/", "/home", "/a", "/c.png", "/robots.txt"}


def test_by_default_a_private_site_that_the_user_names_cannot_lead_to_another(tmp_path):
    with Site() as named, Site() as other:
        named.routes = {"/": answer(page(images=[f"{other.url}/a.png"]))}
        _, troubles = run(f"{named.url}/", tmp_path)
        assert troubles == [("warning", f"{other.url}/a.png", "it is at a private address")]
        assert other.connections == 0


def test_which_addresses_are_public():
    """A pure function: nothing is connected to."""
    private = "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 255.255.255.255"
    private += " :: ::1 fe80::1%1 fc00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::"
    public = ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::93.184.216.34"]
    assert list(filter(is_public, private.split() + public)) == public
