import re
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated

import msgspec

from identifiers import Content, Finding, Payload, Property, Tool, ToolOptions
from identifiers.java import jars, jvm
from identifiers.repeats import Repeats
from identifiers.tika_server import TikaServer

# From memory, Tika would copy OLE2 to a temporary file, and hide why it cannot read a property list.
_NEED_A_FILE = (b"\xd0\xcf\x11\xe0", b"bplist")
# Of a name that is a valid URI, Tika heeds only the last part of the path, and whether it is on the web.
_PLAIN_NAME = re.compile(r"(?:(http)s?://[\w.-]+/)?(?:[\w.-]+/)*([\w.-]+)", re.ASCII)


class Tika(Tool):
    """Apache Tika's detectors, with those that look inside ZIP and OLE2 files."""

    properties = {"mime": Property("the media type, from content, with the name or URL as a hint")}
    takes_ends = True

    class Options(ToolOptions, frozen=True):
        server: Annotated[str, msgspec.Meta(pattern="^(https?://.+)?$")] = ""

    def prepare(self) -> Mapping[str, str]:
        if self.options.server:
            return {"Tika server": TikaServer(self.options.server).version()}
        jvm.prepare()
        return {"Tika": jars.version_of("tika-core")}

    def load(self) -> None:
        self._repeats = Repeats()
        self._detect: Callable[[Content, str], str]
        if self.options.server:
            self._detect = TikaServer(self.options.server).detect
        else:
            self._facade = jvm.tika().detect
            self._detect = self._detect_here

    def examine(self, payload: Payload) -> Iterable[Finding]:
        content, name = payload.content, jvm.java_text(payload.name)
        hint = plain.groups() if (plain := _PLAIN_NAME.fullmatch(name)) else name
        return [("mime", self._repeats.answer(content, hint, lambda: self._detect(content, name)))]

    def _detect_here(self, content: Content, name: str) -> str:
        if content.data is not None and not content.data.startswith(_NEED_A_FILE):
            return str(self._facade(content.data, name))
        with jvm.tika_stream(content) as stream:
            return str(self._facade(stream, name))
