import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rcc
from rcc.data.cells.array_likes import as_column
from rcc.data.columns import Kind
from rcc.models.store import save
from rcc.present.explanation.scales import Scale, told_apart
from tests.conftest import need_chromium
from tests.files import write_pairs_file
from tests.present.explanation.pages import drawn_texts

pytestmark = pytest.mark.usefixtures("brief")
HOSTILE = ["<script>document.title='x'</script>", r'$\frac{"$ & {0}']
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(2, 200))
ODD_PAIRS = {
    "categories": (RNG.choice(["a<b", "_c", "$d$"], 200), RNG.choice(["yes", "no"], 200)),
    "all distinct names": ([f"name {i}" for i in range(200)], NOISE[0]),
    "dates": (pd.date_range("2020-01-01", periods=200), NOISE[0].cumsum()),
    "one outlier": ([0] * 199 + [1], NOISE[0]),
    "extreme units": (1e200 * NOISE[0], 1e-200 * (NOISE[0] ** 2 + NOISE[1])),
    "far from zero": (1e15 + np.arange(200), NOISE[0]),
    "copies": (NOISE[0], NOISE[0]),
}


@pytest.fixture
def table(parabola, tmp_path):
    pd.DataFrame(dict(zip(HOSTILE, parabola, strict=True))).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def test_names_stay_text_in_the_pictures(cli, table, tmp_path):
    code, out, _ = cli("explain", table, "--out", tmp_path / "why.html", "--json")
    assert (code, json.loads(out)["verdict"]) == (0, "forward")
    assert HOSTILE[1] in drawn_texts((tmp_path / "why.html").read_text())


@pytest.mark.system
def test_the_page_renders_offline_and_names_stay_text(cli, table, tmp_path):
    chromium = need_chromium()
    from playwright.sync_api import sync_playwright

    cli("explain", table, "--out", tmp_path / "why.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, requests = browser.new_page(offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "why.html").as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert (
            page.locator("h1").inner_text().startswith(f"{HOSTILE[0]} probably causes {HOSTILE[1]}")
        )
        assert page.locator("script").count() == 0
        drawn = page.locator("img").evaluate_all("images => images.map(i => i.naturalWidth > 0)")
        assert drawn == [True] * 2


def test_the_page_holds_no_path(cli, small_model, parabola, tmp_path):
    folder = tmp_path / "private"
    folder.mkdir()
    x, y = parabola
    frame = pd.DataFrame({"id": range(len(x)), "a": x, "b": y, "empty": None})
    frame.loc[::10, "b"] = -999
    frame.to_csv(folder / "t.csv", index=False)
    save(small_model, folder / "model")
    for options in ([], ["--model", folder / "model"], ["--columns", "a", "b"]):
        assert cli("explain", folder / "t.csv", "--out", folder / "why.html", *options)[0] == 0
        assert "private" not in (folder / "why.html").read_text()


def test_a_picture_of_a_pair_in_a_collection(cli, small_corpus, tmp_path):
    corpus = small_corpus[:20]
    path = write_pairs_file(tmp_path / "pairs.csv", corpus.pairs, corpus.labels)
    code, _, error = cli("explain", path, "--json")
    assert (code, "--pair ID" in error) == (2, True)
    id = "p3"
    code, out, _ = cli(
        "explain", path, "--pair", id, "--corpus", path, "--out", tmp_path / "why.PNG", "--json"
    )
    found = json.loads(out)
    assert (found["id"], found["neighbours"][0]["id"], found["neighbours_from"]) == (
        id,
        id,
        "given",
    )
    assert (tmp_path / "why.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ODD_PAIRS)
def test_odd_pairs_get_a_whole_page(name):
    explanation = rcc.explain(*ODD_PAIRS[name])
    json.dumps(explanation.to_dict(), allow_nan=False)
    texts = drawn_texts(explanation.to_html())
    assert {"↑ x", "↑ y"} & texts
    assert str(explanation).splitlines()[-1].startswith(("Next: ", "  rcc-causal effect"))
    if name == "all distinct names":
        assert "Only the 30 commonest of the 200" in explanation.to_html()
    if name == "categories":
        assert {"a<b", "_c", "$d$", "yes", "no"} <= texts
    if name == "dates":
        assert "2020-04-10" in texts


def test_an_uncalibrated_score_shows_no_probabilities(parabola):
    html = rcc.explain(*parabola, model="anm").to_html()
    assert "Uncalibrated" in html and "How likely" not in html


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--out why.html"),
        (["--out", "why.txt"], ".html"),
        (["--json", "--pair", "1"], "--columns"),
        (["--json", "--columns", "1", "nothing"], "no column 'nothing'"),
    ],
)
def test_a_faulty_command_says_what_to_do(cli, table, arguments, message):
    code, out, error = cli("explain", table, *arguments)
    assert (code, out, message in error) == (2, "", True)


def test_the_input_is_never_overwritten_and_a_folder_is_refused(cli, table, tmp_path):
    page = table.rename(tmp_path / "data.html")
    before = page.read_bytes()
    (tmp_path / "folder.html").mkdir()
    for out, message in (
        (page, "the input"),
        (tmp_path / "folder.html", "is a folder"),
        (page / "why.html", "Cannot write"),
    ):
        code, _, error = cli("explain", page, "--out", out)
        assert (code, message in error) == (2, True)
    assert page.read_bytes() == before


@given(st.text("ab _", max_size=60), st.text("abc ", max_size=30), st.text("abc ", max_size=30))
def test_two_columns_never_get_the_same_label(start, first, second):
    x, y = told_apart((Scale(start + first, Kind.NUMERIC), Scale(start + second, Kind.NUMERIC)))
    assert x.label != y.label


@pytest.mark.parametrize(
    ("given_as", "first"),
    [
        (pd.Series(pd.Categorical([10, 100, 5000], ordered=True)), "10"),
        (np.array(["2020-01-02", "2021-01-01"], "datetime64[ns]"), "2020-01-02"),
        (["12 kg", "13 kg"], "12 kg"),
    ],
)
def test_an_axis_shows_values_as_they_were_given(given_as, first):
    column = as_column(given_as, "x")
    assert Scale.of(column, given_as).tick(column.values[0]) == first


def test_far_outliers_are_left_off_the_plots_with_a_word(parabola):
    x, y = parabola
    html = rcc.explain(x, np.append(y[:-2], [1e6, -999])).to_html()
    assert "Far outliers (2)" in html
    assert not {"1e6", "800000"} & drawn_texts(html)
