"""Decides which addresses to fetch: a level's pages, then their images, then the next level."""

import asyncio
import concurrent.futures
import re
import threading
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from typing import TYPE_CHECKING, Literal

import msgspec

from archiventory.errors import ArchiventoryError, UsageError
from archiventory.harvest.crawler.addresses import AddressPolicy, is_public
from archiventory.harvest.crawler.capture import Capture, Exchange
from archiventory.harvest.crawler.client import (
    MOST_REDIRECTS,
    Client,
    Disallowed,
    Limits,
    NotFetched,
    Refused,
    is_server_trouble,
    redirect_of,
)
from archiventory.storage import public_uri
from identifiers.web.markup import is_html, read_html
from identifiers.web.page import Page, resolve, site_of

if TYPE_CHECKING:
    from aiohttp.abc import AbstractResolver

Outcome = Literal["captured", "duplicates", "other sites", "too deep", "disallowed", "refused", "broken", "errors"]
Report = Callable[[str, str, str], None]
"""Takes `error` or `warning`, an address and the cause."""

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?![0-9]+(/|$))", re.IGNORECASE)


class Scope(msgspec.Struct, frozen=True):
    start: str
    levels: int | None
    """1 is the start page alone; None is the whole site."""
    most_pages: int


class CrawlCounts(msgspec.Struct):
    """What became of every link and image found. The start address counts as a link."""

    links: Counter[Outcome] = msgspec.field(default_factory=Counter)
    images: Counter[Outcome] = msgspec.field(default_factory=Counter)

    @property
    def errors(self) -> int:
        return self.links["errors"] + self.images["errors"]


def start_url(typed: str) -> str:
    typed = typed.strip()
    full = typed if _SCHEME.match(typed) else f"https://{typed}"
    if re.match(r"\w+://[^/?#]*@", full):
        raise UsageError(f"crawl does not log in; give the address without a user and password: {public_uri(full)}")
    url = "" if typed.startswith(("/", ".")) else resolve(full, full)
    if not url:
        raise UsageError(f"{public_uri(full)} is not an http or https address")
    return url


def crawl(
    scope: Scope,
    limits: Limits,
    capture: Capture,
    report: Report,
    is_allowed: AddressPolicy = is_public,
    resolver: "AbstractResolver | None" = None,
    on_progress: Callable[[CrawlCounts], None] = lambda _: None,
) -> CrawlCounts:
    async def run() -> CrawlCounts:
        async with Client(capture, limits, is_allowed, resolver) as client:
            return await _Crawler(scope, limits, client, capture, report, on_progress).run()

    return asyncio.run(run())


class _Skipped(Exception):
    """A redirect leads where there is no need to go."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class _Broken(NotFetched):
    """The site's own fault, and captured as such."""


