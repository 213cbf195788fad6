"""Images of discs and disks for tests: those in `images`, and DMGs built round them."""

import bz2
import lzma
import plistlib
import struct
import zlib
from functools import cache
from pathlib import Path

NUMBERS = "".join(f"{number}\n" for number in range(1, 3001)).encode()
TREE = {"docs/numbers.txt": NUMBERS, "été.txt": b"summer\n", "empty.dat": b""}
LINKED = {**TREE, "same.txt": b"summer\n"}
MORE = b"more\n"


def _adc(data):
    return b"".join(bytes([127 + len(data[at : at + 128])]) + data[at : at + 128] for at in range(0, len(data), 128))


PACKINGS = {
    "raw": (1, bytes),
    "adc": (0x80000004, _adc),
    "zlib": (0x80000005, zlib.compress),
    "bzip2": (0x80000006, bz2.compress),
    "lzfse": (0x80000007, lambda data: b"bvx-" + struct.pack("<I", len(data)) + data + b"bvx$"),
    "lzma": (0x80000008, lambda data: lzma.compress(data, preset=0, check=lzma.CHECK_NONE)),
}


@cache
def image(name):
    return lzma.decompress((Path(__file__).parent / "images" / f"{name}.xz").read_bytes())


def partitioned(count):
    return {f"partition {number + 1}/{name}": body for number in range(count) for name, body in TREE.items()}


def changed(data, at, new):
    return data[:at] + new + data[at + len(new) :]


def dmg_of(medium, packing="zlib", has_fork_crc=True, step=1 << 15):
    kind, pack = PACKINGS[packing]
    fork, runs, crc = bytearray(), [], 0
    for at in range(0, len(medium), step):
        block = medium[at : at + step]
        packed = pack(block) if block.strip(b"\0") else b""
        runs.append(struct.pack(">I4x4Q", kind if packed else 2, at // 512, len(block) // 512, len(fork), len(packed)))
        fork += packed
        crc = zlib.crc32(block, crc) if packed else crc
    sectors = len(medium) // 512
    runs.append(struct.pack(">I4x4Q", 0xFFFFFFFF, sectors, 0, len(fork), 0))
    table = struct.pack(">4sI3Q2I24x3I124xI", b"mish", 1, 0, sectors, 0, 2056, 0, 2, 32, crc, len(runs))
    item = {"Attributes": "0x0050", "Data": table + b"".join(runs), "ID": "0", "Name": "whole disk"}
    listing = plistlib.dumps({"resource-fork": {"blkx": [item]}})
    trailer = struct.pack(">4s3I5Q2I16x", b"koly", 4, 512, 1, 0, 0, len(fork), 0, 0, 1, 1)
    trailer += struct.pack(">3I124x", 2, 32, zlib.crc32(fork)) if has_fork_crc else bytes(136)
    return bytes(fork) + listing + trailer + struct.pack(">2Q256xIQ12x", len(fork), len(listing), 1, sectors)
