from collections.abc import Iterable, Mapping

from identifiers import Finding, Payload, Property, Tool, libmagic
from identifiers.libmagic.engine import Engine
from identifiers.repeats import Repeats


class UnixFile(Tool):
    """What `file --mime-type` says, from libmagic."""

    properties = {"mime": Property("the media type, from content alone")}
    takes_ends = True

    def prepare(self) -> Mapping[str, str]:
        libmagic.binding().magic_close(libmagic.open_cookie())
        return {"libmagic": libmagic.version()}

    def load(self) -> None:
        self._engine, self._repeats = Engine(), Repeats()

    def examine(self, payload: Payload) -> Iterable[Finding]:
        content = payload.content
        return [("mime", self._repeats.answer(content, None, lambda: self._engine.mime_type(content)))]
