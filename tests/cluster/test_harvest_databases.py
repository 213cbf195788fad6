import pytest
import sqlalchemy

from archiventory.database import open_database
from tests.cluster.services.databases import PASSWORD
from tests.command import archiventory
from tests.harvest.extraction import counts_in, extract, extract_at_once, stored, write_zip
from tests.harvest.pages import BY_SA, page, tsv_line, write_warc


def ask(url, query):
    with open_database(url) as engine, engine.begin() as connection:
        result = connection.execute(sqlalchemy.text(query))
        return [tuple(row) for row in result] if result.returns_rows else None


@pytest.mark.parametrize("server", ["postgresql", "mariadb"])
def test_runs_at_once_share_a_catalogue_on_a_server(request, tmp_path, server):
    url, folder = request.getfixturevalue(server), tmp_path / "out"
    names = [*map(str, range(3000)), "😀'; DROP TABLE x; --", "A", "a", "é" * 30000]
    archive = write_zip(tmp_path / "a.zip", {name: b"%d" % (number % 3000) for number, name in enumerate(names)})

    total = extract_at_once(3, archive, "--to", folder, "--catalogue", url)
    assert (total["stored"], total["already stored"], total["duplicates"]) == (3000, 6000, 12)
    assert not (folder / "catalogue.sqlite").exists()
    assert sorted(path for (path,) in ask(url, "SELECT path FROM extracted_files")) == sorted(stored(folder))
    sightings = ask(url, "SELECT identifier FROM extracted_sightings")
    assert sorted(sightings) == sorted((f"a.zip/{name}",) for name in names)

    elsewhere = extract(archive, "--identifier", "a.zip/7", "--to", tmp_path / "other", "--catalogue", url)
    assert counts_in(elsewhere.stderr)["stored"] == 1

    ask(url, "UPDATE extracted_format SET version = 2")
    said = extract(archive, "--to", folder, "--catalogue", url, status=1).stderr.decode()
    assert "format version 2" in said and PASSWORD not in said


def test_the_images_of_licensed_pages_reach_postgresql(postgresql, tmp_path):
    write_warc(tmp_path / "a.warc.gz", [("https://a.example/", page([BY_SA], ["a.png?b\\n'"]))])
    archiventory("--tools", "links", "-o", tmp_path / "inventory", tmp_path / "a.warc.gz")
    tsv = archiventory("export", tmp_path / "inventory", "--as", "openverse-tsv").stdout
    archiventory("load", "-", postgresql, "--table", "public.image", input=tsv)
    assert b"absent.tsv" in archiventory("load", "absent.tsv", postgresql, "--as", "openverse-tsv", status=2).stderr
    assert ask(postgresql, "SELECT url, license, meta_data->>'license_url' FROM image") == [
        ("https://a.example/a.png?b\\n%27", "by-sa", BY_SA)
    ]


def test_openverse_cleaning_and_upsert(postgresql, tmp_path):
    def load(*lines, status=0):
        (tmp_path / "images.tsv").write_text("".join(lines))
        return archiventory(
            "load", tmp_path / "images.tsv", postgresql, "--table", 'odd "%s" {x}', status=status
        ).stderr

    def select(columns):
        return ask(postgresql, f'SELECT {columns} FROM "odd ""%s"" {{x}}" ORDER BY foreign_identifier')

    said = load(
        tsv_line("a", title="first"),
        tsv_line("a", title="last", creator="C", meta_data='{"x": 1, "y": 1}', tags='[{"name": "p"}, {"name": "q"}]'),
        tsv_line("b", url="https://a.example/same"),
        tsv_line("c", url="https://a.example/same"),
        tsv_line("d", license=None),
        tsv_line("e", width="wide"),
        status=3,
    )
    assert select("foreign_identifier, title") == [("a", "last"), ("c", None)]
    assert b"line 6: width" in said
    assert said.endswith(
        b"1 lacking a required column, 1 with a repeated foreign identifier, 1 with a repeated URL, 1 malformed.\n"
    )

    ask(postgresql, 'UPDATE "odd ""%s"" {x}" SET removed_from_source = true')
    identities = select("identifier, created_on")
    said = load(
        tsv_line("a", title="new", meta_data='{"x": null, "y": 2, "z": 2}', tags='[{"name": "q"}, {"name": "r"}]'),
        tsv_line("f", url="https://a.example/same"),
    )
    assert b"1 whose URL belongs to another image" in said
    assert select("identifier, created_on") == identities
    assert select("title, creator, meta_data, tags, removed_from_source, updated_on > created_on") == [
        ("new", "C", {"x": 1, "y": 2, "z": 2}, [{"name": name} for name in "pqr"], False, True),
        (None, None, None, None, True, False),
    ]

    load(tsv_line("g"), *["short\n"] * 11, status=1)
    assert select("identifier, created_on") == identities
