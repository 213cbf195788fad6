"""Reads the RAR and mail files that other projects test with, whole, locked, cut and changed."""

import email.policy
import hashlib
import json
import random
from pathlib import Path

import pytest

from tests.containers.outcome import Outcome

FOLDER = Path(__file__).parents[3] / "shared" / "containers" / "public"
CASES = json.loads((FOLDER / "expected.json").read_text())
NAMES = [name for name in CASES if name.endswith((".rar", ".msg", ".pst", ".dat"))]


def read(name, data=None, passwords=None):
    case = CASES[name]
    beside = {volume: (FOLDER / volume).read_bytes() for volume in case.get("volumes", ())}
    passwords = ("wrong", case["password"] or "worse") if passwords is None else passwords
    outcome = Outcome(name, data or (FOLDER / name).read_bytes(), neighbours=beside, passwords=passwords)
    found = {hashlib.sha1(body).hexdigest() for body in outcome.bodies}
    return outcome, [member["name"] for member in case["members"] if member["sha1"] not in found]


@pytest.mark.parametrize("name", NAMES)
def test_every_member_is_found_and_the_same_each_time(name):
    outcome, missing = read(name)
    assert (missing, outcome.errors) == ([], [])
    assert read(name)[0].files == outcome.files


@pytest.mark.parametrize("passwords", [(), ("wrong", "worse")])
@pytest.mark.parametrize("name", [name for name in NAMES if CASES[name]["password"]])
def test_without_its_password_a_file_is_locked_and_not_damaged(name, passwords):
    outcome, _ = read(name, passwords=passwords)
    assert not any(outcome.bodies[1:])
    assert outcome.errors or len(outcome.bodies) == 1 + len(CASES[name]["members"])
    assert all("encrypted" in error for error in outcome.errors)


@pytest.mark.parametrize("name", NAMES)
def test_nothing_is_lost_in_silence(name):
    data, chance = (FOLDER / name).read_bytes(), random.Random(0)
    for _ in range(10):
        at = chance.randrange(16, len(data))
        for how, damaged in ("cut", data[:at]), ("changed", data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :]):
            if how == "cut" or not name.endswith(".msg"):  # An MSG has no checksums.
                outcome, missing = read(name, damaged)
                assert outcome.trouble or not missing, (how, at)


def test_a_pst_gives_its_messages_by_folder():
    outcome, _ = read("testPST.pst")
    folder = "Début du fichier de données Outlook"
    assert f"{folder}/2097380.eml/First email.eml/attachment.docx" in outcome.files
    messages = [body for key, body in outcome.files.items() if key.count("/") == 1]
    parsed = [email.message_from_bytes(body, policy=email.policy.default) for body in messages]
    assert len(parsed) == 7 and not outcome.trouble
    assert "Re: Feature Generators" in [message["subject"] for message in parsed]
    assert all(message.get_body().get_content() for message in parsed)
    assert not any(part.defects for message in parsed for part in message.walk())


@pytest.mark.parametrize("name", ["testPST.pst", "testPST_variousBodyTypes.pst"])
def test_no_message_of_a_changed_pst_is_lost_or_wrong_in_silence(name):
    data, chance, whole = (FOLDER / name).read_bytes(), random.Random(0), read(name)[0]
    used = [at for at in range(0, len(data), 64) if data[at : at + 64].strip(b"\0\xff")]
    noticed = 0
    for start in chance.sample(used, 150):
        at = start + chance.randrange(64)
        outcome, _ = read(name, data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :])
        assert outcome.errors or outcome.bodies[1:] == whole.bodies[1:], at
        noticed += bool(outcome.errors)
    assert noticed
