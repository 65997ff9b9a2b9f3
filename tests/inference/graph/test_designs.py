"""Weak links, experiments and series."""

import json
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rcc
from benchmarks import graph_designs as simulated
from rcc.models.graph.orders import OrderSearch, Terms, regress

pytestmark = pytest.mark.filterwarnings("ignore::rcc.InputWarning")


def scored(kind, seed=0):
    case = simulated.KINDS[kind](np.random.default_rng(seed))
    graph = rcc.discover(case.frame, **case.told)
    return graph, graph.compare([(f"v{i}", f"v{j}") for i, j in np.argwhere(case.truth)])


def arrows(graph):
    return {(edge.cause, edge.effect): edge.basis for edge in graph.edges if edge.oriented}


def plain_terms(width):
    blocks = list(np.arange(width)[:, None])
    return Terms(blocks, np.arange(width), blocks)


@given(st.integers(0, 1000))
@settings(max_examples=25, derandomize=True, deadline=None)
def test_a_familys_score_is_the_bic_of_least_squares_and_no_one_change_improves_it(seed):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((200, 6)) @ np.triu(rng.normal(0, 0.3, (6, 6)) + 2 * np.eye(6))
    values = (values - values.mean(axis=0)) / values.std(axis=0)

    def bic(parents):
        x = values[:, sorted(parents)]
        errors = values[:, 5] - x @ np.linalg.lstsq(x, values[:, 5])[0]
        return -200 * np.log(errors.var()) - np.log(200) * len(parents)

    family = regress(values.T @ values / 200, plain_terms(6), 5, 0b11111, 200.0, np.log(200))
    chosen = set(family.blocks.tolist())
    assert family.score == pytest.approx(bic(chosen), abs=1e-4)
    assert all(bic(chosen ^ {j}) <= family.score + 1e-4 for j in range(5))


def test_sampled_orders_settle_a_collider_and_leave_a_lone_link_open():
    a, b, c, d, e = np.random.default_rng(0).standard_normal((5, 3000))
    gram = np.corrcoef([a + b + c, a, b, d, d + e])
    terms = plain_terms(5)
    search = OrderSearch(
        lambda child, offered: regress(gram, terms, child, offered, 3000.0, 16.0),
        terms.owners,
        ~np.eye(5, dtype=bool),
    )
    chances = search.climb().sample(200)
    assert chances[[1, 2], 0].min() > 0.98 and chances[3, 4] == pytest.approx(0.5, abs=0.1)


def test_weak_links_in_a_large_table_are_found():
    score = scored("weak_links")[1]
    assert score["skeleton"]["right"] >= 42 and score["extra"] <= 1


@pytest.mark.parametrize("kind", ["known_targets", "unknown_targets", "unknown_shifts"])
def test_experiments_orient_a_linear_gaussian_table(kind):
    graph, score = scored(kind, 1)
    assert score["directed"]["f1"] >= 0.85 and "experiment" in arrows(graph).values()


@pytest.fixture
def trial():
    """x causes y, and the run `pushed` moves x."""
    x, noise = np.random.default_rng(0).standard_normal((2, 900))
    run = np.resize(["control", "pushed", "other"], 900)
    x += 2 * (run == "pushed")
    return pd.DataFrame({"y": x + noise, "x": x, "run": run})


def test_the_command_takes_conditions_as_they_are_typed(trial, tmp_path, cli):
    assert arrows(rcc.discover(trial[trial.run == "control"], exclude=["run"])) == {}
    trial.sample(frac=1, random_state=0).to_csv(path := tmp_path / "t.csv", index=False)
    _, out, _ = cli("graph", path, "--condition", "Run", "--intervened", "Pushed=X", "--json")
    (edge,) = json.loads(out)["edges"]
    assert (edge["cause"], edge["basis"], json.loads(out)["nodes"]) == (
        "x",
        "experiment",
        ["y", "x"],
    )
    assert cli("graph", path, "--condition", "run", "--intervened", "pushed")[0] == 2


