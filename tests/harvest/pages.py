"""Builders for licensed pages, their WARC, and the WAT records that describe them."""

import io
import json
import struct
import zlib

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from archiventory.harvest.openverse.tsv import COLUMNS, NULL

DATE = "2024-02-03T04:05:06Z"
STAMP = "20240203040506"
BY_SA = "https://creativecommons.org/licenses/by-sa/4.0/"
CC0 = "https://creativecommons.org/publicdomain/zero/1.0/"


def png(shade=0):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes([0, shade]))) + chunk(b"IEND", b"")


def jpeg():
    from PIL import Image

    Image.new("RGB", (2, 2), "red").save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def page(links=(), images=(), extra=""):
    body = [*(f'<a href="{link}">link</a>' for link in links), *(f'<img src="{image}">' for image in images), extra]
    return f"<!DOCTYPE html><html><head><title>Page</title></head><body>{''.join(body)}</body></html>".encode()


def write_warc(path, responses):
    """Each response is (url, body) or (url, body, status). Gives each record's offset and length."""
    places = []
    with open(path, "wb") as file:
        writer = WARCWriter(file, gzip=str(path).endswith(".gz"))
        for url, body, *status in responses:
            head = StatusAndHeaders(f"{status[0] if status else 200} Reason", [], protocol="HTTP/1.1")
            record = writer.create_warc_record(
                url, "response", io.BytesIO(body), len(body), warc_headers_dict={"WARC-Date": DATE}, http_headers=head
            )
            offset = file.tell()
            writer.write_record(record)
            places.append((offset, file.tell() - offset))
    return places


def wat_record(url, links=(), images=(), *, warc="pages.warc.gz", offset=1000, length=200, status=200, head=None):
    found = [{"path": "A@/href", "url": link, "text": "link"} for link in links]
    found += [{"path": "IMG@/src", "url": image} for image in images]
    return {
        "Container": {
            "Filename": warc,
            "Compressed": True,
            "Offset": str(offset),
            "Gzip-Metadata": {"Deflate-Length": str(length), "Header-Length": "10"},
        },
        "Envelope": {
            "Format": "WARC",
            "WARC-Header-Metadata": {"WARC-Type": "response", "WARC-Target-URI": url, "WARC-Date": DATE},
            "Payload-Metadata": {
                "HTTP-Response-Metadata": {
                    "Response-Message": {"Status": str(status), "Version": "HTTP/1.1"},
                    "HTML-Metadata": {"Head": head or {"Title": "Page"}, "Links": found},
                }
            },
        },
    }


def write_wat(path, records):
    with open(path, "wb") as file:
        writer = WARCWriter(file, gzip=True)
        for record in records:
            block, url = json.dumps(record).encode(), record["Envelope"]["WARC-Header-Metadata"]["WARC-Target-URI"]
            writer.write_record(
                writer.create_warc_record(
                    url, "metadata", io.BytesIO(block), len(block), "application/json", {"WARC-Date": DATE}
                )
            )


def tsv_line(key, **fields):
    """A line of Openverse's image TSV."""
    required = {
        "foreign_identifier": key,
        "foreign_landing_url": "https://a.example/",
        "url": f"https://a.example/{key}",
    }
    fields = {**required, "license": "by", "license_version": "4.0", "provider": "a", **fields}
    return "\t".join(fields.get(name) or NULL for name in COLUMNS) + "\n"
