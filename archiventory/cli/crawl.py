"""Capture a site's pages and their images as a WARC.

It follows links within the site, obeys robots.txt, and does not let a page steer it to a private address.

examples:
  archiventory crawl https://example.org/ -o site.warc.gz --levels 3
  archiventory crawl https://example.org/ -o site.warc.gz --full --images pictures
"""

import argparse
import math
import sys
from typing import TYPE_CHECKING, get_args

from archiventory.cli import options
from archiventory.cli.extract import add_catalogue_option, local_folder
from archiventory.errors import FINISHED_WITH_ERRORS, ArchiventoryError, UsageError

if TYPE_CHECKING:
    from archiventory.harvest.crawler.crawl import CrawlCounts

IMAGE_TYPES = ("image/png", "image/apng", "image/vnd.mozilla.apng", "image/jpeg")


def seconds(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("url", metavar="URL", help="the page to start from")
    add("-o", "--output", required=True, metavar="FILE", help="the WARC to write; compressed if its name ends in .gz")
    depth = parser.add_mutually_exclusive_group().add_argument
    depth("--levels", type=options.positive, metavar="N", help="1 is the start page alone (default 2)")
    depth("--full", action="store_true", help="the whole site")
    add("--images", metavar="DIR", help="then extract the PNGs and JPEGs to this folder")
    add_catalogue_option(parser)
    add("--tools", type=options.names, action="extend", metavar="A,B", help="with --images: asked in turn for the type")
    options.add_settings_options(parser)

    add = parser.add_argument_group("limits").add_argument
    for option, default, meaning in (
        ("--threads", 4, "requests at once"),
        ("--max-bytes", 50_000_000, "for one response"),
        ("--max-pages", 100_000, "links to follow"),
    ):
        add(option, type=options.positive, default=default, metavar="N", help=f"{meaning} (default {default:,})")
    add("--delay", type=seconds, default=0.25, metavar="SECONDS", help="between requests to a host (default 0.25)")
    add("--timeout", type=seconds, default=30, metavar="SECONDS", help="for one whole response (default 30)")
    add("--allow-private", action="store_true", help="let pages lead to any private address: only for sites you trust")


def run(args: argparse.Namespace) -> int:
    from msgspec.structs import asdict

    from archiventory.console.trouble import show_counts, show_trouble
    from archiventory.extraction import extract
    from archiventory.extraction.choice import Types
    from archiventory.inputs import Inputs, find_sources
    from archiventory.scanning.plan import Plan

    if not args.timeout:
        raise UsageError("--timeout must be above 0")
    if args.images is None:
        if args.catalogue:
            raise UsageError("--catalogue needs --images DIR")
        return FINISHED_WITH_ERRORS if _crawl(args).errors else 0

    # What the extraction needs is checked first, so that no crawl is made in vain.
    folder, types = local_folder(args.images, "--images"), Types(IMAGE_TYPES)
    plan = extract.typing_plan(Plan.of(options.settings_from(args)), types)
    extract.check_folder(folder, args.catalogue)
    crawled = _crawl(args)
    job = extract.Job(find_sources(Inputs([args.output], may_be_list=False)), plan, types, show_trouble)
    extracted = extract.extract_to_folder(job, folder, args.catalogue)
    show_counts("Responses", asdict(extracted))
    return FINISHED_WITH_ERRORS if crawled.errors or extracted.errors else 0


def _crawl(args: argparse.Namespace) -> "CrawlCounts":
    from archiventory.console.trouble import show_counts, show_trouble

    try:
        from archiventory.harvest.crawler import addresses, capture, client, crawl
    except ModuleNotFoundError as error:
        raise ArchiventoryError(f"{error.name} is not installed; install archiventory's extra [crawl]") from error

    scope = crawl.Scope(crawl.start_url(args.url), None if args.full else args.levels or 2, args.max_pages)
    limits = client.Limits(args.threads, args.delay, args.timeout, args.max_bytes)
    is_allowed = (lambda _: True) if args.allow_private else addresses.is_public
    with capture.Capture(args.output, scope.start) as warc:
        try:
            counts = crawl.crawl(scope, limits, warc, show_trouble, is_allowed, on_progress=_show_progress)
        finally:
            _show_in_passing("")
    for title, outcomes in (("Links", counts.links), ("Images", counts.images)):
        named = [name for name in get_args(crawl.Outcome) if outcomes[name] or name in ("captured", "errors")]
        show_counts(title, {"found": outcomes.total(), **{name: outcomes[name] for name in named}})
    return counts


def _show_progress(counts: "CrawlCounts") -> None:
    _show_in_passing(f"Captured: links {counts.links['captured']:,}, images {counts.images['captured']:,}")


def _show_in_passing(line: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
