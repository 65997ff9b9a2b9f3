"""The page agrees with its verdict, and can be read in any script and on any screen."""

import re

import numpy as np
import pandas as pd
import pytest

import rcc
from rcc.inference.claims import percent
from rcc.support.drawing import COLOURS
from tests.conftest import need_chromium
from tests.present.explanation.pages import cards, drawings, drawn_texts, lead

pytestmark = pytest.mark.usefixtures("brief")
ARABIC = "العمر", "الدخل (دينار)"
JAPANESE = "一日あたりの平均運動時間（分）と通勤時の歩行距離の合計"
LONG = "Highest level of education completed by the head of the household (ISCED)"
DEGREES = ["University degree (bachelor)", "University degree (master)", "None"]
STEADINESS = "Would other rows say the same?"
# The left edge of each word's first letter, as the browser lays the element out.
PLACES = """(element, words) => words.map(word => {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT)
  while (!texts.nextNode().data.includes(word));
  const range = new Range(), start = texts.currentNode.data.indexOf(word)
  range.setStart(texts.currentNode, start), range.setEnd(texts.currentNode, start + 1)
  return range.getBoundingClientRect().left
})"""
CUT_OFF = """svg => [...svg.querySelectorAll('text')].filter(text => {
  const box = text.getBoundingClientRect(), frame = svg.getBoundingClientRect()
  return box.left < frame.left - 1 || box.right > frame.right + 1 || box.bottom > frame.bottom + 3
}).map(text => text.textContent)"""


def named(columns, names):
    return [pd.Series(values, name=name) for values, name in zip(columns, names, strict=True)]


def test_a_page_on_independent_columns_takes_no_side():
    why = rcc.explain(*np.random.default_rng(0).uniform(size=(2, 500)))
    found = cards(why.to_html())
    assert why.verdict.verdict == "independent"
    assert (
        int(re.search(r"(\d+) find it likeliest that there is no link", found[STEADINESS].text)[1])
        > 10
    )
    assert not re.search("x causes y|y causes x|→", "".join(card.text for card in found.values()))
    assert all(card.find(["img", "li"]) for card in found.values())


def test_an_undecided_page_names_its_leaning_and_claims_nothing():
    rng = np.random.default_rng(0)
    dose = rng.gamma(3, 1, 300)
    response = 3 * np.tanh((dose - 3) / 1.5) + rng.uniform(-1, 1, 300)
    chance = rcc.infer(response, dose).p_backward
    html = rcc.explain(response, dose, threshold=chance + 1e-9).to_html()
    assert "are linked" in lead(html) and "(just short of" in lead(html)
    assert re.search(r"y causes x under \d+%", lead(html))
    assert "likeliest that y causes x" in cards(html)[STEADINESS].text
    assert "for, ×" in cards(html)["What the model went by"].li.text
    (plane,) = drawings(str(cards(html)["How near it is to certainty"]))
    assert "fill: #ffffff; stroke: #000000" in plane


def test_no_reasons_are_shown_for_a_direction_that_cannot_be_known():
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    html = rcc.explain(x, x + noise).to_html()
    assert "Nearly linear and Gaussian" in lead(html) and "do not rely" in lead(html)
    assert list(cards(html)) == ["The data", "Does y vary with x?"]


def test_a_direction_from_tiers_is_not_argued_from_the_dots(cli, parabola, tmp_path):
    table, out = tmp_path / "t.csv", tmp_path / "why.html"
    pd.DataFrame({"a": parabola[0], "b": parabola[1]}).to_csv(table, index=False)
    cli("explain", table, "--tier", "b", "--tier", "a", "--out", out)
    html = out.read_text()
    assert "b probably causes a" in lead(html) and "The dots alone would not" in lead(html)
    assert list(cards(html)) == ["The data", "If b causes a", "If a causes b"]


def test_samples_of_a_long_pair_are_not_called_halves(parabola, monkeypatch):
    monkeypatch.setattr("rcc.present.explanation.evidence._MOST_ROWS", 200)
    html = rcc.explain(*parabola).to_html()
    assert re.search(rf"20 random samples of 10\d of the {len(parabola[0]):,} rows", html)
    assert "halves" not in html


def test_words_are_plain_figures_are_text_and_green_means_one_thing():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 3, 400)
    why = rcc.explain(
        *named([np.take(DEGREES, codes), np.exp(codes + rng.normal(0, 0.3, 400))], [LONG, "pay"])
    )
    html = why.to_html()
    words = " ".join(
        [lead(html), *(card.text for card in cards(html).values()), *drawn_texts(html)]
    )
    assert not re.search("forward|backward|log-odds|excess|residual|confounded|…", words)
    assert f"{LONG} causes pay {percent(why.verdict.p_forward)}" in lead(html)
    assert {*DEGREES[:2], "(bachelor)", "(master)"} <= drawn_texts(html)
    (shares,) = drawings(str(cards(html)[f"If pay causes {LONG}"]))
    assert not any(colour in shares for colour in COLOURS.values())


@pytest.fixture(scope="module")
def page():
    chromium = need_chromium()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page(offline=True, viewport={"width": 375, "height": 700})


@pytest.mark.system
def test_a_right_to_left_cause_stays_left_of_its_effect(page, parabola):
    why, words = rcc.explain(*named(parabola, ARABIC)), [name.split()[0] for name in ARABIC]
    (plane,) = drawings(str(cards(why.to_html())["How near it is to certainty"]))
    for html, selector in (
        (why.to_html(), ".bars li"),
        (why.verdict._repr_html_(), "td"),
        (plane, "text:has-text('causes')"),
    ):
        page.set_content(html)
        cause, effect = page.locator(selector).first.evaluate(PLACES, words)
        assert cause < effect


@pytest.mark.system
def test_long_names_are_whole_and_legible_on_a_phone_and_in_print(page):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 3, 400)
    codes = np.clip(x + rng.normal(0, 0.4, 400), 0, 2).astype(int)
    html = rcc.explain(*named([x, np.take(DEGREES, codes)], [JAPANESE, LONG])).to_html()
    for media in ("print", "screen"):
        page.emulate_media(media=media)
        page.set_content(html)
        assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.locator("figure").evaluate_all(
        "all => all.every(f => f.scrollWidth <= f.clientWidth)"
    )
    widths = page.locator("img").evaluate_all("images => images.map(image => image.width)")
    for width, svg in zip(widths, drawings(html), strict=True):
        page.set_content(svg)
        assert page.locator("svg").evaluate(CUT_OFF) == []
        sizes = page.locator("text").evaluate_all(
            "all => all.map(t => parseFloat(getComputedStyle(t).fontSize))"
        )
        assert (
            min(sizes) * width / page.locator("svg").evaluate("svg => svg.viewBox.baseVal.width")
            >= 11
        )
    page.set_content(drawings(html)[0])
    written = "".join(page.locator("text").all_text_contents()).replace(" ", "")
    assert JAPANESE in written and LONG.replace(" ", "") in written
