"""ZIP and 7z files laid out byte by byte, for what no library writes."""

import struct
import zlib


def raw_zip(name, stored, body, method=0, flags=0, extra=b"", copies=1, time=0, system=0, attributes=0):
    """One local entry, to which `copies` directory entries point."""
    shared = struct.pack(
        "<HHHIIIIHH", 20, flags, method, time, zlib.crc32(body), len(stored), len(body), len(name), len(extra)
    )
    local = b"PK\3\4" + shared + name + extra + stored
    central = (b"PK\1\2\0%c" % system + shared + struct.pack("<6xI4x", attributes) + name + extra) * copies
    return local + central + b"PK\5\6" + struct.pack("<4xHHIIH", copies, copies, len(central), len(local), 0)


def number(value):
    return b"\xff" + struct.pack("<Q", value)


def raw_7z(stored, body, method=b"\0", settings=b"", properties=None):
    """One entry, named `a`, and one coder. `properties` has the entry's other properties by their numbers."""
    coder = bytes([0x20 | len(method)]) + method + number(len(settings)) + settings
    block = b"\7\x0b\1\0\1%b\x0c%b\x0a\1%b\0" % (coder, number(len(body)), struct.pack("<I", zlib.crc32(body)))
    streams = b"\4\6\0\1\x09%b\0%b\0" % (number(len(stored)), block) if body else b""
    properties = {17: b"\0a\0\0\0"} | ({} if body else {14: b"\x80", 15: b"\x80"}) | (properties or {})
    files = b"".join(b"%c%c%b" % (kind, len(value), value) for kind, value in properties.items())
    header = b"\1%b\5\1%b\0\0" % (streams, files)
    start = struct.pack("<QQI", len(stored), len(header), zlib.crc32(header))
    return b"7z\xbc\xaf\x27\x1c\0\4" + struct.pack("<I", zlib.crc32(start)) + start + stored + header
