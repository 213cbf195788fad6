"""The report in headless Chromium, which must be on the PATH."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.command import archiventory
from tests.views import made


@pytest.fixture(scope="module")
def browser():
    assert shutil.which("chromium"), "chromium is not installed"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    unknowns = [row for n in range(20) for row in made.member(f"deposit.zip/{'x' * 400}.e{n}", "fmt/0", size=3**n)]
    lying = made.capture(2015, "lie", "fmt/11", 'a/b;"><svg onload=alert(1)>', others=["<svg>/x", "text/" + "y" * 300])
    inventory = made.save(folder / "<svg onload=alert(1)>", [*made.collection(), *unknowns, *lying])
    archiventory("report", inventory, "-o", folder / "report.html")
    return (folder / "report.html").as_uri()


@pytest.fixture
def page(browser, address):
    """No test may see the page complain, open a dialog or ask for another file."""
    page, events = browser.new_page(offline=True), []
    for name in ("console", "pageerror", "dialog"):
        page.on(name, lambda event: events.append(str(event)))
    page.on("request", lambda request: events.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert events == [address]


def test_names_stay_text(page):
    expect(page.locator("#top .mismatches td.examples p")).to_have_text(made.MARKUP)
    expect(page.locator("h1")).to_have_text("<svg onload=alert(1)>")
    assert page.title() == "<svg onload=alert(1)>: collection profile"
    assert page.locator("img, svg, td script").count() == 0


def test_tables_sort_filter_and_unfold(page):
    panel = page.locator("#top .unknowns")
    extensions = panel.locator("tbody tr:visible td:first-child")
    expect(extensions).to_have_count(10)
    panel.get_by_role("button", name="Show all 22 lines").click()
    expect(extensions).to_have_count(22)
    panel.get_by_role("button", name="Size").click()
    expect(extensions.first).to_have_text(".e19")
    panel.get_by_role("button", name="Size").click()
    expect(extensions.first).to_have_text(".e0")
    panel.get_by_role("searchbox").fill("TEXT/CSS")
    expect(extensions).to_have_text([".css"])

    examples = page.locator("#top .formats td.examples").first
    expect(examples.locator("p:visible")).to_have_count(1)
    examples.get_by_role("button").click()
    expect(examples.locator("p:visible")).to_have_count(3)


def test_scopes_switch_and_formats_link_to_pronom(page):
    total = page.locator(".tile:visible strong").first
    expect(total).to_have_text("33")
    page.get_by_role("button", name="Nested files").click()
    expect(total).to_have_text("2")
    link = page.get_by_role("link", name="fmt/11")
    expect(link).to_have_attribute("href", "https://www.nationalarchives.gov.uk/PRONOM/fmt/11")


@pytest.mark.parametrize("width", [360, 800, 1400])
def test_the_page_fits_the_screen(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == width