class _Crawler:
    def __init__(
        self,
        scope: Scope,
        limits: Limits,
        client: Client,
        capture: Capture,
        report: Report,
        on_progress: Callable[[CrawlCounts], None],
    ) -> None:
        self._scope, self._limits, self._on_progress = scope, limits, on_progress
        self._client, self._capture, self._report = client, capture, report
        self._counts = CrawlCounts()
        self._sites = {site_of(scope.start)}
        self._requested: set[str] = set()
        self._pages_taken_for_images: set[str] = set()
        self._links: Counter[str] = Counter()
        self._images: Counter[str] = Counter()

    async def run(self) -> CrawlCounts:
        await self._begin()
        level, room = 1, self._scope.most_pages - 1
        while True:
            await self._each(self._new(self._images, self._counts.images), self._fetch_image)
            self._requested -= self._pages_taken_for_images
            self._pages_taken_for_images.clear()
            links = self._new(self._links, self._counts.links)
            if level == self._scope.levels or not links:
                self._counts.links["too deep"] += len(links)
                return self._counts
            if left_out := links[room:]:
                self._counts.links["errors"] += len(left_out)
                cause = f"this and {len(left_out) - 1:,} more were left out at {self._scope.most_pages:,} pages"
                self._report("error", left_out[0], f"{cause} (--max-pages)")
                self._requested.update(left_out)
            await self._each(links[:room], self._fetch_page)
            level, room = level + 1, max(0, room - len(links))

    async def _begin(self) -> None:
        """Where the start address redirects to is part of the site."""
        start = self._scope.start
        try:
            await self._client.admit_start(start)
            exchange = await self._follow(start, anywhere=True)
        except NotFetched as error:
            raise ArchiventoryError(f"cannot crawl {public_uri(start)}: {error}") from error
        self._sites.add(site_of(exchange.url))
        self._capture.note_page()
        self._counts.links["captured"] += 1
        await self._read(exchange)

    def _new(self, found: Counter[str], counts: Counter[Outcome]) -> list[str]:
        """Take the addresses that were found, and give those not yet requested."""
        new = [url for url in found if url not in self._requested]
        counts["duplicates"] += found.total() - len(new)
        found.clear()
        return new

    async def _each(self, urls: Iterable[str], fetch: Callable[[str], Awaitable[None]]) -> None:
        waiting = iter(urls)

        async def work() -> None:
            for url in waiting:
                await fetch(url)
                self._on_progress(self._counts)

        await asyncio.gather(*(work() for _ in range(self._limits.connections)))

    async def _fetch_page(self, url: str) -> None:
        if exchange := await self._fetch(url, self._counts.links, anywhere=False):
            await self._read(exchange)

    async def _fetch_image(self, url: str) -> None:
        exchange = await self._fetch(url, self._counts.images, anywhere=True)
        if exchange and is_html(exchange.body, ""):
            # A link to it must still be followed.
            self._pages_taken_for_images |= {url, exchange.url}

    async def _fetch(self, url: str, counts: Counter[Outcome], *, anywhere: bool) -> Exchange | None:
        try:
            exchange = await self._follow(url, anywhere=anywhere)
        except _Skipped as skipped:
            counts[skipped.outcome] += 1
        except Disallowed:
            counts["disallowed"] += 1
        except (Refused, _Broken) as error:
            counts["refused" if isinstance(error, Refused) else "broken"] += 1
            self._report("warning", url, str(error))
        except NotFetched as error:
            counts["errors"] += 1
            self._report("error", url, str(error))
        else:
            counts["captured"] += 1
            return exchange
        return None

    async def _follow(self, url: str, *, anywhere: bool) -> Exchange:
        """The successful response at the end of any redirects."""
        chain: list[str] = []
        while url not in chain and len(chain) <= MOST_REDIRECTS:
            if url in self._requested:
                raise _Skipped("duplicates")
            if not (anywhere or site_of(url) in self._sites):
                raise _Skipped("other sites")
            self._requested.add(url)
            chain.append(url)
            exchange = await self._client.fetch(url)
            if target := redirect_of(exchange):
                url = target
            elif exchange.status < 300:
                return exchange
            else:
                raise (NotFetched if is_server_trouble(exchange) else _Broken)(f"status {exchange.status}")
        raise _Broken("its redirects do not end")

    async def _read(self, exchange: Exchange) -> None:
        content_type = exchange.header("content-type")
        if not is_html(exchange.body, content_type):
            return
        try:
            reading = _in_thread(lambda: read_html(exchange.body, exchange.url, content_type))
            page = await asyncio.wait_for(reading, self._limits.response_seconds)
        except Exception as error:
            cause = "it took too long (--timeout)" if isinstance(error, TimeoutError) else str(error)
            self._counts.links.update({"captured": -1, "errors": 1})
            self._report("error", exchange.url, f"it is captured, but its links could not be read: {cause}")
            return
        links = page.links + page.frames
        ours = [link for link in links if site_of(link) in self._sites]
        self._counts.links["other sites"] += len(links) - len(ours)
        self._links.update(ours)
        self._images.update(page.images + page.image_variants)


def _in_thread(read: Callable[[], Page]) -> "asyncio.Future[Page]":
    """Deeply nested markup can keep the parser busy for hours. Unlike asyncio's own, this thread can be abandoned."""
    future = concurrent.futures.Future[Page]()

    def work() -> None:
        try:
            future.set_result(read())
        except Exception as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    threading.Thread(target=work, daemon=True).start()
    return asyncio.wrap_future(future)
