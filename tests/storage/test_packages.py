"""Which packages `pack` takes. tests/cluster unpacks and runs a whole archive."""

from archiventory.packing.packages import distributions, package_files


def test_an_editable_plugin_travels_with_its_entry_point_and_requirements(tmp_path, monkeypatch):
    files = {
        "work/shout/__init__.py": "",
        "work/shout/words.txt": "",
        "site/my_plugin-1.dist-info/METADATA": "Name: my-plugin\nVersion: 1\nRequires-Dist: jinja2\n",
        "site/my_plugin-1.dist-info/RECORD": "my_plugin.pth,,\n",
        "site/my_plugin-1.dist-info/direct_url.json": '{"dir_info": {"editable": true}}',
        "site/my_plugin-1.dist-info/entry_points.txt": "[archiventory.tools]\nshout = shout:Shout\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for folder in ("work", "site"):
        monkeypatch.syspath_prepend(tmp_path / folder)

    chosen = {distribution.name.lower(): distribution for distribution in distributions((), ())}
    assert {"archiventory", "mrjob", "boto3", "jinja2", "markupsafe"} <= chosen.keys()
    assert not {"duckdb", "pytest"} & chosen.keys()
    assert set(package_files(chosen["my-plugin"])) == {
        "packages/shout/__init__.py",
        "packages/shout/words.txt",
        "packages/my_plugin-1.dist-info/METADATA",
        "packages/my_plugin-1.dist-info/entry_points.txt",
    }
