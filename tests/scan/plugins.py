"""Tools that really misbehave, on the members whose names tell them to."""

import ctypes
import os
import signal
import time
from pathlib import Path

from identifiers import MissingRequirement, Tool, ToolOptions


class Length(Tool):
    """Counts bytes."""

    properties = {"length": "bytes"}

    class Options(ToolOptions, frozen=True):
        unit: str = "bytes"
        pause: float = 0

    def examine(self, payload):
        time.sleep(self.options.pause)
        yield "length", f"{payload.content.size} {self.options.unit}"


class Process(Tool):
    def examine(self, payload):
        time.sleep(0.004)
        yield "pid", str(os.getpid())


class Trouble(Tool):
    def examine(self, payload):
        if payload.name == "raise":
            raise ValueError("no good")
        if payload.name == "hang":
            time.sleep(600)
        if payload.name == "segfault":
            ctypes.string_at(1)
        if payload.name == "exit":
            os._exit(7)
        if payload.name == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if payload.name == "print":
            print("not a row")
        yield "fine", "true"


class Glutton(Tool):
    """Fills the heap of the JVM that Tika uses."""

    def examine(self, payload):
        import jpype

        if payload.name == "glutton":
            hoard = jpype.JClass("java.util.ArrayList")()
            while True:
                hoard.add(jpype.JArray(jpype.JByte)(8 << 20))
        yield "fine", "true"


class KillsMapperOnce(Tool):
    """Kills the process that owns its worker, the first time that it meets the member `name`."""

    class Options(ToolOptions, frozen=True):
        name: str = ""
        marker: str = ""

    def examine(self, payload):
        if payload.name == self.options.name and not os.path.exists(self.options.marker):
            Path(self.options.marker).touch()
            os.kill(os.getppid(), signal.SIGKILL)
        return ()


class LauncherOnly(Tool):
    def load(self):
        raise MissingRequirement("libexample is not installed")


def shout(rows, out):
    out.writelines(f"{row.identifier.upper()}={row.value}\n" for row in rows)
