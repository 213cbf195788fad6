"""Distinct real members of a web-like mix, from Debian's documentation packages, in every form that is timed."""

import gzip
import hashlib
import mimetypes
import os
import random
import subprocess
import tarfile
import uuid
import zipfile
from pathlib import Path

WORK = Path(os.environ.get("ARCHIVENTORY_BENCHMARK_DIR", "~/.cache/archiventory-benchmark")).expanduser()
PACKAGES = [
    *("openjdk-17-doc", "python3.11-doc", "gimp-help-en", "debian-handbook", "linux-doc-6.1", "postgresql-doc-15"),
    *("qtbase5-doc-html", "povray-doc", "apache2-doc", "grass-doc", "sqlite3-doc", "imagemagick-6-doc", "pysiogame"),
]
SUFFIXES = (".html", ".png", ".jpg", ".gif", ".svg", ".txt", ".js", ".css", ".xml", ".pdf", ".woff2")
MEMBERS = 32_000
WARCS = 10


class Corpus:
    def __init__(self, folder=WORK / "web"):
        self.loose, self.warcs = folder / "loose", folder / "warcs"
        self.one_warc, self.zip = folder / "all.warc.gz", folder / "all.zip"
        if not self.zip.exists():
            self._build(folder)

    def members(self):
        return ((path.name, path.read_bytes()) for path in sorted(self.loose.iterdir()))

    def _build(self, folder):
        for path in (packages := folder / "packages", self.loose, self.warcs):
            path.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", *PACKAGES], cwd=packages, check=True)
        distinct = {
            hashlib.sha1(data).digest(): (suffix, data)
            for deb in sorted(packages.iterdir())
            for suffix, data in _files(deb)
        }
        chosen = random.Random(1).sample(list(distinct.values()), MEMBERS)
        for number, (suffix, data) in enumerate(chosen):
            (self.loose / f"{number:05}{suffix}").write_bytes(data)
        records = [gzip.compress(warc_record(name, data), 6) for name, data in self.members()]
        for number in range(WARCS):
            (self.warcs / f"{number}.warc.gz").write_bytes(b"".join(records[number::WARCS]))
        self.one_warc.write_bytes(b"".join(records))
        write_zip(self.zip, self.members())


def _files(deb):
    with (
        subprocess.Popen(["dpkg-deb", "--fsys-tarfile", deb], stdout=subprocess.PIPE) as unpack,
        tarfile.open(fileobj=unpack.stdout, mode="r|") as tar,
    ):
        for entry in tar:
            if entry.isfile() and entry.size and entry.name.endswith(SUFFIXES):
                yield Path(entry.name).suffix, tar.extractfile(entry).read()


def http_response(name, data):
    declared = mimetypes.guess_type(name)[0] or "application/octet-stream"
    head = (
        "HTTP/1.1 200 OK\r\nDate: Sat, 05 Jun 2021 12:00:00 GMT\r\nServer: Apache\r\n"
        "Last-Modified: Fri, 04 Jun 2021 09:30:00 GMT\r\nAccept-Ranges: bytes\r\nCache-Control: max-age=3600\r\n"
        f"Content-Length: {len(data)}\r\nConnection: close\r\nContent-Type: {declared}\r\n\r\n"
    )
    return head.encode() + data


def warc_head(name, length):
    url = f"http://example.org/docs/{name}"
    return (
        f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\nWARC-Date: 2021-06-05T12:00:00Z\r\n"
        f"WARC-IP-Address: 192.0.2.1\r\nWARC-Record-ID: <urn:uuid:{uuid.uuid5(uuid.NAMESPACE_URL, url)}>\r\n"
        f"Content-Type: application/http; msgtype=response\r\nContent-Length: {length}\r\n\r\n"
    ).encode()


def warc_record(name, data):
    block = http_response(name, data)
    return warc_head(name, len(block)) + block + b"\r\n\r\n"


def write_zip(path, members):
    partial = path.with_suffix(".partial")
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members:
            archive.writestr(name, data)
    partial.rename(path)
