import hashlib
import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import rcc
from tests.conftest import real_table

pytestmark = pytest.mark.filterwarnings("ignore::rcc.InputWarning")
TIERS = [["sun", "dice"], ["heat", "tan"], ["growth"], ["sales"]]


def garden(rows=600):
    rng = np.random.default_rng(0)
    sun, dice, *noise = rng.uniform(-1, 1, (6, rows))
    heat, tan = 2 * sun + noise[0], sun + noise[1]
    growth = 3 * heat + noise[2]
    columns = {"sun": sun, "dice": dice, "heat": heat, "tan": tan, "growth": growth}
    extra = {"sales": growth + 3 * noise[3], "tall": growth > 1, "plot_id": np.arange(rows)}
    return pd.DataFrame(columns | extra)


@pytest.fixture(scope="module")
def report():
    return rcc.report(garden(), "growth", knowledge=rcc.Knowledge(tiers=TIERS))


def test_each_column_gets_its_role_and_its_total_effect(report):
    drivers = {driver.column: driver for driver in report.drivers}
    assert [(name, driver.role) for name, driver in drivers.items()] == [
        *(("heat", "cause"), ("sun", "cause"), ("tan", "confounded")),
        *(("sales", "effect"), ("dice", "unrelated")),
    ]
    assert (drivers["heat"].direct, drivers["sun"].direct) == (True, False)
    assert [drivers[n].effect for n in ("heat", "sun")] == pytest.approx([3, 6], rel=0.05)
    assert "heat" not in drivers["sun"].adjusted_for
    assert drivers["sales"].effect is None and drivers["sales"].estimate.reason
    assert set(report.left_out) == {"tall", "plot_id"}


def test_gaussian_columns_without_knowledge_are_only_associations():
    a, b = np.random.default_rng(0).standard_normal((2, 500))
    (driver,) = rcc.report({"a": a, "y": a + b}, "y").drivers
    assert (driver.role, driver.basis) == ("unknown", "association")


def test_what_a_target_is_computed_from_is_no_driver():
    found = rcc.report(garden(), "tall")
    assert "'tall' is computed from 'growth'" in found.left_out["growth"]


def test_unrelated_walks_drive_nothing():
    walks = np.random.default_rng(0).standard_normal((400, 5)).cumsum(axis=0)
    found = rcc.report(
        pd.DataFrame(walks, columns=list("abcdy")),
        "y",
        knowledge=rcc.Knowledge(tiers=[["*"], ["y"]]),
    )
    assert all(driver.role != "cause" for driver in found.drivers)
    assert "--time" in " ".join(found.warnings)


def test_indicator_columns_are_one_driver_with_named_levels():
    rng = np.random.default_rng(0)
    soil = rng.choice(["clay", "loam", "sand"], 400, p=[0.5, 0.3, 0.2])
    frame = pd.get_dummies(pd.DataFrame({"soil": soil}), dtype=int)
    frame["y"] = 2.0 * (soil == "sand") + rng.standard_normal(400)
    (driver,) = rcc.report(frame, "y").drivers
    effects = {level.level: level.effect for level in driver.estimate.levels}
    assert effects == pytest.approx({"soil_loam": 0, "soil_sand": 2}, abs=0.3)


def test_a_target_of_many_categories_is_refused():
    frame = garden().assign(kind=np.resize(list("pqr"), 600))
    with pytest.raises(rcc.InputError, match="a number or two values"):
        rcc.report(frame, "kind")


