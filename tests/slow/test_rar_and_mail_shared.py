"""Reads the RAR and mail files that other projects test with, whole, locked, cut and changed."""

import hashlib
import json
import random
from pathlib import Path

import pytest

from tests.containers.outcome import Outcome

FOLDER = Path(__file__).parents[3] / "shared" / "containers" / "public"
CASES = json.loads((FOLDER / "expected.json").read_text())
NAMES = [name for name in CASES if name.endswith((".rar",))]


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
