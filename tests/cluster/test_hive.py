"""The printed DDL, on real Hive, over an inventory in HDFS."""

import json
import zipfile
from collections import Counter
from pathlib import Path

from archiventory.rows import Row
from tests.command import archiventory, scan_rows
from tests.scan.helpers import make_zip

SAMPLES = Path(__file__).parents[2] / "samples"
AWKWARD = ["a\tb", "a\nb", "a\rb", "a\\b", "end\\", "\\N", "\\n", "\\\t", "café 日本 😀", "'\";${x}", " pad "]
PLUGIN = """
from identifiers import Property, Tool

class Echo(Tool):
    properties = {"length": Property("bytes", "integer", repeats=True)}

    def examine(self, payload):
        if payload.name.startswith("awkward"):
            yield "text", payload.content.read().decode()
            yield "nothing", ""
            yield "length", str(payload.content.size)
"""


def test_hive_reads_an_inventory_exactly(hive, hdfs, tmp_path):
    with zipfile.ZipFile(tmp_path / "awkward.zip", "w") as archive:
        for text in AWKWARD:
            archive.writestr(f"awkward {text}", text)
    (tmp_path / "cut.warc.gz").write_bytes((SAMPLES / "crawl-2015.warc.gz").read_bytes()[:-900])
    (tmp_path / "echo.py").write_text(PLUGIN)
    (tmp_path / "settings.toml").write_text('[plugins]\necho = "echo:Echo"\n')
    scan = [SAMPLES, tmp_path / "awkward.zip", tmp_path / "cut.warc.gz", "-s", tmp_path / "settings.toml"]
    rows = scan_rows(*scan, "--add", "echo,record,hash", status=3)
    gone = make_zip(tmp_path / "it's gone.zip", ["x"])
    folder = f"{hdfs.uri}{hdfs.new_folder()}/It's; $x é, 2015"
    archiventory(*scan, "--add", "echo", "-o", folder, "--gzip", gone, env=hdfs.env, status=3)
    gone.unlink()
    archiventory(*scan, "-o", folder, "--resume", env=hdfs.env, status=3)
    exported = archiventory("export", folder, "--as", "jsonl", env=hdfs.env).stdout.splitlines()
    stored = [Row(**json.loads(line)) for line in exported]

    ddl = archiventory("export", folder, "--as", "hive", env=hdfs.env).stdout.decode()
    name = "it_s_x_2015"
    printed = hive.run(f"""{ddl}
        SELECT 'row', hex(identifier), tool, property, hex(value) FROM {name}_rows;
        SELECT 'format', puid, members, bytes FROM {name}_formats;
        SELECT 'profile', tika_mime, crawl_year, members FROM {name}_profile;
        SELECT 'member', hex(identifier), hash_sha1 FROM {name}_members WHERE NOT missing;
        SELECT 'file', hex(identifier), hash_sha1, missing FROM {name}_files;
        SELECT 'typed', sum(echo_length[0]) FROM {name}_members WHERE parent = 'awkward.zip';
        SELECT 'trouble', hex(identifier), severity FROM {name}_troubles;""")

    def answer(kind):
        return sorted(tuple(line[1:]) for line in printed if line[0] == kind)

    def values(tool, name):
        return {row.identifier: row.value for row in rows if (row.tool, row.property) == (tool, name)}

    assert sorted(values("echo", "text").values()) == sorted(AWKWARD)
    assert answer("row") == sorted((_hex(row.identifier), row.tool, row.property, _hex(row.value)) for row in stored)
    assert answer("typed") == [(str(len("".join(AWKWARD).encode())),)]
    own = [row for row in stored if row.property == "sha1" and "/" not in row.identifier]
    assert answer("file") == sorted(
        (_hex(row.identifier), row.value, str(row.identifier == gone.name).lower()) for row in own
    )

    puids, sizes = values("droid", "puid"), values("record", "size")
    assert answer("format") == sorted(
        (puid, str(count), str(sum(int(sizes[member]) for member in puids if puids[member] == puid)))
        for puid, count in Counter(puids.values()).items()
    )
    years = Counter()
    for _, year, count in answer("profile"):
        years[year] += int(count)
    assert years.total() == len(puids)
    assert {"2009", "2015", "2021", "NULL"} == set(years)

    hashes = values("hash", "sha1") | dict.fromkeys(values("container", "revisit"), "NULL")
    assert answer("member") == sorted((_hex(member), sha1) for member, sha1 in hashes.items())
    troubles = sorted((_hex(row.identifier), row.property) for row in rows if row.property in ("error", "warning"))
    assert troubles
    assert answer("trouble") == troubles


def _hex(text):
    return text.encode().hex().upper()
