"""Tools that really misbehave, on the members whose names tell them to."""

import ctypes
import os
import signal
import time
from pathlib import Path

from archiventory.containers import ContainerFormat, Signature
from identifiers import MissingRequirement, Property, Tool, ToolOptions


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


def misbehave(how):
    if how == "raise":
        raise ValueError("no good")
    if how == "hang":
        time.sleep(600)
    if how == "segfault":
        ctypes.string_at(1)
    if how == "exit":
        os._exit(7)
    if how == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    if how == "print":
        print("not a row")


class Trouble(Tool):
    def examine(self, payload):
        misbehave(payload.name)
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


class Typed(Tool):
    properties = {
        "lines": Property("lines", "integer"),
        "word": Property("each word", repeats=True),
        "length": Property("of each word", "integer", repeats=True),
        "when": Property("never given", "date"),
    }

    def examine(self, payload):
        yield "lines", str(payload.content.read().count(b"\n"))
        for word in payload.content.read().decode().split():
            yield from (("word", word), ("length", str(len(word))))


class Scribbler(Tool):
    """Writes to a file, and then puts its date back."""

    class Options(ToolOptions, frozen=True):
        path: str = ""

    def examine(self, payload):
        before = os.stat(self.options.path)
        with open(self.options.path, "r+b") as file:
            file.write(b"new")
        os.utime(self.options.path, ns=(before.st_atime_ns, before.st_mtime_ns))
        return ()


class Script(ContainerFormat):
    """Each word after the signature is a member, unless it tells the reader to fail there."""

    signatures = (Signature(b"SCRIPT "),)

    class Options(ToolOptions, frozen=True):
        prefix: str = ""

    def starts(self, container):
        misbehave(container.name.removeprefix("on sight "))
        return super().starts(container)

    def members(self, container):
        for word in container.head.decode().split()[1:]:
            misbehave(word)
            yield container.entry(self.options.prefix + word, 1, [b"x"])


def shout(rows, out):
    out.writelines(f"{row.identifier.upper()}={row.value}\n" for row in rows)
