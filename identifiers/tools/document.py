import re
from collections.abc import Iterable, Mapping
from typing import Any

from identifiers import Finding, Payload, Property, Tool
from identifiers.java import jars, jvm

_MAY_BE_DOCUMENT = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf|.*%PDF-", re.DOTALL)
_PARSERS = (
    "pdf.PDFParser",
    "microsoft.OfficeParser",
    "microsoft.ooxml.OOXMLParser",
    "microsoft.rtf.RTFParser",
    "odf.OpenDocumentParser",
)
_ENCRYPTED_OOXML = "application/x-tika-ooxml-protected"
_UNKNOWN_OLE2 = "application/x-tika-msoffice"
# Tika's keys for each property. The first that has a value counts.
_KEYS = {
    "title": ("dc:title",),
    "author": ("dc:creator",),
    "created": ("dcterms:created",),
    "modified": ("dcterms:modified",),
    "pages": ("xmpTPg:NPages", "meta:page-count", "meta:slide-count"),
    "application": ("xmp:CreatorTool", "extended-properties:Application", "generator"),
    "producer": ("pdf:producer",),
}


class Document(Tool):
    """What PDF and office files say about themselves, from Tika's parsers."""

    properties = {
        "title": Property("the title"),
        "author": Property("an author", repeats=True),
        "created": Property("when it was made, ISO 8601", "date"),
        "modified": Property("when it was last changed, ISO 8601", "date"),
        "pages": Property("the number of pages or slides", "integer"),
        "application": Property("the program that it was written in"),
        "producer": Property("the program that made the PDF"),
        "encrypted": Property("true or false", "boolean"),
    }

    def prepare(self) -> Mapping[str, str]:
        jvm.prepare()
        return {"Tika": jars.version_of("tika-core")}

    def load(self) -> None:
        self._detector = jvm.tika().getDetector()
        parsers = [_tika(f"parser.{name}")() for name in _PARSERS]
        context = _tika("parser.ParseContext")()
        self._parsers = {str(kind): parser for parser in parsers for kind in parser.getSupportedTypes(context)}

    def examine(self, payload: Payload) -> Iterable[Finding]:
        if not _MAY_BE_DOCUMENT.match(payload.content.read(0, 1024)):
            return []
        metadata, context = _tika("metadata.Metadata")(), _tika("parser.ParseContext")()
        context.set(_tika("parser.Parser"), _tika("parser.EmptyParser").INSTANCE)  # For embedded files.
        with jvm.tika_stream(payload.content) as stream:
            kind = str(self._detector.detect(stream, metadata, context).getBaseType())
            if kind == _ENCRYPTED_OOXML:
                return [("encrypted", "true")]
            if kind == _UNKNOWN_OLE2 or kind not in self._parsers:
                return []
            metadata.set("Content-Type", kind)
            outcome = _parse(self._parsers[kind], stream, metadata, context)
        facts = [(name, value) for name, keys in _KEYS.items() for value in _values(metadata, keys)]
        return [*facts, outcome]


def _parse(parser: Any, stream: Any, metadata: Any, context: Any) -> Finding:
    """Fill in `metadata`, and say how that ended."""
    # Given no handler, the PDF parser reads no page. The others are stopped at their first word of text.
    is_pdf = isinstance(parser, _tika("parser.pdf.PDFParser"))
    try:
        parser.parse(stream, None if is_pdf else _tika("sax.BodyContentHandler")(0), metadata, context)
    except (_tika("exception.EncryptedDocumentException"), jvm.java_class("org.apache.poi.EncryptedDocumentException")):
        return "encrypted", "true"
    except jvm.java_class("java.lang.Exception") as error:
        if not _tika("exception.WriteLimitReachedException").isWriteLimitReached(error):
            return "warning", f"cannot read all of this document: {error.getMessage() or error.toString()}"
    return "encrypted", str(metadata.get("pdf:encrypted") or "false")


def _values(metadata: Any, keys: Iterable[str]) -> Iterable[str]:
    for key in keys:
        if values := [text for value in metadata.getValues(key) if (text := str(value).strip())]:
            return dict.fromkeys(values)
    return ()


def _tika(name: str) -> Any:
    return jvm.java_class(f"org.apache.tika.{name}")
