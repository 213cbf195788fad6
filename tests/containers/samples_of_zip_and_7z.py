"""Archives that 7-Zip and Info-ZIP made, and what is in each."""

import random
from pathlib import Path

from tests.containers.builders import prose

# Calls and jumps of x86, ARM64 and RISC-V, which the filters change.
_INSTRUCTIONS = [b"\xe8\x10\0\0\0\x90\x90\x90", b"\xe9\x20\0\0\0\x0f\x84\1", b"\5\0\0\x94", b"\xef\0\x40\1", bytes(4)]
FILES = {
    "a.txt": prose(3000),
    "code.bin": b"".join(random.Random(0).choices(_INSTRUCTIONS, k=300)) + b"\xe8",
    "z.txt": prose(300, 1),
}
PASSWORDS = ("wrong", "secret", "pässword")


def sample(name):
    return (Path(__file__).with_name("zip_and_7z_samples") / name).read_bytes()
