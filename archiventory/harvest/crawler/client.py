"""One request at a time: within the limits on rate, size and time, and as robots.txt allows."""

import asyncio
import gzip
import io
import socket
import time
import zlib
from collections import defaultdict
from datetime import UTC, datetime
from urllib.parse import quote

import aiohttp
import msgspec
from aiohttp.abc import AbstractResolver
from protego import Protego
from yarl import URL

from archiventory.harvest.crawler.addresses import AddressPolicy, Guard, PrivateAddress
from archiventory.harvest.crawler.capture import USER_AGENT, Capture, Exchange
from identifiers.web.page import authority_of, resolve

MOST_REDIRECTS = 10
LONGEST_WAIT_SECONDS = 60

_REDIRECTS = (301, 302, 303, 307, 308)
_BUSY = (429, 503)
_ATTEMPTS = 3
_HEADER_BYTES = 1 << 16
_ROBOTS_BYTES = 500 << 10  # RFC 9309 lets a crawler stop reading here.


class Limits(msgspec.Struct, frozen=True):
    connections: int
    delay_seconds: float
    """Between the starts of two requests to one host."""
    response_seconds: float
    response_bytes: int


class NotFetched(Exception):
    """The message says why."""


class Disallowed(NotFetched):
    """By robots.txt."""


class Refused(NotFetched):
    """The address is private, or is not on the web."""


def redirect_of(exchange: Exchange) -> str | None:
    location = exchange.header("location")
    if exchange.status not in _REDIRECTS or not location:
        return None
    # Bytes outside ASCII go back to the server as they came, whatever their encoding.
    target = resolve(exchange.url, quote(location, safe=bytes(range(128)), errors="surrogateescape"))
    if not target:
        raise Refused("it redirects to something that is not an http or https address")
    return target


def is_server_trouble(exchange: Exchange) -> bool:
    return exchange.status >= 500 or exchange.status in _BUSY


def _cause(error: Exception) -> str:
    """The library words these as a status 400, which no server sent."""
    if "content-encoding" in str(error):
        return "its body is not in the encoding that it claims"
    if isinstance(error, aiohttp.ClientPayloadError):
        return "its body breaks off"
    if isinstance(error, aiohttp.ClientResponseError):
        return f"the answer is not HTTP: {' '.join(error.message.split())}"
    return str(error) or type(error).__name__


class Client:
    """An asynchronous context manager. Every whole response goes into the capture."""

    def __init__(
        self, capture: Capture, limits: Limits, is_allowed: AddressPolicy, resolver: AbstractResolver | None
    ) -> None:
        self._capture, self._limits = capture, limits
        self._guard, self._resolver = Guard(is_allowed), resolver or aiohttp.ThreadedResolver()
        self._robots: dict[str, asyncio.Task[Protego]] = {}
        self._delays: dict[str, float] = defaultdict(lambda: limits.delay_seconds)
        self._next_turn: dict[str, float] = defaultdict(float)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(resolver=self._resolver, socket_factory=self._guard.open_socket, limit=0),
            headers={"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"},
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=limits.response_seconds),
            max_field_size=_HEADER_BYTES,
        )

    async def __aenter__(self) -> "Client":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def admit_start(self, url: str) -> None:
        start = URL(url, encoded=True)
        host, port = start.raw_host or "", start.port or 0
        try:
            found = await self._resolver.resolve(host, port, socket.AF_UNSPEC)
        except (OSError, UnicodeError) as error:
            raise NotFetched(f"cannot find the host: {error}") from error
        self._guard.admit_start([result["host"] for result in found], port)

    async def fetch(self, url: str) -> Exchange:
        """Redirects are not followed."""
        robots_url = resolve(url, "/robots.txt")
        if robots_url not in self._robots:
            self._robots[robots_url] = asyncio.create_task(self._read_robots(robots_url))
        if not (await self._robots[robots_url]).can_fetch(url, USER_AGENT):
            raise Disallowed("robots.txt disallows it")
        return await self._request(url)

    async def _read_robots(self, url: str) -> Protego:
        """As RFC 9309 has it: a missing file allows everything, and one that cannot be had allows nothing."""
        try:
            exchange = await self._request(url)
            for _ in range(MOST_REDIRECTS):
                if not (target := redirect_of(exchange)):
                    break
                exchange = await self._request(target)
            if is_server_trouble(exchange):
                raise NotFetched(f"status {exchange.status}")
        except NotFetched as error:
            if isinstance(error, Refused):
                raise
            raise NotFetched(f"its robots.txt cannot be read: {error}") from error
        text = exchange.body[:_ROBOTS_BYTES].decode("utf-8-sig", "replace") if exchange.status < 300 else ""
        rules = Protego.parse(text)
        delay = rules.crawl_delay(USER_AGENT) or 0
        if delay > max(LONGEST_WAIT_SECONDS, self._limits.delay_seconds):
            raise NotFetched(f"its robots.txt asks for {delay:g} s between requests; --delay {delay:g} agrees to that")
        host = authority_of(url)
        self._delays[host] = max(self._delays[host], delay)
        self._hold_back(host, delay)
        return rules

    async def _request(self, url: str) -> Exchange:
        host = authority_of(url)
        for attempt in range(1, _ATTEMPTS + 1):
            while (early := self._next_turn[host] - time.monotonic()) > 0:
                await asyncio.sleep(early)
            self._hold_back(host, self._delays[host])
            exchange = await self._exchange(url)
            if exchange.status not in _BUSY:
                break
            asked = exchange.header("retry-after")
            self._hold_back(host, min(float(asked) if asked.isdecimal() else attempt, LONGEST_WAIT_SECONDS))
        self._capture.write(exchange)
        return exchange

    def _hold_back(self, host: str, seconds: float) -> None:
        self._next_turn[host] = max(self._next_turn[host], time.monotonic() + seconds)

    async def _exchange(self, url: str) -> Exchange:
        started = datetime.now(UTC)
        try:
            async with self._session.get(URL(url, encoded=True), allow_redirects=False) as response:
                body = await self._read_body(response)
        except TimeoutError as error:
            raise NotFetched(f"no whole answer in {self._limits.response_seconds:g} s (--timeout)") from error
        except (aiohttp.ClientError, OSError, ValueError, EOFError, zlib.error) as error:
            if isinstance(error.__cause__, PrivateAddress):
                raise Refused(error.__cause__.strerror) from error
            raise NotFetched(_cause(error)) from error
        major, minor = response.version or aiohttp.HttpVersion11
        return Exchange(
            url,
            started,
            f"GET {response.url.raw_path_qs} HTTP/1.1",
            list(response.request_info.headers.items()),
            f"HTTP/{major}.{minor}",
            response.status,
            response.reason or "",
            list(response.headers.items()),
            body,
        )

    async def _read_body(self, response: aiohttp.ClientResponse) -> bytes:
        most, body = self._limits.response_bytes, bytearray()
        async for chunk in response.content.iter_any():
            body += chunk
            _check_size(max(len(body), response.content_length or 0), most)
        if response.headers.get("Content-Encoding", "").lower() != "x-gzip":
            return bytes(body)
        # HTTP's older name for gzip, which the library does not know.
        decoded = gzip.GzipFile(fileobj=io.BytesIO(body)).read(most + 1)
        _check_size(len(decoded), most)
        return decoded


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise NotFetched(f"it is larger than {most:,} bytes (--max-bytes)")
