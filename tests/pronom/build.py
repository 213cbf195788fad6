"""Makes small signature files and containers."""

import io
import struct
import zipfile
from xml.sax.saxutils import escape

END_OF_CHAIN = -2
ZIP_MAGIC, OLE2_MAGIC = "504B0304", "D0CF11E0A1B11AE1"


def sequence(text, reference="BOFoffset", low=0, high=0, fragments=""):
    return (
        f'<ByteSequence Reference="{reference}"><SubSequence SubSeqMinOffset="{low}" SubSeqMaxOffset="{high}">'
        f"<Sequence>{escape(text)}</Sequence>{fragments}</SubSequence></ByteSequence>"
    )


def binary_file(formats, version=1, date="2020-01-02T03:04:05"):
    """Each format, which gets the PUID fmt/1, fmt/2 and so on, is its byte sequences and any further elements."""
    signatures = listed = ""
    for number, (sequences, more) in enumerate(formats, 1):
        if sequences:
            signatures += f'<InternalSignature ID="{number}">{sequences}</InternalSignature>'
            more += f"<InternalSignatureID>{number}</InternalSignatureID>"
        listed += f'<FileFormat ID="{number}" PUID="fmt/{number}" Name="Format {number}">{more}</FileFormat>'
    return (
        f'<FFSignatureFile Version="{version}" DateCreated="{date}" '
        'xmlns="http://www.nationalarchives.gov.uk/pronom/SignatureFile">'
        f"<InternalSignatureCollection>{signatures}</InternalSignatureCollection>"
        f"<FileFormatCollection>{listed}</FileFormatCollection></FFSignatureFile>"
    )


def container_file(signatures=(("ZIP", "none/1", {"none": ""}),), triggers=(("ZIP", "none/0"),)):
    """Each signature is a kind, a PUID, and its paths with their byte sequences."""
    listed = mappings = ""
    for number, (kind, puid, paths) in enumerate(signatures):
        files = "".join(f"<File><Path>{path}</Path>{_inner(sequences)}</File>" for path, sequences in paths.items())
        listed += (
            f'<ContainerSignature Id="{number}" ContainerType="{kind}"><Files>{files}</Files></ContainerSignature>'
        )
        mappings += f'<FileFormatMapping signatureId="{number}" Puid="{puid}"/>'
    triggers = "".join(f'<TriggerPuid ContainerType="{kind}" Puid="{puid}"/>' for kind, puid in triggers)
    return (
        f'<ContainerSignatureMapping signatureVersion="7"><ContainerSignatures>{listed}</ContainerSignatures>'
        f"<FileFormatMappings>{mappings}</FileFormatMappings><TriggerPuids>{triggers}</TriggerPuids>"
        "</ContainerSignatureMapping>"
    )


def _inner(sequences):
    signature = f"<InternalSignatureCollection><InternalSignature>{sequences}</InternalSignature>"
    return sequences and f"<BinarySignatures>{signature}</InternalSignatureCollection></BinarySignatures>"


def write_release(folder, binary, container=None):
    folder.mkdir(exist_ok=True)
    (folder / "binary.xml").write_text(binary)
    (folder / "container.xml").write_text(container or container_file())
    return str(folder)


def zip_of(entries, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return file.getvalue()


def ole2_of(streams):
    """Sector 0 is the table, 1 the directory, 2 the mini table and 3 the mini sectors; big streams follow."""
    table, mini_table, mini, big = [-3, *[END_OF_CHAIN] * 3], [], b"", b""
    directory = _ole2_entry("Root Entry", 5, -1, 1, 3, 512)
    for number, (name, data) in enumerate(streams.items(), 1):
        chain, unit = (table, 512) if len(data) >= 4096 else (mini_table, 64)
        count = -(-len(data) // unit)
        directory += _ole2_entry(name, 2, number + 1 if number < len(streams) else -1, -1, len(chain), len(data))
        chain += [*range(len(chain) + 1, len(chain) + count), END_OF_CHAIN]
        if chain is table:
            big += data.ljust(count * unit, b"\0")
        else:
            mini += data.ljust(count * unit, b"\0")
    header = bytes.fromhex(OLE2_MAGIC) + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<9i", 1, 1, 0, 4096, 2, 1, END_OF_CHAIN, 0, 0)
    packed = [struct.pack(f"<{len(numbers)}i", *numbers).ljust(512, b"\xff") for numbers in (table, mini_table)]
    sectors = header.ljust(512, b"\xff"), packed[0], directory.ljust(512, b"\0"), packed[1], mini.ljust(512, b"\0")
    return b"".join(sectors) + big


def _ole2_entry(name, kind, sibling, child, start, size):
    encoded = name.encode("utf-16-le")
    return struct.pack("<64shBxiii36xii4x", encoded, len(encoded) + 2, kind, -1, sibling, child, start, size)


WORD_TYPES = '<a ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/>'
DOCX_ENTRIES = {"[Content_Types].xml": WORD_TYPES, "word/document.xml": "<document/>"}
DOCX = zip_of(DOCX_ENTRIES)
DOC = ole2_of({"WordDocument": bytes(5000), "\1CompObj": bytes(50) + b"\x10\0\0\0Word.Document.8\0"})
