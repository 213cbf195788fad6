"""metadata-extractor gives nothing for a JPEG or PNG that breaks off. It does read the part before the break."""

_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_EXIF_SEGMENT = 0xE1
_PNG_START, _PNG_END = b"\x89PNG\r\n\x1a\n", b"\0\0\0\0IEND\xaeB`\x82"


def sound_beginning(data: bytes) -> bytes | None:
    """A well-formed file of what comes before the damage. None for other formats."""
    if data.startswith(_JPEG_START):
        return _whole_segments(data) + _JPEG_END
    if data.startswith(_PNG_START):
        return _whole_chunks(data) + _PNG_END
    return None


def _whole_segments(data: bytes) -> bytes:
    at = len(_JPEG_START)
    while at + 4 <= len(data) and data[at] == 0xFF and (length := int.from_bytes(data[at + 2 : at + 4])) >= 2:
        if at + 2 + length <= len(data):
            at += 2 + length
        elif data[at + 1] == _EXIF_SEGMENT:  # It is long, and its tags come first.
            return data[: at + 2] + (len(data) - at - 2).to_bytes(2) + data[at + 4 :]
        else:
            break
    return data[:at]


def _whole_chunks(data: bytes) -> bytes:
    at = len(_PNG_START)
    while data[at + 4 : at + 8].isalpha() and (end := at + 12 + int.from_bytes(data[at : at + 4])) <= len(data):
        at = end
    return data[:at]
