import zlib

from identifiers import Content
from identifiers.repeats import Repeats
from tests.tools.scanned import scanned


def test_a_payload_that_keeps_coming_back_is_examined_twice():
    repeats, calls = Repeats(), []
    for _ in range(5):
        assert repeats.answer(Content(b"same"), "", lambda: calls.append(1) or "answer") == "answer"
    assert len(calls) == 2


def test_an_equal_checksum_is_not_enough():
    # Any bytes that end in their own CRC have the same CRC.
    one, other = (data + zlib.crc32(data).to_bytes(4, "little") for data in (b"one", b"two"))
    assert zlib.crc32(one) == zlib.crc32(other)
    repeats = Repeats()
    for data in (one, one, one, other, one):
        assert repeats.answer(Content(data), "", data.hex) == data.hex()


def test_tika_still_heeds_the_name_of_a_repeat(tmp_path):
    types = {"a.css": "text/css", "a.csv": "text/csv", "a": "text/plain"}
    members = {f"{folder}/{name}": b"the same words\n" for folder in "wxyz" for name in types}
    found = scanned(tmp_path, members, "tika")
    assert [found[name]["tika"]["mime"][0] for name in members] == [*types.values()] * 4
