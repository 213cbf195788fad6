"""Writes samples/: small containers of our own making. Needs the `test` extra."""

import base64
import gzip
import hashlib
import io
import random
import uuid
import zipfile
from pathlib import Path

from PIL import Image, ImageDraw

SAMPLES = Path(__file__).parent.parent / "samples"
SITE = "http://example.org"
DOCTYPES = {
    2009: '<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01//EN">\n',
    2015: "<!DOCTYPE html>\n",
    2021: "<!DOCTYPE html>\n",
}
LICENCE = '<a rel="license" href="https://creativecommons.org/licenses/by/4.0/">CC BY 4.0</a>'
chance = random.Random(1)


def picture(kind, **options):
    image = Image.new("RGB", (48, 32), tuple(chance.randbytes(3)))
    ImageDraw.Draw(image).ellipse((8, 4, 32, 28), tuple(chance.randbytes(3)))
    image.save(out := io.BytesIO(), kind, **options)
    return out.getvalue()


def photo(model, north, west):
    exif = Image.Exif()
    exif.update({0x010F: "Example", 0x0110: model})
    exif.get_ifd(0x8769)[0x9003] = "2021:06:05 14:30:00"
    exif.get_ifd(0x8825).update({1: "N", 2: (north, 0, 0), 3: "W", 4: (west, 0, 0)})
    return picture("JPEG", exif=exif)


def page(title, doctype="", body=""):
    return (
        f"{doctype}<html>\n<head><title>{title}</title></head>\n<body><p>{title}</p>{body}</body>\n</html>\n".encode()
    )


def zipped(entries):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, data in entries.items():
            archive.writestr(zipfile.ZipInfo(name, (2021, 6, 5, 12, 0, 0)), data, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def captures(year, logo):
    """Path, status, declared type and body of each response."""
    image_kinds = {2009: ["GIF"] * 5 + ["JPEG"] * 2, 2015: ["GIF", "PNG", "PNG", "JPEG", "JPEG", "JPEG"]}
    for number in range(6 + (year - 2009) // 3):
        body = f'<img src="/logo.png" alt="Logo">{LICENCE if year > 2009 and number < 2 else ""}'
        yield f"/news/{number}.html", 200, "text/html", page(f"News {number} of {year}", DOCTYPES[year], body)
    for number, kind in enumerate(image_kinds.get(year, ["WEBP"] * 4 + ["PNG", "JPEG", "JPEG"])):
        yield f"/images/{number}.{kind.lower()}", 200, f"image/{kind.lower()}", picture(kind)
    yield "/logo.png", 200, "image/png", logo
    yield "/site.css", 200, "text/css", f"body {{ margin: {year % 10}em }}\n".encode()
    yield "/annual-report.pdf", 200, "application/pdf", picture("PDF", creationDate=None, modDate=None)
    yield "/banner.jpg", 200, "image/jpeg", picture("PNG")
    yield "/feed", 200, "text/xml", f'<?xml version="1.0"?>\n<news year="{year}"/>\n'.encode()
    yield "/gone.gif", 404, "text/html", page("Not found")


def http(status, declared, body):
    reason = "OK" if status == 200 else "Not Found"
    return (
        f"HTTP/1.1 {status} {reason}\r\nContent-Type: {declared}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
    )


def arc(year, logo):
    def record(url, declared, block):
        return gzip.compress(
            f"{url} 192.0.2.1 {year}0605120000 {declared} {len(block)}\n".encode() + block + b"\n", mtime=0
        )

    legend = b"1 0 archiventory\nURL IP-address Archive-date Content-type Archive-length\n"
    records = [
        record(SITE + path, declared, http(status, declared, body))
        for path, status, declared, body in captures(year, logo)
    ]
    return record(f"filedesc://crawl-{year}.arc", "text/plain", legend) + b"".join(records)


def warc(year, logo, revisit_logo=False):
    out = b""
    for path, status, declared, body in captures(year, logo):
        is_revisit = revisit_logo and body == logo
        block = http(status, declared, body).removesuffix(body if is_revisit else b"")
        headers = {
            "WARC-Type": "revisit" if is_revisit else "response",
            "WARC-Record-ID": f"<urn:uuid:{uuid.UUID(bytes=chance.randbytes(16), version=4)}>",
            "WARC-Date": f"{year}-06-05T12:00:00Z",
            "WARC-Target-URI": SITE + path,
            "WARC-Payload-Digest": "sha1:" + base64.b32encode(hashlib.sha1(body).digest()).decode(),
            "Content-Type": "application/http; msgtype=response",
            "Content-Length": len(block),
        }
        if is_revisit:
            headers["WARC-Profile"] = "http://netpreserve.org/warc/1.0/revisit/identical-payload-digest"
        head = "WARC/1.0\r\n" + "".join(f"{name}: {value}\r\n" for name, value in headers.items()) + "\r\n"
        out += gzip.compress(head.encode() + block + b"\r\n\r\n", mtime=0)
    return out


def main():
    logo = picture("PNG")
    deposit = {
        "photos/harbour.jpg": photo("Field 100", 55.95, 3.19),
        "photos/castle.jpg": photo("Field 100", 55.949, 3.2),
        "photos/bridge.jpg": photo("Studio 7", 51.5, 0.08),
        "scans/letter.tif": picture("TIFF"),
        "scans/envelope.jpg": picture("BMP"),
        "notes.txt": b"Deposited with three photographs and two scans.\n",
        "readings.dat": b"\0\1" + chance.randbytes(600),
        "earlier.zip": zipped({"logo.png": logo, "minutes.csv": b"date,item\n2008-01-07,budget\n"}),
    }
    containers = {
        "containerfile.zip": zipped({"index.html": page("A page"), "picture.png": picture("PNG")}),
        "deposit.zip": zipped(deposit),
        "crawl-2009.arc.gz": arc(2009, logo),
        "crawl-2015.warc.gz": warc(2015, logo),
        "crawl-2021.warc.gz": warc(2021, logo, revisit_logo=True),
    }
    SAMPLES.mkdir(exist_ok=True)
    for name, data in containers.items():
        (SAMPLES / name).write_bytes(data)


if __name__ == "__main__":
    main()
