"""Small containers, built in memory."""

import base64
import gzip
import hashlib
import io
import random
import tarfile
import zipfile

DATE = "2015-03-04T05:06:07Z"
STAMP = "20150304050607"
SITE = "http://example.org/"


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def prose(size, seed=0):
    """Text that compresses, but not to nothing."""
    choose = random.Random(seed).choices
    return b" ".join(choose([b"page", b"of", b"the", b"archive", b"kept", b"line\n", b"1995"], k=size // 2))[:size]


def http(body, *fields, status="200 OK", length=True):
    lines = [f"HTTP/1.1 {status}", *fields, *([f"Content-Length: {len(body)}"] if length else [])]
    return "\r\n".join([*lines, "", ""]).encode() + body


def chunked(body, size=100):
    parts = [body[at : at + size] for at in range(0, len(body), size)]
    return b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in [*parts, b""])


def warc_record(block, url=SITE, *fields, kind="response", date=DATE, off_by=0, digest=True):
    lines = ["WARC/1.0", f"WARC-Type: {kind}", f"WARC-Target-URI: {url}", f"WARC-Date: {date}", *fields]
    if digest:
        lines.append(f"WARC-Block-Digest: sha1:{base64.b32encode(hashlib.sha1(block).digest()).decode()}")
    lines.append(f"Content-Length: {len(block) + off_by}")
    return "\r\n".join([*lines, "", ""]).encode() + block + b"\r\n\r\n"


def warc_records(files):
    """A response for each name and its bytes."""
    return [warc_record(http(body), SITE + name) for name, body in files.items()]


def arc_record(block, url=SITE, off_by=0):
    return f"{url} 192.0.2.7 {STAMP} text/plain {len(block) + off_by}\n".encode() + block + b"\n"


def arc_records(files):
    opening = b"1 0 Example\nURL IP-address Archive-date Content-type Archive-length\n"
    responses = [arc_record(http(body), SITE + name) for name, body in files.items()]
    return [arc_record(opening, "filedesc://crawl.arc"), *responses]


def gzipped(data):
    return gzip.compress(data, 6, mtime=0)


def each_gzipped(records):
    return b"".join(map(gzipped, records))


class _Pipe(io.BytesIO):
    def seek(self, *_):
        raise OSError("cannot seek")


def zip_of(files, method=zipfile.ZIP_DEFLATED, streamed=False, zip64=False):
    """`streamed` puts each entry's sizes after its data."""
    stream = _Pipe() if streamed else io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, body in files.items():
            entry = zipfile.ZipInfo(name, (2015, 3, 4, 5, 6, 8))
            entry.compress_type = method
            with archive.open(entry, "w", force_zip64=zip64) as file:
                file.write(body)
    return stream.getvalue()


def tar_of(files, format=tarfile.GNU_FORMAT):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w", format=format) as archive:
        for name, body in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mtime = len(body), 1425445567
            archive.addfile(entry, io.BytesIO(body))
    return stream.getvalue()


def sevenzip_of(files, **options):
    """The options are those of py7zr."""
    import py7zr

    stream = io.BytesIO()
    with py7zr.SevenZipFile(stream, "w", **options) as archive:
        for name, body in files.items():
            archive.writestr(body, name)
            archive.header.files_info.files[-1]["lastwritetime"] = (1425445567 + 11644473600) * 10**7
    return stream.getvalue()
