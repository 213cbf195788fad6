import email.policy
import random
import struct

import pytest
from compressed_rtf import compress

from tests.containers.builders import noise
from tests.containers.outcome import Outcome
from tests.containers.test_mail import inside, multipart
from tests.pronom.build import DOC

BODY = noise(5000) + bytes(3)
TICKS = (1425445567 + 11644473600) * 10**7


def compound(tree):
    """Dictionaries are storages. The table and the directory come first, and the big streams last."""
    entries, mini_table, mini, big = [], [], bytearray(), []

    def add(name, item, has_sibling):
        entries.append(entry := [name, 2, -1, -1, -2, 0])
        if isinstance(item, dict):
            entry[1], entry[3] = 1, len(entries) if item else -1
            for number, pair in enumerate(item.items(), 1):
                add(*pair, number < len(item))
        elif len(item) >= 4096:
            big.append((entry, item))
        elif item:
            entry[4:] = chained(mini_table, len(item), 64), len(item)
            mini.extend(item + bytes(-len(item) % 64))
        entry[2] = len(entries) if has_sibling else -1

    def chained(table, size, unit=512):
        first = len(table)
        table += [*range(first + 1, first - (-size // unit)), -2]
        return first

    def numbers(table):
        return struct.pack(f"<{len(table)}i", *table).ljust(512, b"\xff")

    add("Root Entry", tree, False)
    table = [-3, -2]
    chained(table, 128 * len(entries))
    entries[0][1], entries[0][4:] = 5, (chained(table, len(mini)), len(mini))
    for entry, data in big:
        entry[4:] = chained(table, len(data)), len(data)
    directory = b"".join(
        struct.pack("<64shBxiii36xii4x", name.encode("utf-16-le"), 2 * len(name) + 2, kind, -1, *rest)
        for name, kind, *rest in entries
    )
    header = bytes.fromhex("D0CF11E0A1B11AE1") + struct.pack(
        "<16x5H10x9i", 62, 3, 0xFFFE, 9, 6, 1, 2, 0, 4096, 1, 1, -2, 0, 0
    )
    parts = header.ljust(512, b"\xff"), numbers(table), numbers(mini_table), directory, mini, *(data for _, data in big)
    return b"".join(part + bytes(-len(part) % 512) for part in parts)


def storage(header, properties):
    streams, table = {}, header
    for number, value in properties.items():
        if isinstance(value, int):
            table += struct.pack("<HH4xQ", 0x40 if value >> 32 else 3, number, value)
        else:
            kind = {str: 0x1F, bytes: 0x102, bytearray: 0x1E, dict: 0xD}[type(value)]
            streams[f"__substg1.0_{number:04X}{kind:04X}"] = value.encode("utf-16-le") if kind == 0x1F else value
    return {"__properties_version1.0": table, **streams}


def message(properties, *attachments, is_embedded=False):
    header = struct.pack("<20xI", len(attachments)) + bytes(0 if is_embedded else 8)
    inner = {f"__attach_version1.0_#{n:08X}": storage(bytes(8), each) for n, each in enumerate(attachments)}
    return storage(header, properties) | inner


def attached(properties, *attachments):
    return {0x3705: 5, 0x3701: message(properties, *attachments, is_embedded=True)}


FORWARDED = {0x37: "Été", 0x39: TICKS, 0xC1A: "Sales", 0xC1F: "sales@example.org", 0x1000: "Text"}
MSG = compound(
    message(
        {0x37: "Outer", 0x3FFD: 1251},
        {0x3707: bytearray("файл.bin".encode("cp1251")), 0x3701: BODY, 0x3008: TICKS},
        attached(FORWARDED, {0x3707: "deep é.txt", 0x3701: b"deep"}, attached({0x37: "Deeper"})),
    )
)


def test_an_msg_gives_attachments_at_every_depth():
    outcome = Outcome("a.bin", MSG)
    files = inside(outcome)
    assert list(files) == ["файл.bin", "Été.eml", "Été.eml/deep é.txt", "Été.eml/Deeper.eml"]
    assert (files["файл.bin"], files["Été.eml/deep é.txt"], outcome.trouble) == (BODY, b"deep", [])
    assert (outcome.format, outcome.facts[1]["date"]) == ("msg", "2015-03-04T05:06:07Z")


def forwarded(properties):
    outcome = Outcome("a.msg", compound(message({}, attached(properties))))
    return email.message_from_bytes(outcome.bodies[1], policy=email.policy.default)


def test_an_attached_message_is_sound_eml():
    parsed = forwarded(FORWARDED)
    assert (parsed["subject"], parsed["from"]) == ("Été", "Sales <sales@example.org>")
    assert (parsed["date"], parsed.get_body().get_content()) == ("Wed, 04 Mar 2015 05:06:07 +0000", "Text")
    assert not any(part.defects for part in parsed.walk())


def test_it_keeps_the_fields_that_it_arrived_with_and_a_text_in_rtf():
    arrived = "Received: by a\r\n\tfor b\r\nContent-Type: text/x;\r\n a=b\r\nSubject: First\r\n\r\nTo: nobody"
    parsed = forwarded({0x7D: arrived, 0x37: "Second", 0x1009: compress(b"{\\rtf1 x}")})
    assert parsed.keys() == ["Received", "Subject", "MIME-Version", "Content-Type"]
    assert (parsed["subject"], list(parsed.walk())[-1].get_content()) == ("First", "{\\rtf1 x}")


def test_objects_links_and_signed_messages():
    signed = multipart(b"Content-Type: image/png; name=f\n\nPNG", kind=b"signed", header=b"")
    attachments = (
        {0x3001: "picture", 0x3705: 6, 0x3701: {"CONTENTS": b"BM", "\1Ole": b"x"}},
        {0x3001: "sheet", 0x3705: 6, 0x3701: {"Workbook": b"cells"}},
        {0x3707: "far.doc", 0x3705: 2, 0x370D: "Z:\\far.doc"},
        {0x3707: "smime.p7m", 0x370E: "multipart/signed", 0x3701: signed},
    )
    outcome = Outcome("a.msg", compound(message({}, *attachments)))
    assert inside(outcome) == {"picture": b"BM", "sheet/Workbook": b"cells", "smime.p7m": signed, "smime.p7m/f": b"PNG"}
    assert outcome.trouble == ["the attachment far.doc is a link to Z:\\far.doc"]


@pytest.mark.parametrize("name", ["a.doc", "a.msg"])
def test_another_compound_file_is_no_message(name):
    outcome = Outcome(name, DOC)
    assert (outcome.format, outcome.trouble) == ("file", [])


def test_no_cut_of_an_msg_is_silent():
    whole = inside(Outcome("a.msg", MSG))
    for size in range(8, len(MSG), 61):
        outcome = Outcome("a.msg", MSG[:size])
        assert outcome.errors or inside(outcome) == whole, size


def test_no_change_to_the_structure_of_an_msg_loses_an_attachment_in_silence():
    chance, start = random.Random(0), MSG.index("__attach".encode("utf-16-le"))
    for at in chance.sample([*range(8, 1200), *range(start, start + 128)], 300):
        outcome = Outcome("a.msg", MSG[:at] + bytes([MSG[at] ^ chance.randrange(1, 256)]) + MSG[at + 1 :])
        assert outcome.trouble or sum(member.depth == 2 for member in outcome.members) == 2, at


def attribute(level, number, data):
    return struct.pack("<BHHI", level, number, 6, len(data)) + data + struct.pack("<H", sum(data) & 0xFFFF)


def variable(number, kind, data):
    return struct.pack("<HHII", kind, number, 1, len(data)) + data + bytes(-len(data) % 4)


def tnef_of(*attachments):
    start = bytes.fromhex("789F3E220100") + attribute(1, 0x9007, struct.pack("<II", 1251, 0))
    return start + b"".join(attribute(2, 0x9002, bytes(14)) + each for each in attachments)


def properties(*each):
    return attribute(2, 0x9005, struct.pack("<I", len(each)) + b"".join(each))


NAMED = struct.pack("<HH16sII", 0x1003, 0x8001, b"guid", 1, 6) + b"a\0b\0\0\0\0\0" + struct.pack("<3I", 2, 7, 8)
INNER = tnef_of(attribute(2, 0x8010, b"deep\0") + attribute(2, 0x800F, b"deep"))
TNEF = tnef_of(
    attribute(2, 0x8010, "файл\0".encode("cp1251")) + attribute(2, 0x800F, b"first\0"),
    attribute(2, 0x8010, b"LONGNA~1\0")
    + properties(NAMED, variable(0x3701, 0x102, b"second\0"), variable(0x3707, 0x1F, "long é\0".encode("utf-16-le"))),
    properties(variable(0x3001, 0x1E, b"Fwd\0"), variable(0x3701, 0xD, bytes(16) + INNER)),
)
TNEF_FILES = {"файл": b"first\0", "long é": b"second\0", "Fwd": INNER, "Fwd/deep": b"deep"}


@pytest.mark.parametrize("after", [b"", b"\r\n", bytes(100)])
def test_tnef_gives_its_attachments(after):
    outcome = Outcome("winmail.dat", TNEF + after)
    assert (outcome.format, inside(outcome), outcome.trouble) == ("tnef", TNEF_FILES, [])


def test_winmail_dat_is_opened_in_a_message():
    outcome = Outcome("a.eml", multipart(b"Content-Type: application/ms-tnef; name=winmail.dat\n\n" + TNEF))
    assert outcome.files["winmail.dat/Fwd/deep"] == b"deep"


def test_tnef_loses_nothing_in_silence():
    # TNEF has no end marker, so a cut between two attachments cannot be seen.
    starts = [at for at in range(len(TNEF)) if TNEF.startswith(b"\2\2\x90", at) or TNEF.startswith(b"\2\5\x90", at)]
    for size in sorted({*range(4, len(TNEF))} - set(starts)):
        assert Outcome("winmail.dat", TNEF[:size]).trouble, size
    chance = random.Random(0)
    for at in range(6, len(TNEF)):
        outcome = Outcome("winmail.dat", TNEF[:at] + bytes([TNEF[at] ^ chance.randrange(1, 256)]) + TNEF[at + 1 :])
        assert outcome.trouble or outcome.bodies[1:] == list(TNEF_FILES.values()), at


@pytest.mark.parametrize("version", [14, 23, 36])
@pytest.mark.parametrize("rest", [b"", bytes(5000), noise(5000)], ids=["nothing", "zeros", "noise"])
def test_a_pst_that_cannot_be_read_has_an_error(version, rest):
    outcome = Outcome("a.bin", b"!BDN\0\0\0\0SM" + bytes([version, 0]) + rest)
    assert outcome.format == "pst" and outcome.errors
