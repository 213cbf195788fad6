"""Raw, E01 and DMG images, their partitions and their file systems."""

import io
import random
import struct
import zlib

import pytest

from archiventory.storage import StorageError
from tests.containers.builders import noise, prose, tar_of
from tests.containers.media import LINKED, MORE, NUMBERS, PACKINGS, TREE, changed, dmg_of, image, partitioned
from tests.containers.outcome import Outcome, reading_of

FAT = {**TREE, "$MBR": MORE}
DISKS = {
    "fat.img": FAT,
    "ext4.img": LINKED,
    "grown.img": LINKED,
    "ntfs.img": {**LINKED, "docs/numbers.txt:note": MORE, "packed.txt": NUMBERS},
    "hfs.img": {**TREE, "forked": b"data\n", "forked:rsrc": b"resource\n", "and:or": MORE},
    "mbr.img": partitioned(3),
    "gpt.img": partitioned(2),
    "packed.E01": TREE,
}


def files_of(name, data, **settings):
    outcome = Outcome(name, data, **settings)
    outcome.files.pop(name)
    return outcome


def hfs_plus():
    """The volume of the hybrid disc."""
    disc = image("apple.iso")
    start, count = struct.unpack_from(">II", disc, disc.index(b"Apple_HFS\0") - 40)
    block = int.from_bytes(disc[2:4])
    return disc[start * block : (start + count) * block]


def catalog_record(volume, name):
    """Where the record of a file or folder starts, after its key."""
    key = len(name).to_bytes(2) + name.encode("utf-16-be")
    return min(at for kind in (b"\0\1", b"\0\2") if (at := volume.find(key + kind)) >= 0) + len(key)


HFS_PLUS = {name.replace("é", "e\u0301"): body for name, body in LINKED.items()}


@pytest.mark.parametrize("name", DISKS)
def test_live_files_and_nothing_else(name):
    outcome = files_of("nameless", image(name))
    assert (outcome.files, outcome.trouble) == (DISKS[name], [])
    assert outcome.format == ("e01" if name.endswith("E01") else "disk")


@pytest.mark.parametrize(("name", "zone"), [("fat.img", ""), ("ext4.img", "Z"), ("grown.img", "Z"), ("ntfs.img", "Z")])
def test_dates(name, zone):
    member = next(member for member in Outcome(name, image(name)).members if member.key == "été.txt")
    assert member.payload.facts["date"] == f"2015-03-04T05:06:06{zone}"


def test_exfat_with_a_file_that_was_not_written_to_its_end():
    volume = image("exfat.img")
    outcome = files_of("a.img", volume)
    assert set(outcome.files) == {"café-en-été.txt", "docs/notes.txt", "empty.dat", "image.png", "page.html"}
    assert (outcome.files["image.png"][:4], len(outcome.files["image.png"]), outcome.trouble) == (b"\x89PNG", 4908, [])
    at = volume.index("image.png".encode("utf-16-le")) - 2 - 32
    assert files_of("a.img", changed(volume, at + 8, b"\4\0")).files["image.png"] == b"\x89PNG".ljust(4908, b"\0")


def test_a_floppy_without_its_mark():
    assert files_of("a.img", changed(changed(image("fat.img"), 510, b"\0\0"), 0, b"\x60\x38")).files == FAT


def test_a_short_name_is_in_the_chosen_code_page():
    volume = image("fat.img").replace(b"EMPTY   DAT", b"\x9dMPTY   DAT")
    assert "ømpty.dat" in files_of("a.img", volume, zip_code_page="cp850").files


def test_a_fat_entry_that_the_library_drops_is_missed():
    outcome = files_of("a.img", image("fat.img").replace(b"NUMBERS TXT", b"NUM\1\2\3* TXT"))
    assert outcome.errors == ["files may be missing from the folder docs/: some of its entries are damaged"]


def test_hfs_plus_from_the_classic_mac_os():
    """It leaves modes empty, uses resource forks and puts the volume in an HFS wrapper."""
    volume = hfs_plus()
    assert files_of("a.img", volume).files == HFS_PLUS
    numbers, empty, folder = (catalog_record(volume, name) for name in ("numbers.txt", "empty.dat", "docs"))
    volume = changed(volume, empty + 168, volume[numbers + 88 : numbers + 168])
    for record in (numbers, empty, folder):
        volume = changed(volume, record + 42, bytes(2))
    wrapper = struct.pack(">2s12xH2xHI4xH94x2sHH", b"BD", 3, 100, 4096, 8, b"H+", 1, 99)
    outcome = files_of("a.img", (bytes(1024) + wrapper).ljust(8192, b"\0") + volume)
    assert (outcome.files, outcome.trouble) == ({**HFS_PLUS, "empty.dat:rsrc": NUMBERS}, [])


