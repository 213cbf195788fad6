"""Pictures and documents with known values."""

import io
import math
import zipfile

from PIL import Image, ImageDraw, ImageFont
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def photo(
    model="Pinhole 3",
    place=(51.5, -0.125),
    taken="2021:06:05 14:30:09",
    zone="+01:00",
    exposure=(1, 250),
    size=(640, 480),
    orientation=1,
):
    """A JPEG whose stored left half is red, and right half blue."""
    image = Image.new("RGB", size, "blue")
    image.paste("red", (0, 0, size[0] // 2, size[1]))
    exif = Image.Exif()
    exif.update({Base.Make: "Example", Base.Model: model, Base.Orientation: orientation})
    exif[IFD.Exif] = {
        Base.DateTimeOriginal: taken,
        Base.ExposureTime: IFDRational(*exposure),
        Base.FNumber: IFDRational(28, 10),
        **({Base.OffsetTimeOriginal: zone} if zone else {}),
    }
    if place:
        latitude, longitude = place
        exif[IFD.GPSInfo] = {
            GPS.GPSLatitudeRef: "N" if latitude >= 0 else "S",
            GPS.GPSLatitude: _degrees_minutes_seconds(latitude),
            GPS.GPSLongitudeRef: "E" if longitude >= 0 else "W",
            GPS.GPSLongitude: _degrees_minutes_seconds(longitude),
        }
    return encoded(image, "JPEG", exif=exif)


def _degrees_minutes_seconds(angle):
    minutes, thousandths = divmod(round(abs(angle) * 3_600_000), 60_000)
    return IFDRational(minutes // 60), IFDRational(minutes % 60), IFDRational(thousandths, 1000)


def stop_sign():
    """A JPEG in which the default detector of `labels` finds a stop sign and nothing else."""
    image = Image.new("RGB", (600, 600), "skyblue")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 500, 600, 600), "darkgreen")
    draw.rectangle((292, 300, 308, 560), "gray")
    for radius, colour in ((170, "white"), (160, "#c00000")):
        angles = (math.pi / 8 + corner * math.pi / 4 for corner in range(8))
        draw.polygon([(300 + radius * math.cos(angle), 220 + radius * math.sin(angle)) for angle in angles], colour)
    draw.text((300, 220), "STOP", "white", ImageFont.load_default(100), anchor="mm", stroke_width=3)
    return encoded(image, "JPEG", quality=90)


def pdf(title="Tide tables", author="Harbour office", pages=3, locked=False):
    """With `locked`, it asks for a password that nobody has."""
    kids = " ".join(f"{5 + page} 0 R" for page in range(pages))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {pages}/Kids[{kids}]>>",
        f"<</Title<FEFF{title.encode('utf-16-be').hex()}>/Author({author})/Creator(Quill 2)/Producer(Press 9)"
        "/CreationDate(D:20190304120000+02'00')/ModDate(D:20200506070809Z)>>",
        f"<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>",
        *["<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]>>"] * pages,
    ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, text in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{text}\nendobj\n"
    lock = "/Encrypt 4 0 R/ID[<01><01>]" if locked else ""
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R/Info 3 0 R{lock}>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + trailer).encode()


_OPEN_XML = "http://schemas.openxmlformats.org"
_OPEN_XML_TYPE = "application/vnd.openxmlformats"
_DUBLIN_CORE = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'


def docx(title="Minutes", author="Parish clerk"):
    parts = {
        "word/document.xml": (
            f"{_OPEN_XML_TYPE}-officedocument.wordprocessingml.document.main+xml",
            f"{_OPEN_XML}/officeDocument/2006/relationships/officeDocument",
            f'<document xmlns="{_OPEN_XML}/wordprocessingml/2006/main"><body><p><r><t>Body text</t></r></p></body>'
            "</document>",
        ),
        "docProps/core.xml": (
            f"{_OPEN_XML_TYPE}-package.core-properties+xml",
            f"{_OPEN_XML}/package/2006/relationships/metadata/core-properties",
            f'<coreProperties xmlns="{_OPEN_XML}/package/2006/metadata/core-properties" {_DUBLIN_CORE} '
            'xmlns:dcterms="http://purl.org/dc/terms/" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">'
            f"<dc:title>{title}</dc:title><dc:creator>{author}</dc:creator>"
            '<dcterms:created xsi:type="dcterms:W3CDTF">2018-01-02T03:04:05Z</dcterms:created></coreProperties>',
        ),
        "docProps/app.xml": (
            f"{_OPEN_XML_TYPE}-officedocument.extended-properties+xml",
            f"{_OPEN_XML}/officeDocument/2006/relationships/extended-properties",
            f'<Properties xmlns="{_OPEN_XML}/officeDocument/2006/extended-properties">'
            "<Application>Quill 3</Application><Pages>7</Pages></Properties>",
        ),
    }
    types = "".join(f'<Override PartName="/{name}" ContentType="{part[0]}"/>' for name, part in parts.items())
    types += f'<Default Extension="rels" ContentType="{_OPEN_XML_TYPE}-package.relationships+xml"/>'
    links = "".join(
        f'<Relationship Id="r{number}" Type="{part[1]}" Target="{name}"/>'
        for number, (name, part) in enumerate(parts.items())
    )
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{_OPEN_XML}/package/2006/content-types">{types}</Types>',
            "_rels/.rels": f'<Relationships xmlns="{_OPEN_XML}/package/2006/relationships">{links}</Relationships>',
            **{name: part[2] for name, part in parts.items()},
        }
    )


def odt(locked=False):
    """With `locked`, its content and metadata are declared encrypted, and unreadable."""
    urn, mime = "urn:oasis:names:tc:opendocument:xmlns", "application/vnd.oasis.opendocument.text"
    names = " ".join(f'xmlns:{name}="{urn}:{name}:1.0"' for name in ("office", "meta", "text", "manifest"))
    parts = {
        "content.xml": f"<office:document-content {names}><office:body><office:text><text:p>Body text</text:p>"
        "</office:text></office:body></office:document-content>",
        "meta.xml": f"<office:document-meta {names} {_DUBLIN_CORE}><office:meta><dc:title>Survey</dc:title>"
        "<meta:generator>Quill 4</meta:generator><meta:initial-creator>Land registry</meta:initial-creator>"
        '<meta:document-statistic meta:page-count="2"/></office:meta></office:document-meta>',
    }
    lock = "<manifest:encryption-data/>" if locked else ""
    entries = f'<manifest:file-entry manifest:full-path="/" manifest:media-type="{mime}"/>' + "".join(
        f'<manifest:file-entry manifest:full-path="{name}" manifest:media-type="text/xml">{lock}</manifest:file-entry>'
        for name in parts
    )
    return zipped(
        {
            "mimetype": mime,
            **(dict.fromkeys(parts, bytes(range(1, 99))) if locked else parts),
            "META-INF/manifest.xml": f'<manifest:manifest {names} manifest:version="1.2">{entries}</manifest:manifest>',
        }
    )
