import pytest

import rcc
from tests.conftest import need_chromium, real_table
from tests.present.report.test_report import HOSTILE, TIERS, garden

pytestmark = [pytest.mark.system, pytest.mark.filterwarnings("ignore::rcc.InputWarning")]
SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll('body *')]
    .filter(e => e.textContent.trim()).map(e => parseFloat(getComputedStyle(e).fontSize)))"""
# A word of a name that is broken across lines has more than one box.
BROKEN_NAMES = """[...document.querySelectorAll('header bdi')].flatMap(e => [...e.childNodes])
    .filter(word => {
        const range = new Range();
        range.selectNodeContents(word);
        return range.getClientRects().length > 1;
    }).map(word => word.textContent)"""


@pytest.fixture(scope="module")
def browser():
    chromium = need_chromium()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module", params=["SaratogaHouses", "mlc_churn"])
def html(request):
    package, target = {"SaratogaHouses": ("mosaicData", "price")}.get(
        request.param, ("modeldata", "churn")
    )
    known = rcc.Knowledge([["*"], [target]])
    return rcc.report(real_table(package, request.param), target, knowledge=known).to_html()


def opened(browser, html, width, height, **more):
    page = browser.new_page(viewport={"width": width, "height": height}, **more)
    page.set_content(html)
    return page


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (360, 740)])
def test_the_first_screen_holds_the_answer_and_its_plot(browser, html, width, height):
    page = opened(browser, html, width, height)
    axis = page.locator("header .axis").bounding_box()
    assert axis["y"] + axis["height"] <= height and page.locator("header .dot").count() >= 3
    assert page.evaluate(BROKEN_NAMES) == []
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_on_paper_the_plot_is_whole_and_folds_are_open(browser, html):
    page = opened(browser, html, 700, 1000)
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    assert page.locator(".plot").first.evaluate("e => getComputedStyle(e).breakInside") == "avoid"
    assert page.evaluate(SMALLEST_TEXT) >= 11
    assert page.locator("details table").first.evaluate("e => e.checkVisibility()")


def test_the_page_follows_a_dark_theme(browser, html):
    def brightness(scheme):
        page = opened(browser, html, 800, 600, color_scheme=scheme)
        ink = page.locator("h1").evaluate("e => getComputedStyle(e).color")
        return sum(map(int, ink[4:-1].split(",")))

    assert brightness("light") < 200 and brightness("dark") > 600


def test_a_page_of_hostile_names_loads_nothing_and_fits_a_phone(browser, tmp_path):
    tiers = [[HOSTILE.get(name, name) for name in tier] for tier in TIERS]
    frame, path = garden(300).rename(columns=HOSTILE), tmp_path / "report.html"
    rcc.report(frame, HOSTILE["growth"], knowledge=rcc.Knowledge(tiers=tiers)).save(path)
    page, requests = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert requests == [path.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    # Both causes raise the target, so their dots lie right of the line of no change.
    zero = page.locator(".zero").first.bounding_box()["x"]
    assert all(dot.bounding_box()["x"] > zero for dot in page.locator("header .dot").all())
