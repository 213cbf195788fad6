"""Builders for compressed files, and for the archives that libarchive reads."""

import bz2
import hashlib
import lzma
import stat
import struct
import zlib
from functools import partial, reduce
from operator import xor

import lz4.block
import lz4.frame
import ncompress

from identifiers.binary.decoders import zstd_module
from tests.containers.builders import DATE, gzipped

SECONDS = 1425445567
LOCAL_DATE = "2015-03-04T05:06:08"
_DOS_DAY, _DOS_TIME = 35 << 9 | 3 << 5 | 4, 5 << 11 | 6 << 5 | 4


def lzipped(data):
    packed = lzma.compress(data, lzma.FORMAT_ALONE, preset=0)[13:]
    return b"LZIP\1\x14" + packed + struct.pack("<IQQ", zlib.crc32(data), len(data), len(packed) + 26)


def zstd_of(data):
    zstd = zstd_module()
    return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1})


def legacy_lz4(data):
    block = lz4.block.compress(data, store_size=False)
    return b"\x02\x21\x4c\x18" + struct.pack("<I", len(block)) + block


COMPRESSORS = {
    "gzip": (".gz", gzipped),
    "bzip2": (".bz2", partial(bz2.compress, compresslevel=1)),
    "xz": (".xz", partial(lzma.compress, preset=0)),
    "lzma": (".lzma", partial(lzma.compress, format=lzma.FORMAT_ALONE, preset=0)),
    "zstd": (".zst", zstd_of),
    "lz4": (".lz4", partial(lz4.frame.compress, content_checksum=True)),
    "lzip": (".lz", lzipped),
    "compress": (".Z", ncompress.compress),
}


def _bytes(name):
    return name.encode(errors="surrogateescape")


def _padded(data, unit, filler=b"\0"):
    return data + filler * (-len(data) % unit)


def cpio_entry(name, body, kind="newc", mode=stat.S_IFREG, inode=0, links=1):
    name = _bytes(name) + b"\0"
    if kind == "bin":
        fields = 0o70707, 0, inode, mode, 0, 0, links, 0, *divmod(SECONDS, 1 << 16), len(name)
        return _padded(struct.pack("<13H", *fields, *divmod(len(body), 1 << 16)) + name, 2) + _padded(body, 2)
    if kind == "odc":
        fields = 0o70707, 0, inode, mode, 0, 0, links, 0, SECONDS, len(name), len(body)
        return (b"%06o" * 8 + b"%011o%06o%011o") % fields + name + body
    magic, check = (b"070702", sum(body)) if kind == "crc" else (b"070701", 0)
    fields = inode, mode, 0, 0, links, SECONDS, len(body), 0, 0, 0, 0, len(name), check
    return _padded(magic + b"%08X" * 13 % fields + name, 4) + _padded(body, 4)


def cpio_of(files, kind="newc", before=b""):
    entries = (cpio_entry(name, body, kind) for name, body in files.items())
    return before + b"".join(entries) + cpio_entry("TRAILER!!!", b"", kind, 0)


def rpm_of(files, compress=gzipped):
    header = b"\x8e\xad\xe8\x01" + struct.pack(">4xII", 1, 5) + bytes(16) + b"name\0"
    return b"\xed\xab\xee\xdb\3".ljust(96, b"\0") + _padded(header, 8) + header + compress(cpio_of(files))


def ar_of(files):
    """The names go into the headers as they are."""
    entries = (
        b"%-16b%-12d0     0     644     %-10d`\n" % (_bytes(name), SECONDS, len(body)) + _padded(body, 2, b"\n")
        for name, body in files.items()
    )
    return b"!<arch>\n" + b"".join(entries)


def _crc16(data):
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xA001 if crc & 1 else 0)
    return crc


def lha_entry(name, body, method=b"-lh0-", level=0, extension=b""):
    name = _bytes(name)
    size = len(body) + (len(extension) if level else 0)
    header = method + struct.pack("<IIHHBBB", size, len(body), _DOS_TIME, _DOS_DAY, 0x20, level, len(name)) + name
    header += struct.pack("<H", _crc16(body)) + (b"U" + struct.pack("<H", len(extension)) if level else extension)
    return bytes([len(header), sum(header) & 255]) + header + (extension if level else b"") + body


def lha_of(files):
    return b"".join(lha_entry(name, body) for name, body in files.items()) + b"\0"


def xar_of(files, others=""):
    heap, entries = bytes(20), ""
    for number, (name, body) in enumerate(files.items(), 1):
        packed = zlib.compress(body)
        data = f"""<data><offset>{len(heap)}</offset><length>{len(packed)}</length><size>{len(body)}</size>
            <encoding style="application/x-gzip"/>
            <extracted-checksum style="sha1">{hashlib.sha1(body).hexdigest()}</extracted-checksum></data>"""
        kind = '<type link="original">hardlink</type>' if f'link="{number}"' in others else "<type>file</type>"
        entries += f'<file id="{number}"><name>{name}</name>{kind}<mtime>{DATE}</mtime>{data if body else ""}</file>'
        heap += packed if body else b""
    check = '<checksum style="sha1"><offset>0</offset><size>20</size></checksum>'
    table = f'<?xml version="1.0" encoding="UTF-8"?><xar><toc>{check}{entries}{others}</toc></xar>'.encode()
    packed = zlib.compress(table)
    header = struct.pack(">4sHHQQI", b"xar!", 28, 1, len(packed), len(table), 1)
    return header + packed + hashlib.sha1(packed).digest() + heap[20:]


def mszip_blocks(data):
    """Each block's packed bytes and unpacked size."""
    blocks = []
    for at in range(0, len(data), 1 << 15):
        packer = zlib.compressobj(wbits=-15, zdict=data[max(0, at - (1 << 15)) : at])
        part = data[at : at + (1 << 15)]
        blocks.append((b"CK" + packer.compress(part) + packer.flush(), len(part)))
    return blocks


def _cab_block(data, size):
    sizes, words = struct.pack("<HH", len(data), size), len(data) // 4
    check = reduce(xor, struct.unpack_from(f"<{words + 1}I", sizes + data), int.from_bytes(data[4 * words :]))
    return struct.pack("<I", check) + sizes + data


def cabinet(entries, folders, number=0, previous=None, following=None, method=1):
    """An entry is a name, size, offset and folder number. A folder is a list of blocks."""
    names = b"".join(_bytes(name) + b"\0disk\0" for name in (previous, following) if name)
    table = b"".join(
        struct.pack("<IIHHHH", *place, _DOS_DAY, _DOS_TIME, 0) + _bytes(name) + b"\0" for name, *place in entries
    )
    files_at = 36 + len(names) + 8 * len(folders)
    listing = data = b""
    for blocks in folders:
        listing += struct.pack("<IHH", files_at + len(table) + len(data), len(blocks), method)
        data += b"".join(_cab_block(*block) for block in blocks)
    size, flags = files_at + len(table) + len(data), bool(previous) | bool(following) << 1
    header = struct.pack(
        "<4s4xI4xI4x2s5H", b"MSCF", size, files_at, b"\3\1", len(folders), len(entries), flags, 7, number
    )
    return header + names + listing + table + data


def cab_of(files):
    entries, data = [], bytearray()
    for name, body in files.items():
        entries.append((name.replace("/", "\\"), len(body), len(data), 0))
        data += body
    return cabinet(entries, [mszip_blocks(bytes(data))])
