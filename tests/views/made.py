"""Inventories made from rows, and a collection that has one of everything."""

import gzip
import hashlib
import json

from archiventory.inventory import folder as saved
from archiventory.rows import Row, escape

UNKNOWN = "application/octet-stream"
FORMATS = {
    "fmt/96": ("Hypertext Markup Language", "", "text/html"),
    "fmt/11": ("Portable Network Graphics", "1.0", "image/png"),
    "fmt/101": ("Extensible Markup Language", "1.0", "application/xml"),
    "fmt/18": ("Acrobat PDF 1.4", "1.4", "application/pdf"),
    "x-fmt/263": ("ZIP Format", "", "application/zip"),
    "x-fmt/264": ("RAR Archive", "2.0", "application/vnd.rar"),
    "x-fmt/266": ("GZIP Format", "", "application/gzip"),
    "fmt/0": ("", "", UNKNOWN),
}
MARKUP = "deposit.zip/<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>.png"
AWKWARD = 'deposit.zip/=1+1 "tab\t, line\n, return\r, slash\\t é\u2028😀.pdf'
SECRET = "web/a.warc.gz/20150605120000/http://ann:hunter2@example.org/feed.xml?token=hunter3"


def member(identifier, *puids, size=100, others=None, content=None, extra=(), **record):
    """The rows of the default stack. `others` is the answer of tika and unixfile, by default droid's."""
    mimes = [FORMATS[puid][2] for puid in puids]
    found = [
        ("droid", *pair) for mime, puid in zip(mimes, puids, strict=True) for pair in (("mime", mime), ("puid", puid))
    ]
    found += [(tool, "mime", mime) for tool, mime in zip(("tika", "unixfile"), others or [mimes[0]] * 2, strict=True)]
    found += [("record", name, str(value)) for name, value in {"size": size, **record}.items()]
    found += [("hash", "sha1", hashlib.sha1((content or identifier).encode()).hexdigest()), *extra]
    return [Row(identifier, *finding) for finding in found]


def capture(year, path, puid, declared, status=200, repeat="", **options):
    url = path if ":" in path else f"http://example.org/{path}"
    facts = {"date": f"{year}-06-05T12:00:00Z", "url": url, "status": status, "declared_mime": declared}
    return member(f"web/a.warc.gz/{year}0605120000/{url}{repeat}", puid, **facts, **options)


def collection():
    captured_zip = "web/a.warc.gz/20150605120000/http://example.org/files.zip"
    return [
        *capture(2009, "", "fmt/96", "text/html", size=1000, content="home"),
        *capture(2009, "", "fmt/96", "text/html", size=1000, content="home", repeat="#2"),
        *capture(2015, "", "fmt/96", "text/html", size=1000, content="home"),
        *capture(2015, SECRET.split("/", 3)[3], "fmt/101", "text/xml", others=("application/rss+xml", "text/xml")),
        *capture(2015, "photo.jpg", "fmt/11", "image/jpeg", size=5000),
        *capture(2015, "style.CSS?v=1.2", "fmt/0", "text/css", others=("text/css", "text/plain")),
        *capture(2015, "gone", "fmt/96", "image/gif", status=404, content="home", size=1000),
        *capture(2015, "moved", "fmt/0", "text/html", status=302, size=0),
        *capture(2015, "files.zip", "x-fmt/263", "application/zip", size=700),
        *member(f"{captured_zip}/inner.png", "fmt/11", depth=2, date="1999-01-01T00:00:00"),
        Row(f"{captured_zip}/", "container", "error", "the central directory is cut short, at byte 650"),
        Row("web/a.warc.gz/20210605120000/http://example.org/", "container", "revisit", "-"),
        Row("web/a.warc.gz", "container", "error", "the last record is cut short, at byte 9000"),
        *member(MARKUP, "fmt/96", extra=[("droid", "extension_mismatch", "true")], date="2021-01-02T03:04:05"),
        *member(AWKWARD, "fmt/18", "fmt/96", others=("application/pdf", "audio/mpeg")),
        *member("deposit.zip/mystery.dat", "fmt/0", extra=[("tika", "warning", "")]),
        *member("deposit.zip/old.rar", "x-fmt/264"),
        *member("deposit.zip/opened.tgz", "x-fmt/266"),
        *member("deposit.zip/opened.tgz/empty", "fmt/0", size=0, depth=2, extra=[("droid", "empty", "true")]),
        Row("deposit.zip/locked.doc", "container", "error", "the entry is encrypted, at byte 40"),
    ]


MEMBERS = 18


def lines(rows):
    return "".join("\t".join(map(escape, row)) + "\n" for row in rows).encode()


def save(folder, rows, names=("web/a.warc.gz", "deposit.zip"), compress=False):
    """A finished inventory of format 1, in which the views must work out where each member lies."""
    ledger = []
    for number, name in enumerate(names):
        part = f"part-{number:05}{'.gz' * compress}"
        data = lines(row for row in rows if f"{row.identifier}/".startswith(f"{name}/"))
        saved.write(str(folder), part, gzip.compress(data) if compress else data)
        kind = "zip" if name.endswith(".zip") else "warc"
        entry = {"name": name, "path": f"/data/{name}", "size": 1, "modified": 0, "format": kind, "members": 0}
        ledger.append(json.dumps({**entry, "state": "complete", "part": part}) + "\n")
    manifest = {
        "format_version": 1,
        "collection": folder.name,
        "created": "2026-01-02T03:04:05Z",
        "archiventory": "0.1.0",
        "settings": {},
        "tools": {"droid": {"signatures": "V111"}, "tika": {}, "unixfile": {}, "record": {}, "hash": {}},
    }
    saved.write(str(folder), saved.MANIFEST, json.dumps(manifest).encode())
    saved.write(str(folder), saved.LEDGER, "".join(ledger).encode())
    formats = {
        puid: {"name": name, "version": version, "mime": mime, "method": "Signature"}
        for puid, (name, version, mime) in FORMATS.items()
        if name
    }
    saved.write(str(folder), saved.FORMATS, json.dumps(formats).encode())
    saved.write(str(folder), saved.SUCCESS, b"")
    return folder


def photos():
    tags = {
        "Exif IFD0.Model": "NIKON D500",
        "Exif IFD0.Date/Time": "0000:00:00 00:00:00",
        "Exif SubIFD.Date/Time Original": "2008:10:22 16:28:39",
        "JPEG.Image Width": "640 pixels",
        "GPS.GPS Date Stamp": "2008:10:23",
        "GPS.GPS Time-Stamp": "14:27:07.240 UTC",
        "GPS.latitude": "43.467448",
        "GPS.longitude": "-11.885127",
        "taken": "2008-10-22T16:28:39+02:00",
    }
    placed = [*(("exif", *tag) for tag in tags.items()), ("labels", "label", "car"), ("labels", "label", "person")]
    return [
        *member("deposit.zip/placed.png", "fmt/11", extra=placed),
        *member("deposit.zip/plain.png", "fmt/11", extra=[("exif", "JPEG.Image Width", "80 pixels")]),
    ]
