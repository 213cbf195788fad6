"""What a donor hands over, through the whole command."""

import random
from email.message import EmailMessage

import pytest

from tests.command import archiventory, scan_rows, table
from tests.containers.builders import zip_of
from tests.containers.media import TREE, dmg_of, image
from tests.containers.outcome import Outcome
from tests.containers.packs import cab_of
from tests.containers.rar_builders import rar4_of, rar5_of

QUICK = ("--tools", "record,hash", "--num-cores", "1")


def mbox_with(name, data):
    message = EmailMessage()
    message["From"], message["Subject"] = "a@example.org", "Papers"
    message.set_content("As promised.")
    message.add_attachment(data, "application", "octet-stream", filename=name)
    return b"From a@example.org Mon Jan  4 00:00:00 2027\n" + message.as_bytes()


def test_the_default_depth_reaches_through_every_kind_from_standard_input():
    mailbox = mbox_with("c.dmg", dmg_of(image("fat.img")))
    deposit = zip_of({"a.rar": rar5_of({"b.cab": cab_of({"inbox": mailbox})})})
    found = {row.identifier for row in scan_rows(*QUICK, "-", input=deposit)}
    assert {f"stdin/a.rar/b.cab/inbox/1.eml/c.dmg/{name}" for name in TREE} <= found


def test_a_new_password_opens_what_was_locked_and_is_written_nowhere(tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name in ("first", "second"):
        (folder / f"{name}.rar").write_bytes(rar5_of({"a": name.encode()}, password=f"{name}-secret"))
    out, passwords, said = tmp_path / "out", tmp_path / "passwords", b""
    for typed, status, opened in (("wrong-secret", 3, 0), ("first-secret\r\n", 3, 1), ("\ufeffsecond-secret \n", 0, 2)):
        passwords.write_text(typed)
        said += archiventory(*QUICK, "-o", out, "--resume", "--password-file", passwords, folder, status=status).stderr
        assert table(out, "SELECT count(sha1) FROM members WHERE depth = 2") == [(opened,)]
    assert not any(b"secret" in data for data in (said, *(path.read_bytes() for path in out.iterdir())))


def test_a_remote_image_is_read_by_ranges(web):
    rows = scan_rows("--tools", "record", web.serve("a.img", image("ext4.img") + bytes(64 << 20)))
    assert {f"a.img/{name}" for name in TREE} <= {row.identifier for row in rows}
    starts = [int(request["Range"].removeprefix("bytes=").partition("-")[0]) for request in web.requests]
    assert max(starts) > 60 << 20


@pytest.mark.parametrize("build", [rar4_of, rar5_of, cab_of])
def test_seeded_cuts_and_changes_lose_nothing_in_silence(build):
    generator = random.Random(1)
    files = {f"{number}.bin": generator.randbytes(generator.randrange(300)) for number in range(5)}
    whole, name = build(files), "a.cab" if build is cab_of else "a.rar"
    for _ in range(500):
        at = generator.randrange(len(whole))
        rest = generator.choice([b"", bytes([whole[at] ^ generator.randrange(1, 256)]) + whole[at + 1 :]])
        outcome = Outcome(name, whole[:at] + rest)
        assert outcome.trouble or set(files.values()) <= set(outcome.bodies), (at, bool(rest))
