import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from rcc.cli import build_parser
from rcc.diagnostics import Code
from tests.conftest import ROOT
from tests.files import write_pairs_file

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The tutorials have tests of their own.
GUIDES = [page for page in PAGES if not page.name.startswith("tutorial-")]
EXAMPLES = {p.name: re.findall(r"```python\n(.*?)```", p.read_text(), re.S) for p in GUIDES}
# tests/workspace runs these.
NEED_A_WORKSPACE = ("preset", "leaderboard", "serve")
SOURCE_PATH = re.compile(
    r"(?<![\w./-])(?:rcc|tests|benchmarks|tools|examples|pipelines|registry|deploy|docs)/[\w./-]*"
)
MADE_AT_RUN_TIME = ("registry/store/", "deploy/.env")


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.S)
    lines = [line for block in blocks for line in block.splitlines()]
    own = [re.split(r" [&|#]", line)[0] for line in lines if line.startswith("rcc-causal ")]
    return [shlex.split(line)[1:] for line in own]


@pytest.fixture
def files(tmp_path, monkeypatch, small_corpus, parabola, brief):
    """The files that the manual speaks of."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    Path("weather.csv").write_text("T;RH\n13,6;48,9\n-200;47,7\n11,9;54,0\n")
    pd.DataFrame(dict(zip("AB", parabola, strict=True))).to_csv("data.csv", index=False)
    for name, part in (("pairs", small_corpus[:40]), ("test-pairs", small_corpus[40:50])):
        write_pairs_file(Path(f"{name}.csv"), part.pairs, part.labels)

    sun, water = rng.uniform(-2, 2, (2, 200))
    growth = sun + water**2 + rng.normal(0, 0.3, 200)
    garden = {"sun": sun, "water": water, "growth": growth, "sales": rng.poisson(np.exp(growth))}
    pd.DataFrame(garden).to_csv("table.csv", index=False)
    Path("known-edges.csv").write_text("sun,growth\nwater,growth\n")
    Path("tiers.txt").write_text(printed(ROOT / "docs/graphs.md", "/knowledge"))

    rivers = lfilter([1], [1, -0.8], rng.exponential(size=(12, 300)))
    pd.DataFrame({"flow": rivers[0], "depth": rivers[1]}).to_csv("river.csv", index=False)
    Path("recordings").mkdir()
    for number, river in enumerate(rivers):
        np.savetxt(f"recordings/{number}.txt" if number else "new.txt", river)


def printed(page, start=""):
    return re.search(rf"```text\n({start}.*?)```", page.read_text(), re.S)[1]


@pytest.mark.parametrize("page", [name for name, blocks in EXAMPLES.items() if blocks])
def test_the_examples_run(page, files, capsys):
    exec("\n".join(EXAMPLES[page]), {})
    if page == "README.md":
        assert capsys.readouterr().out.startswith(printed(ROOT / page))


@pytest.mark.parametrize("page", [*filter(commands, GUIDES)], ids=lambda page: page.name)
def test_the_commands_run(page, files, cli):
    for arguments in commands(page):
        build_parser().parse_args(arguments)
        if arguments[0] not in NEED_A_WORKSPACE:
            code, out, error = cli(*arguments)
            assert code == 0 and out, error


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
            anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
            assert anchor in anchors + re.findall(r"^::: (.*)", path.read_text(), re.M)


def test_every_path_and_script_that_the_manual_names_exists():
    named = set()
    for page in {*PAGES, ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")}:
        text = page.read_text()
        scripts = re.findall(r"-m (benchmarks|tools)\.(\w+)", text)
        paths = [*SOURCE_PATH.findall(text), *(f"{folder}/{name}.py" for folder, name in scripts)]
        named |= {(page.name, path) for path in paths if not path.startswith(MADE_AT_RUN_TIME)}
    assert ("architecture.md", "rcc/preparation/prepare.py") in named
    assert {(page, path) for page, path in named if not (ROOT / path.rstrip(".")).exists()} == set()


def test_the_table_of_diagnostics_gives_each_code_its_class_and_option():
    page = (ROOT / "docs/real-tables.md").read_text()
    rows = re.findall(r"^\| `([a-z_]+)` \|.*\|(.*)\|(.*)\|$", page, re.M)
    assert rows
    for code, category, option in rows:
        kind = Code[code.upper()].value
        assert category.strip(" `") == (kind.category.__name__ if kind.category else ""), code
        assert option.strip(" `") == (kind.option or ""), code
