"""A Tika server that the user runs, through the `tika` client."""

import os
from functools import cached_property
from typing import BinaryIO
from urllib.parse import quote

from identifiers.binary.content import Content
from identifiers.tool import MissingRequirement


class TikaServerError(Exception):
    """The server gave no answer."""


class TikaServer:
    def __init__(self, url: str) -> None:
        os.environ.setdefault("TIKA_LOG_FILE", "")  # Or importing the client leaves a log in the temporary folder.
        import requests
        from tika import tika

        tika.TikaClientOnly = True  # Or it would download a server and start it.
        tika.log.disabled = True
        self._client, self._session = tika, requests.Session()
        self._url = url.rstrip("/")
        self._shown_url = requests.utils.urldefragauth(self._url)

    def version(self) -> str:
        try:
            answer = self._call("get", "/version", None, {})
        except TikaServerError as error:
            raise MissingRequirement(f"{error}; start it, or take `server` out of the settings") from error
        if not answer.startswith("Apache Tika "):
            raise MissingRequirement(f"{self._shown_url} is not a Tika server; mend `server` in the settings")
        return answer.removeprefix("Apache Tika ")

    @cached_property
    def _detector(self) -> str:
        return "/detect/stream" if self.version().startswith(("1.", "2.", "3.")) else "/detect"

    def detect(self, content: Content, name: str) -> str:
        hint = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"} if name else {}
        return self._call("put", self._detector, content.open() if content.data is None else content.data, hint)

    def _call(self, verb: str, service: str, body: bytes | BinaryIO | None, headers: dict[str, str]) -> str:
        try:
            status, text = self._client.callServer(
                verb,
                self._url,
                service,
                body,
                {"Accept": "text/plain", **headers},
                httpVerbs={verb: lambda url, data, **options: self._session.request(verb, url, data=data, **options)},
                requestOptions={"verify": True},
            )
        except (OSError, ValueError) as error:
            # The exception's own text could show a password in the URL.
            cause = type(error).__name__
            raise TikaServerError(f"cannot reach the Tika server at {self._shown_url} ({cause})") from None
        if status != 200:
            raise TikaServerError(f"the Tika server at {self._shown_url} answered HTTP {status}")
        return str(text).strip()