def test_a_compressed_file_in_hfs_plus():
    volume, text, name = hfs_plus(), prose(3000), "com.apple.decmpfs".encode("utf-16-be")
    record = catalog_record(volume, "empty.dat")
    value = struct.pack("<4sIQ", b"fpmc", 3, len(text)) + zlib.compress(text)
    key = struct.pack(">H2x4s4xH", 12 + len(name), volume[record + 8 : record + 12], len(name) // 2) + name
    attribute = key + struct.pack(">I8xI", 0x10, len(value)) + value + bytes(len(value) % 2)
    header = struct.pack(">8xbBH2xH4I2H2I8xI", 1, 0, 3, 1, 1, 1, 1, 1, 4096, 266, 2, 0, 6).ljust(4088, b"\0")
    leaf = (struct.pack(">8xbBH2x", -1, 1, 1) + attribute).ljust(4092, b"\0")
    tree = header + struct.pack(">4H", 4088, 248, 120, 14) + leaf + struct.pack(">2H", 14 + len(attribute), 14)
    blocks = len(volume) // 2048
    volume = changed(volume, 1024 + 352, struct.pack(">Q4x3I", 8192, 4, blocks, 4))
    volume = changed(changed(volume, 1068, (blocks + 4).to_bytes(4)), record + 41, b"\x20")
    outcome = files_of("a.img", changed(volume, record + 2, b"\0\6") + tree)
    assert (outcome.files, outcome.trouble) == ({**HFS_PLUS, "empty.dat": text}, [])


def test_an_apple_map_with_one_volume_adds_nothing_to_keys():
    volume = hfs_plus()
    parts = ((1, 63, b"Apple_partition_map"), (64, 4, b"Apple_Driver43"), (68, len(volume) // 512, b"Apple_HFS"))
    entries = (struct.pack(">2s2x3I32x32s8xI420x", b"PM", 3, *part, 0x33) for part in parts)
    outcome = files_of("a.img", (b"ER\2\0".ljust(512, b"\0") + b"".join(entries)).ljust(68 * 512, b"\0") + volume)
    assert (outcome.files, outcome.trouble) == (HFS_PLUS, [])


def test_an_mbr_that_counts_in_big_sectors():
    volume = image("fat.img")
    table = bytes(446) + struct.pack("<4xB3xII48x", 1, 2, len(volume) // 4096) + b"\x55\xaa"
    assert files_of("a.img", table.ljust(8192, b"\0") + volume).files == FAT


@pytest.mark.parametrize(
    ("start", "trouble"),
    [
        (bytes(32) + b"NXSB\0\x10\0\0", "partition 1 holds APFS, which is not read"),
        (b"XFSB\0\0\x10\0", "partition 1 holds XFS, which is not read"),
        (b"LUKS\xba\xbe\0\2", "partition 1 holds LUKS encryption, which is not read"),
        (b"\xeb\x58\x90-FVE-FS-", "partition 1 holds BitLocker encryption, which is not read"),
        (noise(512), "partition 1 has no file system that can be read"),
    ],
)
def test_a_partition_that_cannot_be_read_says_so(start, trouble):
    outcome = files_of("a.img", changed(image("gpt.img"), 40 * 512, start.ljust(512, b"\0")))
    assert outcome.trouble == [trouble]
    assert set(outcome.files) == {f"partition 2/{name}" for name in TREE}


def test_damaged_partition_tables():
    outcome = files_of("a.img", changed(image("mbr.img"), 800 * 512, bytes(512)))
    assert outcome.errors == ["the table of an extended partition is damaged, so partitions may be missing"]
    assert files_of("a.img", changed(image("gpt.img"), 1024, bytes(128))).errors == [
        "the partition table fails its CRC check"
    ]


def test_e01_segments_are_read_as_one():
    first, second = image("split.E01"), image("split.E02")
    outcome = files_of("a.E01", first, neighbours={"a.E02": second})
    assert (outcome.files, outcome.trouble) == (partitioned(3), [])
    later = Outcome("a.E02", second, neighbours={"a.E01": first})
    assert (later.format, later.trouble) == ("file", [])


def test_a_missing_e01_segment_is_named():
    outcome = files_of("a.e01", image("split.E01"))
    assert outcome.files == partitioned(3)
    assert "the volume a.e02 is missing" in outcome.errors
    assert Outcome("a.E02", image("split.E02")).errors[0].endswith("the volume a.E01 is missing")


def test_the_names_of_segments():
    from archiventory.containers.formats.disk.ewf import segment_name

    names = [segment_name("a.E01", number) for number in (2, 99, 100, 775, 776)]
    assert names == ["a.E02", "a.E99", "a.EAA", "a.EZZ", "a.FAA"]
    assert (segment_name("a.s01", 101), segment_name("a.Ex01", 100)) == ("a.sab", "a.ExAA")


def test_a_damaged_e01_chunk_costs_only_its_files():
    first = image("split.E01")
    first = changed(first, first.rindex(b"2999\n3000\n"), b"X")
    outcome = files_of("a.E01", first, neighbours={"a.E02": image("split.E02")})
    assert partitioned(2).items() <= outcome.files.items()
    assert all(partitioned(3)[name].startswith(body) for name, body in outcome.files.items())
    assert any("a chunk of the image fails its checksum" in error for error in outcome.errors)


@pytest.mark.parametrize("packing", PACKINGS)
def test_dmg(packing):
    outcome = files_of("nameless", dmg_of(image("gpt.img"), packing, has_fork_crc=False))
    assert (outcome.format, outcome.files, outcome.trouble) == ("dmg", partitioned(2), [])


def test_a_bzip2_dmg_with_blocks_as_big_as_real_ones():
    medium = image("fat.img") + noise(2000 * 512)
    assert files_of("a.dmg", dmg_of(medium, "bzip2", step=1 << 20)).files == FAT


@pytest.mark.parametrize("has_fork_crc", [True, False])
def test_changed_bytes_in_a_plain_dmg_fail_its_crc(has_fork_crc):
    outcome = files_of("a.dmg", dmg_of(image("fat.img"), "raw", has_fork_crc).replace(b"summer", b"winter"))
    assert outcome.errors == ["the DMG fails its CRC check, so any of its files may be damaged"]


def test_an_encrypted_dmg_says_so():
    assert Outcome("a", b"encrcdsa\0\0\0\2" + noise(900)).errors[0].endswith("the DMG is encrypted, which is not read")


def test_a_file_that_ends_in_a_dmg_is_none():
    assert Outcome("a", noise(100) + dmg_of(image("fat.img"))).format == "file"


def test_an_image_inside_another_container():
    assert Outcome("a.tar", tar_of({"b": image("ext4.img")})).files["b/docs/numbers.txt"] == NUMBERS


MARKS = [(510, b"\x55\xaa"), (1080, b"\x53\xef"), (1024, b"BD"), (1024, b"H+\0\4"), (0, b"ER"), (0, b"\xeb\x3c\x90")]


@pytest.mark.parametrize(("at", "mark"), MARKS)
def test_a_mark_alone_makes_no_image(at, mark):
    dice = random.Random(at)
    dithered = (bytes(dice.choices(b"\0\0\0\0\x55\xaa\xff\1\x80", k=3000)) for _ in range(40))
    for data in (bytes(3000), prose(3000), *(noise(3000, seed) for seed in range(40)), *dithered):
        outcome = Outcome("a.img", changed(data, at, mark))
        assert (outcome.format, outcome.trouble) == ("file", [])


@pytest.mark.parametrize("name", ["gpt.img", "ntfs.img", "grown.img", "split.E01"])
def test_a_failing_store_is_not_taken_for_damage(name, monkeypatch):
    """The failure comes up in a call from C."""
    from archiventory.containers.formats.disk.media import Library

    class Failing:
        size = 1 << 30

        def read(self, offset, length):
            raise StorageError("gone")

    read = Library.read
    monkeypatch.setattr(Library, "read", lambda self, _, offset, length: read(self, Failing(), offset, length))
    with pytest.raises(StorageError, match="gone"):
        list(reading_of(name, io.BytesIO(image(name))))