def test_the_command_writes_what_makes_the_report_again(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    garden(200).to_csv(path := tmp_path / "my garden.csv", index=False)
    page = tmp_path / "report.html"
    code, out, _ = cli(
        "report",
        path,
        "--target",
        "growth",
        "--tier",
        "*",
        "--tier",
        "growth",
        "sales",
        "--out",
        page,
        "--json",
    )
    found, text = json.loads(out), BeautifulSoup(page.read_text(), "html.parser").get_text()
    assert code == 0 and found["drivers"][0]["column"] == "heat"
    assert {"column", "role", "effect", "interval", "adjusted_for"} <= found["drivers"][0].keys()
    assert {"column": "plot_id", "reason": "it is an identifier"} in found["left_out"]
    assert hashlib.sha256(path.read_bytes()).hexdigest() in text and found["model"] in text
    assert (
        found["command"] in text and json.loads(cli(*shlex.split(found["command"])[1:])[1]) == found
    )
    assert cli("report", path, "--target", "growth", "--out", tmp_path / "r.csv")[0] == 2


def test_real_tables_get_the_answers_that_their_users_know():
    before = rcc.Knowledge(tiers=[["*"], ["bwt"]])
    births = {
        d.column: d
        for d in rcc.report(real_table("MASS", "birthwt"), "bwt", knowledge=before).drivers
    }
    assert births["smoke"].role == "cause" and -400 < births["smoke"].effect < -250
    assert "low" not in births and births["race"].estimate.levels
    schools = {d.column: d for d in rcc.report(real_table("AER", "CASchools"), "math").drivers}
    assert schools["read"].role == "confounded" and "read" not in schools["lunch"].adjusted_for
    assert schools["lunch"].interval[1] < 0 and "district" not in schools


HOSTILE = {
    "heat": "<script>alert(1)</script>",
    "sun": "ضوء الشمس",
    "growth": "النمو $x$",
    "tan": "日焼け" * 9,
}


@pytest.fixture(scope="module")
def hostile_page():
    tiers = [[HOSTILE.get(name, name) for name in tier] for tier in TIERS]
    frame = garden(300).rename(columns=HOSTILE)
    return rcc.report(frame, HOSTILE["growth"], knowledge=rcc.Knowledge(tiers=tiers)).to_html()


def test_names_stay_text_and_are_isolated(hostile_page, report):
    page = BeautifulSoup(hostile_page, "html.parser")
    assert not page.find("script")
    assert {HOSTILE[name] for name in ("heat", "sun", "growth")} <= {n.text for n in page.h1("bdi")}
    assert report._repr_html_().startswith("<iframe sandbox")


def test_a_file_of_knowledge_is_in_the_page_and_no_path_is(cli, tmp_path, monkeypatch):
    (folder := tmp_path / "private folder").mkdir()
    notes = [f"Call Ms Secret{j} about the {j}th bed, at once" for j in range(200)]
    amounts = ["ask Mr Hush", *map(str, range(199))]
    garden(200).assign(notes=notes, paid=amounts).to_csv(folder / "garden.csv", index=False)
    (known := folder / "k.txt").write_text("/knowledge\naddtemporal\n1 sun\n2 heat tan\n3 growth\n")
    page, target = folder / "r.html", ["--target", "growth", "--json"]
    first = cli("report", folder / "garden.csv", *target, "--knowledge", known, "--out", page)[1]
    assert not re.search("Secret|Hush|private folder", page.read_text())
    known.unlink()
    monkeypatch.chdir(folder)
    command = BeautifulSoup(page.read_text(), "html.parser").pre.get_text()
    assert json.loads(cli(*shlex.split(command)[1:])[1]) == json.loads(first)


def test_one_figure_is_in_the_plot_the_text_the_terminal_and_the_json(report):
    page = BeautifulSoup(report.to_html(), "html.parser")
    causes = [one for one in report.to_dict()["drivers"] if one["role"] == "cause"]
    assert [cell.text for cell in page.header("b", "figure")] == [c["figure"] for c in causes]
    for cause in causes:
        assert float(cause["figure"]) == pytest.approx(cause["change"], rel=0.02)
        assert cause["figure"] in cause["sentence"] and cause["sentence"] in page.get_text()
        assert re.search(f"{cause['column']} .* {re.escape(cause['figure'])} ", repr(report))


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (["effect", "--columns", "heat", "growth", "--adjust", "sun"], "What it rests on"),
        (["graph"], "The edges"),
    ],
)
def test_effects_and_graphs_write_pages_on_the_same_frame(cli, tmp_path, command, shown):
    garden(200).to_csv(path := tmp_path / "garden.csv", index=False)
    assert cli(command[0], path, *command[1:], "--out", tmp_path / "p.html")[0] == 0
    page = BeautifulSoup((tmp_path / "p.html").read_text(), "html.parser")
    assert shown in page.get_text() and page.header.figure
    assert page.pre.text.startswith(f"rcc-causal {command[0]} garden.csv")
    assert str(tmp_path) not in str(page)
