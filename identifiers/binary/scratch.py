"""A payload as a file, for engines that read nothing else."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO

from identifiers.binary.content import Content


class Scratch:
    """A nameless file, in memory where the system allows, that holds one payload at a time."""

    def __init__(self) -> None:
        self._file: IO[bytes]
        if hasattr(os, "memfd_create"):
            self._file = os.fdopen(os.memfd_create("archiventory"), "r+b")
            os.fchmod(self._file.fileno(), 0o600)  # libmagic's answer can depend on the right to execute.
        else:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115

    def descriptor_of(self, content: Content) -> int:
        """A descriptor of a file with just these bytes, good until the next call."""
        if content.file is not None:
            return content.file.fileno()
        self._file.seek(0)
        self._file.write(content.read())
        self._file.truncate()
        return self._file.fileno()

    def close(self) -> None:
        self._file.close()


@contextmanager
def path_to(content: Content) -> Iterator[str]:
    if sys.platform == "linux":
        with closing(Scratch()) as scratch:
            yield f"/proc/self/fd/{scratch.descriptor_of(content)}"
    else:
        # Elsewhere, all who open a descriptor by its path share one position in the file.
        with tempfile.NamedTemporaryFile(prefix="archiventory-") as copy:
            copy.writelines(content.chunks())
            copy.flush()
            yield copy.name
