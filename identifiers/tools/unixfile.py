from collections.abc import Iterable, Mapping

from identifiers import Finding, Payload, Tool, libmagic
from identifiers.libmagic.engine import Engine


class UnixFile(Tool):
    """What `file --mime-type` says, from libmagic."""

    properties = {"mime": "the media type, from content alone"}

    def prepare(self) -> Mapping[str, str]:
        libmagic.binding().magic_close(libmagic.open_cookie())
        return {"libmagic": libmagic.version()}

    def load(self) -> None:
        self._engine = Engine()

    def examine(self, payload: Payload) -> Iterable[Finding]:
        return [("mime", self._engine.mime_type(payload.content))]
