"""`load` into real servers, and views of an inventory that lies on one."""

from importlib.resources import files

import pytest
import requests

from archiventory.database import open_database
from archiventory.rows import Row
from tests.command import archiventory
from tests.scan.helpers import SAMPLES
from tests.slow.released import release_1
from tests.views import made
from tests.views.loading import LONG, check_former_members, check_loading, check_namesakes


@pytest.mark.parametrize("server", ["postgresql", "mariadb"])
def test_sql_database(server, request, tmp_path):
    url = request.getfixturevalue(server)
    check_loading(url, tmp_path)
    scheme, place = url.partition("+")[0], url.partition("@")[2]
    refusal = archiventory("load", tmp_path / "town", f"{scheme}://tester:hunter2@{place}", status=1).stderr
    assert b"tester" in refusal
    assert b"hunter2" not in refusal


@pytest.fixture
def core(solr):
    return solr.new_core(files("archiventory.views.loaders") / "solr_config")


def search(core, query, **parameters):
    response = requests.post(f"{core}/select", {"q": query, "rows": 100, "sort": "id asc", **parameters}, timeout=60)
    assert response.ok, response.text
    return response.json()


def names(core, query):
    return sorted(document["name"] for document in search(core, query)["response"]["docs"])


def test_solr(core, tmp_path):
    long_value = made.member(LONG, "fmt/11", extra=[("exif", "Exif IFD0.Comment", "x" * 50_000)])
    town = made.save(tmp_path / "town", [*made.collection(), *made.photos(), *long_value])
    archiventory("load", town, core)
    first = search(core, "*:*")["response"]["docs"]
    assert len(first) == made.MEMBERS + 3
    (awkward,) = search(core, "{!term f=identifier}" + made.AWKWARD)["response"]["docs"]
    assert (awkward["identifier"], awkward["droid_puid"]) == (made.AWKWARD, ["fmt/18", "fmt/96"])
    assert names(core, "record_size:[2000 TO *] AND record_date:[2015-01-01T00:00:00Z TO *]") == ["photo.jpg"]
    assert names(core, "nikon") == names(core, "{!geofilt sfield=location pt=43.46,-11.88 d=5}") == ["placed.png"]
    assert names(core, 'exif_taken:"2008-10-22T14:28:39Z"') == ["placed.png"]
    facets = search(core, "*:*", facet="true", **{"facet.field": "format_name"})["facet_counts"]["facet_fields"]
    assert facets["format_name"][:2] == ["Hypertext Markup Language", 5]

    archiventory("load", town, core.replace("//", "//ann:pass%40word@") + "/")
    assert search(core, "*:*")["response"]["docs"] == first
    archiventory("load", "-", core, "--collection", "town", input=made.lines([Row(made.MARKUP, "record", "size", "7")]))
    assert [document["identifier"] for document in search(core, "record_size:7")["response"]["docs"]] == [made.MARKUP]
    assert search(core, "*:*")["response"]["numFound"] == len(first)
    assert b"URL of a core" in archiventory("load", town, core + "-typo", status=1).stderr


def test_solr_keeps_two_inventories_of_one_name_apart(core, tmp_path):
    check_namesakes(core, tmp_path, lambda: [found["collection"] for found in search(core, "*:*")["response"]["docs"]])


@pytest.mark.parametrize("server", ["postgresql", "mariadb", "core"])
def test_members_that_the_inventory_no_longer_has_are_marked(server, request, tmp_path):
    url = request.getfixturevalue(server)

    def loaded():
        if server == "core":
            return {found["identifier"]: found.get("missing") for found in search(url, "*:*")["response"]["docs"]}
        with open_database(url) as engine, engine.connect() as connection:
            query = "SELECT identifier, missing FROM members WHERE collection = 'crawl'"
            return dict(connection.exec_driver_sql(query).all())

    check_former_members(url, tmp_path, loaded)


@pytest.mark.parametrize("server", ["postgresql", "mariadb", "core"])
def test_what_the_first_release_loaded_is_not_doubled(server, request, tmp_path):
    url, released = request.getfixturevalue(server), release_1(tmp_path)
    target = (url,) if server == "core" else (url, "--table", "Old Hall")
    released("--tools", "record,hash", "-o", tmp_path / "inventory", SAMPLES)
    released("load", tmp_path / "inventory", *target)
    assert b"Another" not in archiventory("load", tmp_path / "inventory", *target).stderr
    if server == "core":
        assert search(url, "*:*")["response"]["numFound"] == search(url, "inventory:*")["response"]["numFound"] == 74
        return
    with open_database(url) as engine, engine.connect() as connection:
        name = engine.dialect.identifier_preparer.quote("Old Hall")
        assert connection.exec_driver_sql(f"SELECT count(*), count(inventory) FROM {name}").all() == [(74, 74)]


def test_solr_with_diggers_names(core, tmp_path):
    archiventory("load", made.save(tmp_path, made.photos()), core, "--names", "digger")
    for query in (
        "md_jpeg_image_width:[100 TO 700]",
        'md_exif_ifd0_model:"NIKON D500" AND labels:car AND metadata_content:nikon',
        "md_exif_subifd_datetime_original:[2008-10-22T00:00:00Z TO 2008-10-23T00:00:00Z]",
        "{!geofilt sfield=md_gps_md_location pt=43.46,-11.88 d=5}",
    ):
        assert names(core, query) == ["placed.png"]


def test_a_remote_inventory_and_a_remote_output(s3, tmp_path):
    town = made.save(tmp_path / "town", made.collection(), compress=True)
    output = f"{s3.new_folder()}/members.csv"
    archiventory("export", s3.upload(town), "--as", "csv", "--wide", "-o", output, env=s3.env)
    bucket, _, key = output.removeprefix("s3://").partition("/")
    written = s3.client.get_object(Bucket=bucket, Key=key)["Body"].read()
    assert written == archiventory("export", town, "--as", "csv", "--wide").stdout
