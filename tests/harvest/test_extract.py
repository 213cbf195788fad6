import csv
import io
import os
import random
import uuid

import pytest

from archiventory.errors import UsageError
from archiventory.extraction.choice import Types, choose_types, read_identifiers, spellings
from archiventory.extraction.naming import TypeFinder
from archiventory.scanning.plan import Plan
from archiventory.settings import Settings
from identifiers import Content, Payload
from tests.command import archiventory
from tests.harvest.extraction import counts_in, extract, extract_at_once, in_catalogue, name_of, stored, write_zip
from tests.harvest.pages import STAMP, jpeg, page, png, write_warc


def test_each_payload_is_stored_once_under_its_hash_and_every_place_is_catalogued(tmp_path):
    entries = {"../../up.png": png(1), "/root.txt": png(1), "photo.png": jpeg(), "page.png": page()}
    inputs = [write_zip(tmp_path / "a.zip", entries), tmp_path / "b.warc.gz"]
    write_warc(inputs[1], [("http://a.example/1", png(1))])
    folder = tmp_path / "deep" / "odd? #1 100%41"
    command = [*inputs, "--mime", "IMAGE/*", "--to", folder]

    first = counts_in(extract(*command).stderr)
    assert first == {"seen": 5, "stored": 2, "already stored": 0, "duplicates": 2, "wrong type": 1, "errors": 0}
    assert stored(folder) == {name_of(png(1), "png"): png(1), name_of(jpeg(), "jpg"): jpeg()}
    assert sorted(os.listdir(tmp_path)) == ["a.zip", "b.warc.gz", "deep"]
    assert os.listdir(folder.parent) == [folder.name]
    files = in_catalogue(folder, "SELECT uuid, path, mime, puid, identifier FROM extracted_files ORDER BY mime")
    assert [(uuid.UUID(key).version, *rest) for key, *rest in files] == [
        (4, name_of(jpeg(), "jpg"), "image/jpeg", "fmt/43", "a.zip/photo.png"),
        (4, name_of(png(1), "png"), "image/png", "fmt/11", "a.zip/../../up.png"),
    ]
    sightings = in_catalogue(folder, "SELECT input, identifier, url FROM extracted_sightings ORDER BY identifier")
    assert sightings[3:] == [(str(inputs[1]), f"b.warc.gz/{STAMP}/http://a.example/1", "http://a.example/1")]

    # As after a power cut: one file is empty, and a killed run has left its waiting room.
    (folder / name_of(jpeg(), "jpg")).write_bytes(b"")
    (folder / ".unfinished-extract-killed").mkdir()
    assert counts_in(extract(*command).stderr) == {**first, "stored": 1, "already stored": 1}
    assert stored(folder) == {name_of(png(1), "png"): png(1), name_of(jpeg(), "jpg"): jpeg()}
    assert in_catalogue(folder, "SELECT uuid FROM extracted_files ORDER BY mime") == [file[:1] for file in files]
    assert in_catalogue(folder, "SELECT count(*) FROM extracted_sightings") == [(4,)]

    in_catalogue(folder, "UPDATE extracted_format SET version = 2")
    assert b"format version 2; upgrade" in extract(*command, status=1).stderr


def test_the_folder_may_hold_the_inputs(tmp_path):
    write_zip(tmp_path / "a.zip", {"a": png()})
    assert counts_in(extract("a.zip", "--to", ".", cwd=tmp_path).stderr)["stored"] == 1
    assert counts_in(extract(".", "--to", ".", cwd=tmp_path).stderr)["seen"] == 1


def test_two_runs_at_once_store_everything_once(tmp_path):
    archive = write_zip(tmp_path / "a.zip", {str(number): b"%d" % number for number in range(2500)})
    total = extract_at_once(2, archive, "--to", tmp_path / "out")
    assert (total["stored"], total["already stored"]) == (2500, 2500)
    assert sorted(map(int, stored(tmp_path / "out").values())) == list(range(2500))
    assert in_catalogue(tmp_path / "out", "SELECT count(*) FROM extracted_files") == [(2500,)]


