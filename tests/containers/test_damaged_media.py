"""Images of discs and disks, cut and changed at seeded places."""

import random

import pytest

from tests.containers.media import changed, dmg_of, image
from tests.containers.outcome import Outcome

CHECKED = ["packed.E01", "zlib.dmg", "raw.dmg", "adc.dmg"]
IMAGES = [
    *("rockridge.iso", "hybrid.iso", "apple.iso", "zisofs.iso", "bridge.iso", "bluray.iso", "fat.img", "exfat.img"),
    *("ext4.img", "grown.img", "ntfs.img", "hfs.img", "mbr.img", "gpt.img", *CHECKED),
]


def whole(name):
    data = dmg_of(image("fat.img"), name.removesuffix(".dmg")) if name.endswith(".dmg") else image(name)
    return data, files_of(Outcome(name, data), name)


def files_of(outcome, name):
    return {key: body for key, body in outcome.files.items() if key != name}


def used_places(data, dice, count):
    """Most of an image is empty."""
    sectors = [at for at in range(0, len(data), 512) if data[at : at + 512].strip(b"\0")]
    return [min(len(data) - 1, dice.choice(sectors) + dice.randrange(512)) for _ in range(count)]


@pytest.mark.parametrize("name", IMAGES)
def test_a_cut_is_an_error_and_gives_no_wrong_bytes(name):
    data, files = whole(name)
    for size in (*used_places(data, random.Random(name), 10), len(data) // 2):
        outcome = Outcome(name, data[: max(size, 1100)])
        found = files_of(outcome, name)
        assert outcome.errors, size
        # Without its list of blocks, a plain DMG passes for a raw image, though its free space is left out.
        assert name == "raw.dmg" or all(files[key].startswith(body) for key, body in found.items() if key in files), (
            size
        )


@pytest.mark.parametrize("name", CHECKED)
def test_no_change_gets_past_the_checksums(name):
    data, files = whole(name)
    for at in used_places(data, random.Random(name), 25):
        outcome = Outcome(name, changed(data, max(at, 16), bytes([data[max(at, 16)] ^ 0x55])))
        assert outcome.errors or files_of(outcome, name) == files, at


@pytest.mark.parametrize("name", IMAGES)
def test_changed_bytes_are_damage_and_no_failure_of_the_reader(name):
    """Most file systems have no checksums, so a change can give other files. `Outcome` checks the kind of error."""
    data, _ = whole(name)
    dice = random.Random(name)
    for _ in range(6):
        damaged = bytearray(data)
        for at in used_places(data, dice, 20):
            damaged[at] = dice.choice((0, 255, dice.randrange(256)))
        assert Outcome(name, bytes(damaged)).members
