"""A report as one web page that needs no other file and no network."""

import base64
import hashlib
import re
from importlib.resources import files

import jinja2
from markupsafe import Markup

from archiventory import __version__
from archiventory.console.summary import plural
from archiventory.views.examples import example_text
from archiventory.views.report.figures import percent, size_text
from archiventory.views.report.model import Report

LARGEST_PAGE = 5_000_000
_LINE_LIMITS = (3000, 1000, 400, 100, 30, 10)
_PRONOM = "https://www.nationalarchives.gov.uk/PRONOM/"
_PUID = re.compile(r"(x-)?fmt/[0-9]+")


def render_page(report: Report) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "size": size_text,
        "percent": percent,
        "plural": plural,
        "shown": example_text,
        "pronom_link": lambda puid: _PRONOM + puid if _PUID.fullmatch(puid) else "",
    }
    style, script = ((files(__package__) / "page" / name).read_text("utf-8") for name in ("style.css", "script.js"))
    # The page may run its own script and nothing else, and may fetch nothing.
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    template = environment.get_template("report.html")
    parts = {"style": Markup(style), "script": Markup(script), "script_hash": script_hash, "version": __version__}
    # The tables are shortened until the page can be sent by e-mail.
    for most_lines in _LINE_LIMITS:
        page = template.render(parts, report=report, most_lines=most_lines).encode()
        if len(page) < LARGEST_PAGE:
            break
    return page
