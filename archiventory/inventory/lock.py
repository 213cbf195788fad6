"""Keeps two scans from writing to one folder. A scan that was killed never blocks the next."""

import contextlib
import fcntl
import os
import random
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator

import msgspec

from archiventory.errors import ArchiventoryError
from archiventory.inventory.folder import LOCK_PREFIX, inside, names_in, read, write
from archiventory.storage import NotFound, StorageError, is_remote, public_uri, store_for
from archiventory.storage.local import local_path

BEAT_SECONDS = 3.0
_BEATS_OF_PATIENCE = 4
_LONGEST_PATIENCE = 600
_ATTEMPTS = 3


@contextlib.contextmanager
def locked(folder: str) -> Iterator[Callable[[], None]]:
    """Gives a check to make before each change to the folder, which raises if another scan has taken over."""
    with contextlib.ExitStack() as held:
        if not is_remote(folder) and _lock_locally(folder, held):
            yield lambda: None
        else:
            yield held.enter_context(_Lease(folder)).check


def _lock_locally(folder: str, held: contextlib.ExitStack) -> bool:
    try:
        os.makedirs(local_path(folder), exist_ok=True)
        descriptor = os.open(local_path(folder), os.O_RDONLY)
    except OSError as error:
        raise ArchiventoryError(f"cannot make the folder {folder}: {error.strerror}") from error
    held.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise _taken(folder) from None
    except OSError:
        return False  # Some network file systems cannot lock a folder.
    return True


def _taken(folder: str) -> ArchiventoryError:
    return ArchiventoryError(f"another scan is writing to {public_uri(folder)}")


class _Beat(msgspec.Struct):
    machine: str = ""
    process: int = 0
    number: int = 0
    patience: float = msgspec.field(default_factory=lambda: BEAT_SECONDS * _BEATS_OF_PATIENCE)
    """If no other beat follows within so many seconds, the scan is dead."""


class _Lease:
    """A file of the scan's own, which it keeps rewriting. It needs no more of a store than that a list is up to date.

    Each scan writes its file and only then looks for others, so two can never both find themselves alone.
    """

    def __init__(self, folder: str) -> None:
        self._folder, self._name = folder, f"{LOCK_PREFIX}{uuid.uuid4().hex}"
        self._beat = _Beat(_this_machine(), os.getpid())
        self._is_lost = False
        self._last_beat = time.time()
        self._beating, self._finished = threading.Lock(), threading.Event()

    def __enter__(self) -> "_Lease":
        for _ in range(_ATTEMPTS):
            for name in self._others():
                if self._is_alive(name):
                    raise _taken(self._folder)
                self._delete(name)
            self._write()
            if not self._others():
                threading.Thread(target=self._keep_beating, daemon=True).start()
                return self
            self._delete(self._name)
            time.sleep(random.random())
        raise _taken(self._folder)

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        with self._beating, contextlib.suppress(StorageError):  # One that is left is seen to be dead.
            self._delete(self._name)

    def check(self) -> None:
        with self._beating:
            if not self._is_lost and time.time() - self._last_beat > self._beat.patience / 2:
                self._renew()
            if self._is_lost:
                raise ArchiventoryError(f"another scan took over {public_uri(self._folder)} while this one stood still")

    def _keep_beating(self) -> None:
        while not self._finished.wait(self._beat.patience / _BEATS_OF_PATIENCE):
            with self._beating, contextlib.suppress(StorageError):  # `check` will try again, and say why it fails.
                if not (self._is_lost or self._finished.is_set()):
                    self._renew()

    def _renew(self) -> None:
        """After too long a silence, another scan may have taken this one for dead."""
        due = self._last_beat + self._beat.patience * 0.9
        self._is_lost = self._read(self._name) is None
        if not self._is_lost:
            self._write()
            self._is_lost = time.time() > due and bool(self._others())

    def _write(self) -> None:
        started = time.time()
        self._beat.number += 1
        write(self._folder, self._name, msgspec.json.encode(self._beat))
        self._last_beat = time.time()
        # Through `hadoop fs` a beat takes many seconds.
        needed = 4 * _BEATS_OF_PATIENCE * (self._last_beat - started)
        if needed > self._beat.patience and self._beat.patience < _LONGEST_PATIENCE:
            self._beat.patience = min(1.5 * needed, _LONGEST_PATIENCE)
            self._write()

    def _is_alive(self, name: str) -> bool:
        if (first := self._read(name)) is None:
            return False
        if first.machine == self._beat.machine and first.process > 0 and not _is_running(first.process):
            return False
        due = time.monotonic() + min(first.patience, _LONGEST_PATIENCE)
        while time.monotonic() < due:
            time.sleep(BEAT_SECONDS / 10)
            if (now := self._read(name)) != first:
                return now is not None
        return False

    def _read(self, name: str) -> _Beat | None:
        for spelling in (name, f"{name}._COPYING_", name):  # `hadoop fs` replaces a file in two steps.
            try:
                return msgspec.json.decode(read(self._folder, spelling), type=_Beat)
            except NotFound:
                continue
            except msgspec.DecodeError:
                return _Beat()
        return None

    def _others(self) -> set[str]:
        names = {name.removesuffix("._COPYING_") for name in names_in(self._folder) if name.startswith(LOCK_PREFIX)}
        return names - {self._name}

    def _delete(self, name: str) -> None:
        for spelling in (name, f"{name}._COPYING_")[: 1 if name == self._name else 2]:
            store_for(self._folder).delete(inside(self._folder, spelling))


def _this_machine() -> str:
    """Containers may share a host name and not their process numbers."""
    marks = [socket.gethostname()]
    with contextlib.suppress(OSError), open("/proc/sys/kernel/random/boot_id") as boot:
        marks += [boot.read(), os.readlink("/proc/self/ns/pid")]
    return uuid.uuid5(uuid.NAMESPACE_OID, " ".join(marks)).hex


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True
