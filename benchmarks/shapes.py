"""Inputs of other shapes than the web-like corpus. Each is made once, and kept."""

import gzip
import io
import itertools
import random
import shutil
import tarfile
import zipfile

from benchmarks.corpus import WORK, Corpus, http_response, warc_head, warc_record, write_zip
from identifiers.binary.decoders import zstd_module

GIB = 1 << 30


def kept(name, write):
    """The path of a file or folder that `write` makes, if it is not there yet."""
    path = WORK / "shapes" / name
    if not path.exists():
        partial = path.with_name("partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        write(partial / name)
        (partial / name).rename(path)
    return path


def tiny_members(count):
    return ((f"{number // 1000}/{number}.txt", f"Member {number}.\n".encode()) for number in range(count))


def web_members(count):
    return itertools.islice(Corpus().members(), count)


def tiny_zip(count):
    return kept(f"tiny-{count}.zip", lambda path: write_zip(path, tiny_members(count)))


def _records(name, records):
    def write(path):
        with path.open("wb") as file:
            file.writelines(records)

    return kept(name, write)


def tiny_warc(count):
    return _records(f"tiny-{count}.warc.gz", (gzip.compress(warc_record(*member)) for member in tiny_members(count)))


def zstd_warc(count):
    zstd = zstd_module()
    return _records(f"web-{count}.warc.zst", (zstd.compress(warc_record(*member)) for member in web_members(count)))


def repeating_warc(count, times):
    records = (gzip.compress(warc_record(*member)) for _ in range(times) for member in web_members(count // times))
    return _records(f"repeats-{count}-{times}.warc.gz", records)


def plain_arc(count):
    def record(url, block):
        return f"{url} 192.0.2.1 20090605120000 text/html {len(block)}\n".encode() + block + b"\n"

    first = record("filedesc://web.arc", b"1 0 benchmark\nURL IP-address Archive-date Content-type Archive-length\n")
    rest = (record(f"http://example.org/{name}", http_response(name, data)) for name, data in web_members(count))
    return _records(f"web-{count}.arc", itertools.chain([first], rest))


def huge_member(gib):
    """A WARC of one record: one random MiB again and again, in small gzip members so that it is quick to make."""
    noise = gzip.compress(random.Random(1).randbytes(4096) * 256, 1)
    head = b"HTTP/1.1 200 OK\r\n\r\n"
    start = gzip.compress(warc_head("huge.bin", len(head) + gib * GIB) + head)
    return _records(f"huge-{gib}.warc.gz", [start, *[noise] * (gib * 1024), gzip.compress(b"\r\n\r\n")])


def web_tar(count):
    def write(path):
        with tarfile.open(path, "w:gz", compresslevel=6) as tar:
            for name, data in web_members(count):
                entry = tarfile.TarInfo(name)
                entry.size = len(data)
                tar.addfile(entry, io.BytesIO(data))

    return kept(f"web-{count}.tar.gz", write)


def loose_files(count):
    def write(folder):
        for name, data in tiny_members(count):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)

    return kept(f"loose-{count}", write)


def office_documents(count):
    def document(number, text):
        with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, xml in _WORD_PARTS.items():
                archive.writestr(name, xml.replace("TEXT", f"{number} {text.hex()}"))
        return f"{number}.docx", out.getvalue()

    documents = (document(number, data[:8000]) for number, (_, data) in enumerate(web_members(count)))
    return kept(f"office-{count}.zip", lambda path: write_zip(path, documents))


_SCHEMAS = "http://schemas.openxmlformats.org"
_WORD_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Override PartName="/word/document.xml" '
    'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships"><Relationship Id="a" '
    f'Type="{_SCHEMAS}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>',
    "word/document.xml": f'<document xmlns="{_SCHEMAS}/wordprocessingml/2006/main"><body><p><r><t>TEXT</t></r></p>'
    "</body></document>",
}
