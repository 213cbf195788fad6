"""Puts a view's output where the user asked for it, whole or not at all."""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator

from archiventory.errors import ArchiventoryError, UsageError
from archiventory.storage import is_remote, store_for
from archiventory.storage.local import UNFINISHED_PREFIX, local_path


def check_destination(output: str | None, source: str) -> None:
    """Refuse, before any work is done, an output that cannot be written or would harm the inventory."""
    if output is None or output == "-":
        return
    if is_remote(output) or is_remote(source):
        target, inventory = output, source.rstrip("/")
    else:
        target, inventory = os.path.realpath(local_path(output)), os.path.realpath(local_path(source))
    folder, name = os.path.split(target)
    if target == inventory or (folder == inventory and name.startswith(("part-", "_"))):
        raise UsageError("the output would replace the inventory's own file; name another")
    if not is_remote(output):
        if os.path.isdir(target):
            raise UsageError(f"{output} is a folder; -o takes a file")
        if not os.path.exists(output) and not os.path.isdir(os.path.dirname(os.path.realpath(local_path(output)))):
            raise UsageError(f"cannot write {output}: there is no such folder")


@contextlib.contextmanager
def delivered(output: str | None, scratch: str) -> Iterator[str]:
    """A path to write one file at. None or `-` is standard output."""
    is_local = output not in (None, "-") and not is_remote(output or "")
    target = local_path(output or "")
    if is_local and (os.path.isfile(target) or not os.path.exists(target)) and not target.startswith("/dev/"):
        target = os.path.realpath(target)
        try:
            # Beside the target, where there is room for it and a rename is atomic.
            folder = tempfile.TemporaryDirectory(prefix=UNFINISHED_PREFIX, dir=os.path.dirname(target))
        except OSError as error:
            raise ArchiventoryError(f"cannot write {output}: {error.strerror}") from error
        with folder:
            yield (path := os.path.join(folder.name, "output"))
            if os.path.exists(target):
                shutil.copymode(target, path)
            os.replace(path, target)
        return
    yield (path := os.path.join(scratch, "output"))
    with open(path, "rb") as file:
        if is_local:
            with open(target, "ab") as device:
                shutil.copyfileobj(file, device)
        elif output in (None, "-"):
            shutil.copyfileobj(file, sys.stdout.buffer)
        else:
            store_for(output or "").put(output or "", file)
