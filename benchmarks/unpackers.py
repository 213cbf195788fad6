"""Each main container format beside its fastest unpacker and `sha1sum`, on 20,000 small files.

Needs Debian's libarchive-tools, 7zip, unzip, xorriso, e2fsprogs, dosfstools, mtools and ripmime.
"""

import base64
import shlex
import subprocess
import tempfile
from functools import partial

from benchmarks.corpus import WORK, Corpus
from benchmarks.timing import heading, in_turn, row, run, scan
from tests.containers.packs import cab_of
from tests.containers.rar_builders import rar5_of

FILES = 20_000
BSDTAR, SEVEN_ZIP = "bsdtar -xf {}", "7zz x {}"


def mbox_of(files):
    return b"".join(
        b"From a@example.org Mon Jan  4 00:00:00 2027\nMessage-ID: <%s@example.org>\nMIME-Version: 1.0\n"
        b"Content-Disposition: attachment; filename=%s\nContent-Transfer-Encoding: base64\n\n%s\n"
        % (name.encode(), name.partition("/")[2].encode(), base64.encodebytes(data))
        for name, data in files.items()
    )


FORMATS = {  # How each is made from the folder of files, and its unpackers.
    "a.zip": ("bsdtar -caf {} *", [BSDTAR, "unzip {}"]),
    "a.7z": ("7zz a -mx1 {} .", [BSDTAR, SEVEN_ZIP]),
    "stored.rar": (rar5_of, [BSDTAR]),
    "a.tar.gz": ("tar -czf {} .", [BSDTAR, "tar -xf {}"]),
    "a.cab": (cab_of, [BSDTAR, SEVEN_ZIP]),
    "a.cpio": ("bsdtar -cf {} --format newc .", [BSDTAR, SEVEN_ZIP]),
    "a.iso": ("xorriso -as mkisofs -R -J -o {} .", [BSDTAR, SEVEN_ZIP]),
    "ext4.img": ("mke2fs -t ext4 -N 30000 -d . {} 100M", [SEVEN_ZIP, "debugfs -R 'rdump / .' {}"]),
    "fat.img": ("mkfs.vfat -s 4 -C {0} 102400 && mcopy -s -i {0} * ::", [SEVEN_ZIP, "mcopy -s -i {} :: ."]),
    "a.mbox": (mbox_of, ["ripmime --mailbox --no-nameless -i {}"]),
}


def make(folder):
    small = [(name, data) for name, data in Corpus().members() if len(data) < 1 << 16][:FILES]
    files = {f"{number // 200}/{name}": data[:4096] for number, (name, data) in enumerate(small)}
    for name, data in files.items():
        (path := folder / "files" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    for name, (maker, _) in FORMATS.items():
        (folder / name).unlink(missing_ok=True)
        if callable(maker):
            (folder / name).write_bytes(maker(files))
        else:
            command = maker.format(shlex.quote(str(folder / name)))
            subprocess.run(command, shell=True, cwd=folder / "files", check=True, capture_output=True)


def unpack_and_hash(unpacker, path):
    command = f"{unpacker.format(shlex.quote(str(path)))} && find . -type f -exec sha1sum {{}} +"
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        return run(["sh", "-c", command], cwd=folder, stderr=subprocess.DEVNULL).seconds


def time_unpackers(rounds):
    folder = WORK / "containers"
    if not all((folder / name).exists() for name in FORMATS):
        make(folder)
    heading("Container", "Fastest unpacker", "Ours, s", "With `sha1sum`, s", "Ratio")
    for name, (_, unpackers) in FORMATS.items():
        timers = [partial(unpack_and_hash, unpacker, folder / name) for unpacker in unpackers]
        ours, *others = in_turn([lambda name=name: scan("--tools", "hash", folder / name).seconds, *timers], rounds)
        theirs, fastest = min(zip(others, unpackers, strict=True))
        row(name, fastest.split()[0], f"{ours:.2f}", f"{theirs:.2f}", f"**{theirs / ours:.2f}**")
