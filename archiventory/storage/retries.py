"""Tries again after a failure that may pass."""

import contextlib
import time
from collections.abc import Callable
from typing import IO, TypeVar

from archiventory.storage.store import Interruption

PAUSE_SECONDS = (0, 0.5, 2, 4)
CONNECT_SECONDS, SILENCE_SECONDS = 15, 60

_Result = TypeVar("_Result")


def patiently(action: Callable[[], _Result]) -> _Result:
    for pause in PAUSE_SECONDS:
        with contextlib.suppress(Interruption):
            return action()
        time.sleep(pause)
    return action()


def send_patiently(stream: IO[bytes], send: Callable[[], None]) -> None:
    """For an action that consumes `stream`, which can be repeated only if the stream can be rewound."""
    if not stream.seekable():
        return send()
    start = stream.tell()

    def send_from_start() -> None:
        stream.seek(start)
        send()

    return patiently(send_from_start)


def network_cause(error: BaseException) -> str:
    """The innermost cause. The text of an HTTP library's own exception may quote a signed URL."""
    while inner := error.__cause__ or error.__context__:
        if isinstance(error, OSError) and error.strerror:
            break
        error = inner
    if isinstance(error, TimeoutError):
        return "timed out"
    return getattr(error, "strerror", None) or type(error).__name__