@pytest.mark.parametrize(
    ("told", "message"),
    [
        ({"intervened": {"pushed": ["x"]}}, "needs --condition"),
        ({"condition": "run", "intervened": {"pulled": ["x"]}}, "no condition 'pulled'"),
        ({"condition": "run", "intervened": {"pushed": ["z"]}}, "'z'"),
        ({"condition": "run", "intervened": ["x"]}, "maps each condition"),
        ({"condition": "run", "group": "run"}, "only one of"),
        ({"condition": "row"}, "900 values"),
        ({"condition": "run", "intervened": {"pushed": ["x"]}, "time": "row"}, "with --time"),
    ],
)
def test_a_mistake_about_the_conditions_is_named(trial, told, message):
    with pytest.raises(rcc.InputError, match=message):
        rcc.discover(trial.assign(row=np.arange(900)), **told)


def test_each_arrow_says_what_it_rests_on():
    a, b, c, d, e = np.random.default_rng(0).standard_normal((5, 2000))
    table = {"a": a, "b": b, "sum": a + b + c, "d": d, "square": d**2 + e / 3}
    assert arrows(rcc.discover(table)) == {
        ("a", "sum"): "collider",
        ("b", "sum"): "collider",
        ("d", "square"): "scatter",
    }
    found = arrows(rcc.discover(table, randomised=["a"], knowledge=rcc.Knowledge([["b"], ["sum"]])))
    assert (found["a", "sum"], found["b", "sum"]) == ("experiment", "knowledge")


def test_parallel_measures_keep_their_links_marked():
    hidden, *errors = np.random.default_rng(0).standard_normal((6, 1500))
    graph = rcc.discover({f"test {j}": hidden + 0.6 * error for j, error in enumerate(errors)})
    assert len(graph.hidden) == 1 and len(graph.edges) >= 4
    assert all(edge.confounded and not edge.oriented for edge in graph.edges)
    assert graph.compare(list(combinations(graph.nodes, 2)))["skeleton"]["right"] == len(
        graph.edges
    )


def test_loops_of_series_are_shown_as_feedback():
    graph, score = scored("loops")
    looping = {(edge.cause, edge.effect) for edge in graph.edges if edge.feedback}
    assert looping == {("v0", "v1"), ("v1", "v0"), ("v2", "v3"), ("v3", "v4"), ("v4", "v2")}
    assert score["directed"]["f1"] == 1 and set(arrows(graph).values()) == {"time"}


def test_series_that_are_sampled_much_faster_than_they_move_are_linked():
    assert scored("oversampled")[1]["skeleton"]["f1"] >= 0.8


def test_shared_rain_does_not_link_every_gauge():
    score = scored("rivers", 1)[1]
    assert score["skeleton"]["right"] >= 10 and score["extra"] <= 12


def test_unrelated_walks_have_no_edge_at_any_scale():
    graph, score = scored("unrelated_walks")
    assert graph.edges == [] and score["skeleton"]["precision"] is None


def test_series_that_all_share_one_driver_stay_connected():
    market, *own = np.random.default_rng(0).standard_normal((5, 1800))
    returns = {f"index {j}": market + 0.7 * noise for j, noise in enumerate(own)}
    graph = rcc.discover(returns | {"day": np.arange(1800)}, time="day")
    assert nx.is_weakly_connected(graph.to_networkx())
    assert "time" not in arrows(graph).values()


@pytest.mark.parametrize("seed", range(4))
def test_a_small_shift_between_batches_is_no_experiment(seed):
    rng = np.random.default_rng(seed)
    kind, batch = np.resize([0, 1], 60), np.repeat([0, 1, 2], 20)
    vitamin = 2 * kind + 0.6 * batch + rng.standard_normal(60)
    table = {"kind": np.array(["a", "b"])[kind], "vitamin": vitamin, "batch": batch}
    assert arrows(rcc.discover(table, condition="batch")).get(("vitamin", "kind")) != "experiment"


def test_a_numbered_condition_may_be_typed_with_more_zeros(trial):
    doses = trial.assign(run=trial.run.map({"control": 0, "pushed": 1.5, "other": 10}))
    graph = rcc.discover(doses, condition="run", intervened={"1.50": ["x"], "10.0": []})
    assert arrows(graph) == {("x", "y"): "experiment"}
