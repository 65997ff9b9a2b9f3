"""Rows that are not independent draws, told and untold."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import rcc
from benchmarks.real_tables import KINDS
from rcc.data.pairs import Pair
from rcc.diagnostics import Code
from rcc.preparation.rows import distinct_rows, serial_size
from rcc.training.tasks.pairs.serving import answer
from tests.conftest import real_table

DIRECTIONS = ("forward", "backward")
pytestmark = pytest.mark.filterwarnings("ignore::rcc.InputWarning")


@pytest.fixture
def predict(cli, tmp_path):
    def run(frame, *arguments):
        frame.to_csv(tmp_path / "t.csv", index=False)
        code, out, errors = cli("predict", tmp_path / "t.csv", *arguments, "--json")
        assert code == 0, errors
        return json.loads(out), errors

    return run


@pytest.fixture
def sites():
    """Within each site y rises with x, but the sites with a high x have a low y."""
    rng = np.random.default_rng(0)
    site = rng.integers(6, size=900)
    own = rng.uniform(-1, 1, 900)
    y = own + own**3 + rng.normal(0, 0.25, 900) - 3 * site
    return pd.DataFrame({"x": own + site, "y": y, "site": np.array([*"abcdef"])[site]})


def test_the_worth_of_two_series_is_bartletts():
    values = lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=(20_000, 2)), axis=0)
    assert serial_size(Pair(values), Code.SERIES.of()).rows == pytest.approx(
        20_000 * 0.19 / 1.81, rel=0.2
    )


@given(seed=st.integers(0, 10**6), key=st.sampled_from([0, 1]), noise=st.sampled_from([0.01, 0.3]))
def test_sorting_changes_no_answer(seed, key, noise):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 3, 300)
    values = np.column_stack([x, np.sin(x) + rng.normal(0, noise, 300)])
    assert rcc.infer(*values[values[:, key].argsort()].T) == rcc.infer(*values.T)


def test_copies_of_rows_count_once_and_ties_are_no_copies(parabola):
    once, repeated = rcc.infer(*parabola), rcc.infer(*np.tile(parabola, 4))
    assert (repeated.score, repeated.effective_rows, repeated.rows) == (once.score, 500, 2000)
    rounded = np.round(np.column_stack(parabola) * 3)
    assert distinct_rows(rounded) is None


@pytest.mark.parametrize("kind", KINDS)
def test_unrelated_columns_rarely_get_a_direction(kind):
    drawn = [kind(np.random.default_rng(seed)) for seed in range(1000, 1020)]
    assert sum(rcc.infer(*one.values.T).verdict in DIRECTIONS for one in drawn) <= 1
    told = (rcc.infer(*one.values.T, **{one.told: one.known}) for one in drawn)
    assert sum(verdict.verdict in DIRECTIONS for verdict in told) <= 1


def test_walks_name_the_flag_and_give_no_edge():
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(500, 5)).cumsum(0), columns=[*"abcde"]
    )
    verdict = rcc.infer(frame.a, frame.b)
    assert verdict.verdict == "undecided" and "--time" in str(verdict)
    assert rcc.infer(frame.b, frame.a).score == -verdict.score
    graph = rcc.discover(frame)
    assert not (graph.edges or graph.confounded or graph.hidden)
    assert "--time" in graph.to_dict()["warnings"][0]


@pytest.mark.parametrize("shuffled", [False, True])
def test_repeated_visits_give_no_edge(shuffled):
    rng, subjects = np.random.default_rng(0), np.repeat(np.arange(40), 15)
    values = rng.normal(size=(40, 5))[subjects] + rng.normal(0, 0.25, (600, 5))
    frame = pd.DataFrame(values, columns=[*"abcde"]).assign(subject_id=subjects)
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    assert rcc.discover(frame).edges == rcc.discover(frame, group="subject_id").edges == []


def test_a_turned_sign_is_named_and_the_group_settles_it(predict, sites):
    ((untold,), _) = predict(sites, "--columns", "x", "y")
    assert any("sign turns within 'site'" in text for text in untold["warnings"])
    ((told,), _) = predict(sites, "--group", "site")
    assert (told["verdict"], told["adjusted_for"]) == ("forward", ["site"])
    assert rcc.infer(sites.y, sites.x, group=sites.site).score == -told["score"]
    (edge,) = rcc.discover(sites, group="site").edges
    assert (edge.cause, edge.effect, edge.sign) == ("x", "y", 1)
    explanation = rcc.explain(sites.x[:200], sites.y[:200], group=sites.site[:200])
    assert "holding site fixed" in str(explanation)


def test_a_common_cause_is_named_and_adjusting_removes_the_link(predict):
    rng = np.random.default_rng(0)
    z = rng.uniform(0, 2, 600)
    frame = pd.DataFrame(
        {"x": z + rng.normal(0, 0.5, 600), "y": z**2 + rng.normal(0, 1, 600), "z": z}
    )
    ((untold,), _) = predict(frame, "--columns", "x", "y")
    assert any("Explained away by 'z'" in text for text in untold["warnings"])
    ((told,), _) = predict(frame, "--adjust", "z")
    assert told["p_independent"] > 0.6 and untold["p_independent"] < 0.01
    for adjust in (z, [z], {"z": z}, frame[["z"]], z[:, None]):
        assert rcc.infer(frame.x, frame.y, adjust=adjust).score == pytest.approx(told["score"])


def test_a_lag_is_found_in_shuffled_rows_by_every_route(predict):
    rng = np.random.default_rng(0)
    x, noise = lfilter([1], [1, -0.6], rng.normal(size=(2, 400)))
    days = pd.date_range("2020-01-01", periods=400).astype(str)
    frame = pd.DataFrame({"y": noise - np.roll(x, 3), "x": x, "day": days}).sample(
        frac=1, random_state=0
    )
    ((found,), _) = predict(frame, "--time", "day")
    assert (found["verdict"], found["lag"]) == ("backward", 3) and "3 steps later" in found[
        "sentence"
    ]
    sent = {"x": list(frame.y), "y": list(frame.x), "time": list(frame.day)}
    served, bad = answer(rcc.load(), [sent, sent | {"time": [1, 2]}], 0.7)
    assert (served["lag"], bad["verdict"], bad["id"]) == (3, "invalid", "2")
    (edge,) = rcc.discover(frame, time="day", bootstrap=2).edges
    assert (edge.cause, edge.lag, edge.sign, edge.oriented, edge.stability) == ("x", 3, -1, True, 1)


def test_tiers_settle_a_direction_and_say_so(predict, cli, tmp_path, parabola):
    ((found,), _) = predict(
        pd.DataFrame(dict(zip("xy", parabola, strict=True))), "--tier", "y", "--tier", "x"
    )
    assert found["verdict"] == "backward" and "the other way" in found["warnings"][-1]
    out = cli("graph", tmp_path / "t.csv", "--tier", "y", "--tier", "x", "--json")[1]
    assert [edge["cause"] for edge in json.loads(out)["edges"]] == ["y"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--columns", "x", "y", "--adjust", "x"], "cannot be judged"),
        (["--group", "site", "--adjust", "site"], "only one of"),
        (["--time", "site"], "no date or number"),
        (["--group", "sites"], "Did you mean 'site'"),
        (["--tier", "x", "--tier", "x"], "in two tiers"),
    ],
)
def test_a_mistaken_flag_is_explained(cli, sites, tmp_path, arguments, message):
    sites.to_csv(tmp_path / "t.csv", index=False)
    code, _, error = cli("predict", tmp_path / "t.csv", *arguments)
    assert code == 2 and message in error


def test_computed_columns_are_never_causes(predict, parabola):
    a, y = parabola
    b = np.random.default_rng(1).random(500)
    frame = pd.DataFrame({"a": a, "b": b, "total": a + b, "high": a > 1, "y": y})
    assert "'high' is computed from 'a'" in rcc.infer(frame.high, frame.a).reason
    ((found,), _) = predict(frame, "--columns", "total", "b")
    assert "'total' is computed from 'a' and 'b'" in found["reason"]
    found, errors = predict(frame, "--target", "y")
    assert {one["x"] for one in found} == {"a", "b"} and errors.count("computed from") == 2
    assert set(rcc.discover(frame).skipped) == {"total", "high"}
    assert rcc.discover(frame, target="total").role("total")["effects"] == []


def test_birth_weights(predict):
    found, errors = predict(real_table("MASS", "birthwt"), "--target", "bwt")
    assert "'low' is left out: it is computed from 'bwt'" in errors and "time series" not in str(
        found
    )
    smoke = next(one for one in found if one["x"] == "smoke")
    assert smoke["verdict"] != "independent" and "No clear dependence" not in str(smoke["reason"])


def test_schools(predict):
    found, errors = predict(real_table("AER", "CASchools"), "--target", "math")
    assert "'district' is left out" in errors and "time series" not in str(found)
    assert "come in runs" not in str(found)
    tiers = [["income", "english", "lunch"], ["expenditure"], ["read", "math"]]
    names, known = (
        [name for tier in tiers for name in tier],
        rcc.Knowledge(tiers, unlinked_tiers=[2]),
    )
    graph = rcc.discover(real_table("AER", "CASchools"), columns=names, knowledge=known)
    assert "lunch" in graph.role("math")["causes"]


def test_penguins(predict):
    found, _ = predict(real_table("palmerpenguins", "penguins"))
    assert "time series" not in str(found)
    names = {"flipper_length_mm", "bill_depth_mm"}
    assert "'species'" in str(
        next(one for one in found if {one["x"], one["y"]} == names)["warnings"]
    )


@pytest.mark.parametrize("count", [4, 12])
def test_a_few_categories_are_a_common_cause_and_give_no_direction(predict, count):
    rng = np.random.default_rng(0)
    town = rng.integers(count, size=900)
    frame = pd.DataFrame(2 * rng.normal(size=(count, 2))[town] + rng.random((900, 2)))
    frame = frame.set_axis(["x", "y"], axis=1).assign(town=[f"t{number}" for number in town])
    ((found,), _) = predict(frame, "--columns", "x", "y")
    assert found["verdict"] not in DIRECTIONS and "--group" not in str(found["reason"])
    assert all("town" in (edge.cause, edge.effect) for edge in rcc.discover(frame).edges)


def test_race_is_no_cluster():
    graph = rcc.discover(real_table("KMsurv", "pneumon"))
    assert not any("race" in one.columns for one in graph.diagnostics if one.option == "--group")
