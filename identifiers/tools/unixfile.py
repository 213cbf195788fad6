import os
from collections.abc import Iterable, Mapping

from identifiers import Finding, Payload, Tool, libmagic
from identifiers.scratch import Scratch


class UnixFile(Tool):
    """What `file --mime-type` says, from libmagic."""

    properties = {"mime": "the media type, from content alone"}

    def prepare(self) -> Mapping[str, str]:
        libmagic.binding().magic_close(libmagic.open_cookie())
        return {"libmagic": libmagic.version()}

    def load(self) -> None:
        self._describe = libmagic.binding().magic_descriptor
        self._cookie = libmagic.open_cookie()
        self._scratch = Scratch()

    def examine(self, payload: Payload) -> Iterable[Finding]:
        if not payload.content.size:
            return [("mime", "inode/x-empty")]
        # Given a buffer, libmagic would skip the tests that look at a file's end, and those of ELF.
        descriptor = self._scratch.descriptor_of(payload.content)
        os.lseek(descriptor, 0, os.SEEK_SET)
        return [("mime", self._describe(self._cookie, descriptor).decode())]
