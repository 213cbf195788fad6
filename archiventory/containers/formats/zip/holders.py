"""Knows files that hold others, whether or not they can be opened. A ZIP at the end of one is just one of those."""

import re

from archiventory.containers import Container, Signature

_STARTS = (
    b"\xd0\xcf\x11\xe0",  # OLE2
    *(b"Rar!\x1a\7", b"RE~^", b"MSCF\0\0\0\0", b"ISc(", b"xar!", b"!<arch>\n", b"\xed\xab\xee\xdb"),  # the last is rpm
    *(b"070701", b"070702", b"070707", b"\xc7\x71", b"\x71\xc7"),  # cpio
    *(b"\x60\xea", b"ZOO ", b"SIT!", b"StuffIt", b"ALZ\1", b"EGGA", b"MSWIM\0\0\0"),  # the first is ARJ
    *(b"\x1f\x8b\x08", b"\xfd7zXZ\0", b"\x28\xb5\x2f\xfd", b"\4\x22\x4d\x18"),  # these leave packed data as it is
    *(b"hsqs", b"sqsh", b"conectix", b"vhdxfile", b"KDMV", b"QFI\xfb", b"EVF\t\r\n\xff\0", b"ER\2\0"),  # disk images
    *(b"!BDN", b"\x78\x9f\x3e\x22"),  # PST, TNEF
)
_LATER = (
    Signature(b"-lh", 2),
    Signature(b"**ACE**", 7),
    Signature(b"ustar", 257),
    Signature(b"EFI PART", 512),
    Signature(b"H+\0\4", 1024),
    Signature(b"HX\0\5", 1024),
    Signature(b"\x53\xef\1\0", 1080),  # ext, cleanly unmounted
    Signature(b"CD001", 32769),
    Signature(b"BEA01", 32769),
)
_BOOT_SECTOR = Signature(b"\x55\xaa", 510)
_MAIL = re.compile(rb"From \S+ |(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)*?(?:Received|MIME-Version|Message-ID):", re.IGNORECASE)


def holds_files(container: Container, is_program: bool) -> bool:
    head, source = container.head, container.source
    if head.startswith(_STARTS) or _MAIL.match(head) or any(signature.is_in(source) for signature in _LATER):
        return True
    return not is_program and source.size % 512 == 0 and _BOOT_SECTOR.is_in(source)