def test_damage_is_shown_and_costs_nothing_else(tmp_path):
    warc = tmp_path / "cut.warc.gz"
    places = write_warc(warc, [("http://a.example/1", png(1)), ("http://a.example/2", random.randbytes(9000))])
    os.truncate(warc, places[1][0] + 30)
    said = extract(warc, tmp_path / "absent.zip", "--puid", "fmt/11", "--to", tmp_path / "out", status=3).stderr
    assert b"error: cut.warc.gz" in said and b"error: absent.zip" in said
    assert counts_in(said)["errors"] == 2
    assert list(stored(tmp_path / "out").values()) == [png(1)]


def test_a_cut_member_comes_out_as_far_as_it_goes_and_is_marked(tmp_path):
    write_warc(warc := tmp_path / "cut.warc", [("http://a.example/", b"x" * 1000)])
    os.truncate(warc, warc.stat().st_size - 404)
    extract(warc, "--to", tmp_path / "out", status=3)
    assert list(stored(tmp_path / "out").values()) == [b"x" * 600]
    assert in_catalogue(tmp_path / "out", "SELECT count(truncated) FROM extracted_sightings") == [(1,)]


def test_identifiers_come_from_query_and_one_that_is_not_there_is_an_error(tmp_path):
    archive = write_zip(tmp_path / "=a.zip", {'a,"b"\n\\n.png': png(1), "page": page(), "é\t.png": png(2)})
    archiventory("--tools", "droid", "-o", tmp_path / "inventory", archive)
    piped = archiventory("query", tmp_path / "inventory", "SELECT puid, identifier FROM members WHERE puid = 'fmt/11'")
    chosen = ["--identifier", "-", "--identifier", "=a.zip/absent"]
    said = extract(tmp_path / "inventory", *chosen, "--to", tmp_path / "out", input=piped.stdout, status=3).stderr
    assert sorted(stored(tmp_path / "out").values()) == sorted([png(1), png(2)])
    assert said.decode().splitlines()[:-1] == ["error: =a.zip/absent: no such member was found in the inputs"]


def test_an_empty_list_of_identifiers_chooses_nothing(tmp_path):
    archive = write_zip(tmp_path / "a.zip", {"a": png()})
    extract(archive, "--identifier", "-", "--to", tmp_path / "out", input=b"identifier\n")
    assert stored(tmp_path / "out") == {}


def test_what_is_piped_in_with_an_inventory_is_read_without_being_asked_for(tmp_path):
    archive = write_zip(tmp_path / "a.zip", {"a": png(1), "b": png(2)})
    archiventory("--tools", "record", "-o", inventory := tmp_path / "inventory", archive)
    piped = b"identifier\na.zip/b\n"
    assert extract(inventory, "--to", "-", input=piped).stdout == png(2)
    assert extract(archive, "-", "--to", "-", input=piped).stdout == png(2)
    assert b"was not read; --identifier -" in extract(archive, "--to", tmp_path / "all", input=piped).stderr

    assert b"is a saved inventory" in extract(inventory, "--to", inventory, input=piped, status=2).stderr

    # A query that failed, and one that selected another column.
    assert b"no identifiers came" in extract(inventory, "--to", "-", input=b"", status=2).stderr
    assert b"as in a.zip/..." in extract(inventory, "--to", "-", input=b"name\nb\n", status=2).stderr


def test_the_warnings_that_are_shown_bear_on_what_is_wanted(tmp_path):
    (tmp_path / "page.zip").write_bytes(page())
    write_zip(tmp_path / "outer.zip", {"inner.zip": write_zip(io.BytesIO(), {"a": png()}).getvalue()})
    command = [tmp_path / "page.zip", tmp_path / "outer.zip", "--depth", 1, "--to", tmp_path / "out", "--mime"]
    assert b"warning: page.zip" in extract(*command, "text/html").stderr
    (warning, _) = extract(*command, "image/png").stderr.splitlines()
    assert warning.startswith(b"warning: outer.zip/inner.zip: this zip is not opened")


def test_standard_output_takes_exactly_one_member(tmp_path):
    archive = write_zip(tmp_path / "a.zip", {"a": png(), "b": page()})
    assert extract(archive, "--mime", "image/png", "--to", "-").stdout == png()
    assert extract(archive, "--to", "-", status=2).stdout == b""
    assert extract(archive, "--identifier", "a.zip/c", "--to", "-", status=1).stdout == b""


