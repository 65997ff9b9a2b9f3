import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from rcc.support.page import Bullets, Code, Grid, Page, Paragraph, Picture, Section
from rcc.support.text import for_drawing, for_html, plain_text, width_of

AGE, INCOME = "العمر (سنة)", "الدخل"


@given(st.text(min_size=1, max_size=20) | st.just('"><script>x</script>'))
def test_a_name_stays_text_in_every_block(name):
    blocks = [Paragraph(name), Bullets([name]), Grid([name], [[name]]), Code(name)]
    page = Page(name, name, blocks, [Section(name, blocks)], blocks, [name])
    harmless = [Paragraph("a"), Bullets(["a"]), Grid(["a"], [["a"]]), Code("a")]
    model = Page("a", "a", harmless, [Section("a", harmless)], harmless)
    found, expected = (BeautifulSoup(p.html(), "html.parser") for p in (page, model))
    assert [t.name for t in found() if t.name not in ("bdi", "wbr")] == [t.name for t in expected()]
    assert found.h1.text.strip() == plain_text(name).strip()
    assert BeautifulSoup(page.notebook_html(), "html.parser").iframe["srcdoc"] == page.html()


def test_names_are_isolated_whole_and_not_inside_other_words():
    assert for_html("age → age group & wage", ["age", "age group"]) == (
        "<bdi>age</bdi> → <bdi>age group</bdi> &amp; wage"
    )
    assert for_html(f"{AGE} → {INCOME}", [AGE]) == f"<bdi>{AGE}</bdi> → <bdi>{INCOME}</bdi>"
    assert for_drawing(f"{AGE} → {INCOME}", 40, [AGE, INCOME]) == (
        f"\u2068{AGE}\u2069 → \u2068{INCOME}\u2069"
    )


@given(st.text("ab _/身長عمر", max_size=80), st.integers(2, 30))
def test_wrapping_loses_nothing_fits_and_closes_each_lines_isolates(name, width):
    drawn = for_drawing(name, width)
    assert re.sub("[\\s\u2068\u2069]", "", drawn) == name.replace(" ", "")
    for line in drawn.split("\n"):
        assert line.count("\u2068") == line.count("\u2069")
        assert width_of(line.replace("\u2069", "").rstrip()) <= width


def test_wide_letters_count_double():
    assert for_drawing("身長身長身長", 8) == "身長身長\n身長"


def test_a_section_with_nothing_in_it_is_left_out():
    assert "<section" not in Page("", "", sections=[Section("a", [Bullets([])])]).html()


@pytest.mark.parametrize(("inches", "points"), [(4, 10), (9, 7)])
def test_a_picture_never_shrinks_its_text_below_11_pixels(inches, points):
    def draw():
        figure = Figure((inches, 1))
        figure.text(0, 0, "small", size=points, weight="bold")
        figure.text(0, 0, "large", size=20)
        return figure

    least = int(re.search(r"min-width:(\d+)px", Picture(draw, "").html([]))[1])
    assert 11 <= least / (72 * inches) * points < 11.2
