"""metadata-extractor, the Java library, behind a Python face."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from identifiers.binary.content import MEMORY_BYTES, Content
from identifiers.binary.scratch import path_to
from identifiers.images.salvage import sound_beginning
from identifiers.java import jvm

_HEAD_BYTES = 64
_TIFF_TYPES = {"Tiff", "Cr2", "Orf", "Rw2"}
# The library also recognises types that it has no reader for.
_READABLE_TYPES = _TIFF_TYPES | {
    *("Jpeg", "Png", "Gif", "Bmp", "Ico", "Pcx", "WebP", "Psd", "Eps", "Heif", "Avif", "Raf", "Crx"),
    *("Avi", "Wav", "QuickTime", "Mp4", "Mp3"),
}
# It takes two letters for a bitmap, any PostScript for EPS, and a byte order mark for MP3.
_CONFIRMATIONS = {"Bmp": rb"(BA.{12})?.{15}\0\0\0", "Eps": rb"\xc5|.*EPSF", "Mp3": rb"(?!\xff\xfe)"}
# For the original, then the digitized picture: the tags of the time, its fraction of a second, and its zone.
_TIME_TAGS = ((0x9003, 0x9291, 0x9011), (0x9004, 0x9292, 0x9012))
_TIME = re.compile(r"(\d{4})\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)", re.ASCII)
DIRECTORY_NAMES = (
    *("AVI", "Adobe JPEG", "Apple Makernote", "Apple Run Time", "BMP Header", "CR3", "Canon Makernote"),
    *("Casio Makernote", "DJI Makernote", "Ducky", "EPS", "Error", "Exif IFD0", "Exif Image", "Exif SubIFD"),
    *("Exif Thumbnail", "File", "File Type", "Fujifilm Makernote", "GIF Animation", "GIF Comment", "GIF Control"),
    *("GIF Header", "GIF Image", "GPS", "GeoTIFF", "HEIF", "Huffman", "ICC Profile", "ICO", "IPTC", "Interoperability"),
    *("JFIF", "JFXX", "JPEG", "JpegComment", "Kodak Makernote", "Kyocera/Contax Makernote", "Leica Makernote", "MP3"),
    *("MP4", "MP4 Hint", "MP4 Metadata", "MP4 Sound", "MP4 Text", "MP4 Video", "Nikon Makernote"),
    *("Nikon PictureControl 1", "Nikon PictureControl 2", "Olympus Camera Settings", "Olympus Equipment"),
    *("Olympus Focus Info", "Olympus Image Processing", "Olympus Makernote", "Olympus Raw Development"),
    *("Olympus Raw Development 2", "Olympus Raw Info", "PCX", "PNG Chromaticities", "PNG-IHDR", "PNG-PLTE", "PNG-bKGD"),
    *("PNG-cHRM", "PNG-eXIf", "PNG-gAMA", "PNG-iCCP", "PNG-iTXt", "PNG-pHYs", "PNG-sBIT", "PNG-sRGB", "PNG-tEXt"),
    *("PNG-tIME", "PNG-tRNS", "PNG-zTXt", "PSD Header", "Panasonic Makernote", "PanasonicRaw DistortionInfo"),
    *("PanasonicRaw Exif IFD0", "PanasonicRaw WbInfo", "PanasonicRaw WbInfo2", "Pentax Makernote", "Photoshop"),
    *("PrintIM", "QuickTime", "QuickTime Metadata", "QuickTime Music", "QuickTime Sound", "QuickTime Subtitle"),
    *("QuickTime Text", "QuickTime Timecode", "QuickTime Video", "Reconyx HyperFire 2 Makernote"),
    *("Reconyx HyperFire Makernote", "Reconyx UltraFire Makernote", "Ricoh Makernote", "Samsung Makernote"),
    *("Sanyo Makernote", "Sigma Makernote", "Sony 9050B", "Sony Makernote", "UUID", "WAV", "WebP", "XMP"),
)
"""All that the pinned library can give. `python -m tests.tools.exif_directories` lists them."""


class Directory:
    def __init__(self, directory: Any) -> None:
        self._directory = directory
        self.name = str(directory.getName())

    def tags(self) -> Iterator[tuple[str, str]]:
        for tag in self._directory.getTags().toArray():
            try:
                description = tag.getDescription()
            except jvm.java_class("java.lang.RuntimeException"):  # A value that is not of its tag's type.
                description = self._directory.getString(tag.getTagType())
            if description is not None:
                yield str(tag.getTagName()), str(description)

    def errors(self) -> list[str]:
        return [f"{self.name}: {error}" for error in self._directory.getErrors()] if self._directory.hasErrors() else []

    def place(self) -> tuple[float, float] | None:
        """Of a GPS directory. Cameras with no fix write zeros."""
        if (found := self._directory.getGeoLocation()) is None or found.isZero():
            return None
        latitude, longitude = float(found.getLatitude()), float(found.getLongitude())
        return (latitude, longitude) if abs(latitude) <= 90 and abs(longitude) <= 180 else None

    def time_taken(self) -> str | None:
        """Of an Exif directory. Cameras whose clock is not set write zeros or blanks."""
        for tags in _TIME_TAGS:
            time, fraction, zone = (str(self._directory.getString(tag) or "").strip() for tag in tags)
            if parts := _TIME.match(time):
                fraction = f".{fraction}" if re.fullmatch("[0-9]+", fraction) else ""
                zone = zone if re.fullmatch("[+-][01][0-9]:[0-5][0-9]", zone) else ""
                with suppress(ValueError):
                    moment = datetime.strptime(" ".join(parts.groups()), "%Y %m %d %H %M %S")
                    return moment.isoformat() + fraction + zone
        return None


class MetadataExtractor:
    def __init__(self) -> None:
        self._stream = jvm.java_class("java.io.ByteArrayInputStream")
        self._detect = jvm.java_class("com.drew.imaging.FileTypeDetector").detectFileType
        self._read = jvm.java_class("com.drew.imaging.ImageMetadataReader").readMetadata

    def read(self, content: Content) -> tuple[list[Directory], list[str]]:
        """The directories, and what kept others from being read. Neither, for a type that has none."""
        head = content.read(0, _HEAD_BYTES)
        file_type = self._detect(self._stream(head))
        type_name = file_type.name()
        if type_name not in _READABLE_TYPES or not re.match(_CONFIRMATIONS.get(type_name, b""), head, re.DOTALL):
            return [], []
        failure = jvm.java_class("java.lang.Exception")
        found, troubles = [], []
        try:
            found = self._directories(content, file_type)
        except failure as error:
            troubles.append(f"damaged {file_type.getName()} file: {error.getMessage() or 'it ends too soon'}")
            if mended := sound_beginning(content.read(0, MEMORY_BYTES)):
                with suppress(failure):
                    found = self._directories(Content(mended), file_type)
        found.append(jvm.java_class("com.drew.metadata.file.FileTypeDirectory")(file_type))
        return list(map(Directory, found)), troubles

    def _directories(self, content: Content, file_type: Any) -> list[Any]:
        if content.data is not None:
            return list(self._read(self._stream(content.data), content.size, file_type).getDirectories())
        with path_to(content) as path, jvm.java_class("java.io.RandomAccessFile")(path, "r") as file:
            if file_type.name() in _TIFF_TYPES:  # From a stream, all that comes before a directory would be held.
                reader = jvm.java_class("com.drew.lang.RandomAccessFileReader")(file)
                metadata = jvm.java_class("com.drew.imaging.tiff.TiffMetadataReader").readMetadata(reader)
            else:
                stream = jvm.java_class("java.io.FileInputStream")(file.getFD())
                metadata = self._read(jvm.java_class("java.io.BufferedInputStream")(stream), content.size, file_type)
            return list(metadata.getDirectories())