def test_with_an_inventory_records_are_fetched_by_seeking(tmp_path):
    warc, url = tmp_path / "a.warc.gz", "http://a.example/x"
    inner = write_zip(io.BytesIO(), {"one": png(3), "two": png(4)}).getvalue()
    responses = [("http://a.example/", page()), (url, png(1)), (url, inner), (url, png(2)), (f"{url}/two", png(5))]
    places = write_warc(warc, responses)
    archiventory("--tools", "record", "-o", tmp_path / "inventory", warc)

    def fetch(*ends):
        chosen = [word for end in ends for word in ("--identifier", f"a.warc.gz/{STAMP}/{url}{end}")]
        extract(tmp_path / "inventory", *chosen, "--to", folder := tmp_path / str(uuid.uuid4()))
        found = in_catalogue(folder, "SELECT identifier, path FROM extracted_files")
        return {identifier.partition(url)[2]: (folder / path).read_bytes() for identifier, path in found}

    # With the first capture of the URL wiped out, a scan would number the others differently.
    before = warc.stat()
    with open(warc, "r+b") as file:
        file.seek(places[1][0])
        file.write(bytes(places[1][1]))
    os.utime(warc, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert fetch("#3", "#2/two", "/two") == {"#3": png(2), "#2/two": png(4), "/two": png(5)}

    # Without a hash, nothing vouches for a member of an input that has changed.
    write_warc(warc, [*responses[:1], (url, png(6)), (url, png(7)), (url, png(8))])
    with pytest.raises(AssertionError, match=r"not those that were scanned|has changed since the scan"):
        fetch("#3")


@pytest.fixture(scope="module")
def type_finder():
    plan = Plan.of(Settings(tools=("droid", "unixfile")))
    plan.prepare()
    return TypeFinder(plan, Types())


@pytest.mark.parametrize(
    ("name", "data", "mime", "extension"),
    [
        ("a.png", page(), "text/html", "html"),
        ("a.png", b"just words\n", "text/plain", "txt"),
        ("a.png", bytes(range(1, 9)) * 9, "application/octet-stream", "bin"),
        ("a.txt", png()[:-12], "image/png", "png"),
        ("a", b"%PDF-1.4\n%%EOF\n", "application/pdf", "pdf"),
    ],
)
def test_content_decides_the_type_and_the_extension(type_finder, name, data, mime, extension):
    kind = type_finder.kind_of(Payload(Content(data), name))
    assert (kind.mime, type_finder.extension(kind.mime, kind.puid)) == (mime, extension)


@pytest.mark.parametrize(
    "text",
    [
        "a.zip/x,y\na.zip/é\n",
        "\ufeffa.zip/x,y\r\n\r\na.zip/é",
        'identifier\n"a.zip/x,y"\na.zip/é\n',
        '\ufeff"size","Identifier"\r\n1,"a.zip/x,y"\r\n\r\n2,a.zip/é\r\n',
        "size;identifier\n1,5;a.zip/x,y\n2;a.zip/é\n",
        "size\tidentifier\n1\ta.zip/x,y\n2\ta.zip/é\n",
        'size, identifier\n1, "a.zip/x,y"\n2, a.zip/é\n',
        "a.zip/x,y\tdroid\tpuid\tfmt/11\na.zip/é\tdroid\tpuid\tfmt/11\n",
    ],
)
def test_lists_of_identifiers(text):
    assert read_identifiers(io.BytesIO(text.encode())) == ["a.zip/x,y", "a.zip/é"]


def test_an_identifier_may_be_copied_from_a_row():
    assert "a.zip/dir\\file\t" in spellings(r"a.zip/dir\\file\t")
    assert "a.zip/x" in spellings(" a.zip/x ")


@pytest.mark.parametrize(
    ("typed", "found"), [("text/xml", "application/xml"), ("audio/wav", "audio/x-wav"), ("Image/JPG", "image/jpeg")]
)
def test_any_name_of_a_type_chooses_it(typed, found):
    assert choose_types([typed], []).has_mime([found])
    assert not choose_types([typed], []).has_mime(["text/plain"])


@pytest.mark.parametrize(("mimes", "puids"), [(["pdf"], []), ([], ["18"])])
def test_a_type_that_can_match_nothing_is_refused(mimes, puids):
    with pytest.raises(UsageError):
        choose_types(mimes, puids)


def test_reading_identifiers_leaves_other_csv_readable():
    assert read_identifiers(io.BytesIO(b"identifier\na.zip/x\n")) == ["a.zip/x"]
    assert next(csv.reader(["y" * 1000])) == ["y" * 1000]
