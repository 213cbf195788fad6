"""Starts server processes, waits for them, and ends them."""

import contextlib
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import requests

HOST = "127.0.0.1"
_START_SECONDS = 240
# Below the ports that the kernel gives to outgoing connections.
_PORTS = iter(random.SystemRandom().sample(range(20000, 32000), 1000))


def free_port():
    for port in _PORTS:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((HOST, port))
            return port
    raise RuntimeError("no port is free")


def page(url):
    """The status and text at a URL, or nothing while it is not served."""
    try:
        response = requests.get(url, timeout=5)
    except requests.RequestException:
        return ""
    return f"{response.status_code} {response.text}" if response.ok else ""


class Daemons:
    """A context manager for a service's folder and processes."""

    def __init__(self, service):
        self.folder = Path(tempfile.mkdtemp(prefix=f"archiventory-{service}-"))
        (self.folder / "logs").mkdir()
        self._processes = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in reversed(list(self._processes)):
            self.stop(name)
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self, name, command, ending=signal.SIGKILL, **options):
        """`ending` is the signal that stops it. The data is thrown away, so most need no orderly end."""
        # The kernel sends it too, should the tests be killed.
        command = ["setpriv", "--pdeathsig", ending.name, *command]
        with self._log(name).open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            process = subprocess.Popen(
                list(map(str, command)), cwd=self.folder, start_new_session=True, **streams, **options
            )
        self._processes[name] = process, ending

    def run(self, command, **options):
        """A step of the set-up."""
        done = subprocess.run(
            list(map(str, command)), cwd=self.folder, capture_output=True, text=True, timeout=_START_SECONDS, **options
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def stop(self, name):
        process, ending = self._processes.pop(name)
        process.send_signal(ending)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(15)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def wait_until(self, is_ready):
        deadline = time.monotonic() + _START_SECONDS
        while not is_ready():
            ended = [name for name, (process, _) in self._processes.items() if process.poll() is not None]
            if ended or time.monotonic() > deadline:
                logs = (f"{name}:\n{self.log_text(name)[-3000:]}" for name in ended or self._processes)
                raise RuntimeError("the service did not start\n" + "\n".join(logs))
            time.sleep(0.3)

    def log_text(self, name):
        return self._log(name).read_text(errors="replace")

    def _log(self, name):
        return self.folder / "logs" / f"{name}.log"
