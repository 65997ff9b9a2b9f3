import json
import os
import time
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import networkx
import numpy as np
import pandas as pd
import pytest

import rcc
from rcc.data.collections.graphs import GraphSet, find_graph_set, read_graph_set
from rcc.ops.pipeline.stages import evaluate
from rcc.training.benchmark.graph import peers
from rcc.training.benchmark.graph.methods import as_pairs
from rcc.training.tasks.graph.task import GraphTask, score_links
from rcc.training.tasks.lag import LagTask
from tests.conftest import need

EDGES = [("a", "c"), ("b", "c"), ("c", "d")]
MINE = """
def find(frame):
    print("thinking")
    assert sorted(frame) == ["a", "b", "c", "d"] and frame.attrs["intervened"] == {"y": ["a"]}
    return [("a", "c"), ("c", "b"), ("c", "d"), ("d", "c"), ("a", "a")]
"""


def collider(rows=600):
    a, b, c, d = np.random.default_rng(0).uniform(-1, 1, (4, rows))
    return pd.DataFrame({"a": a, "b": 100 * b + 7, "c": a + b + c, "d": a + b + c + d})


def river(rows=600):
    up, down, apart = np.random.default_rng(0).normal(size=(3, rows))
    dates = pd.date_range("2000-01-01", periods=rows)
    return pd.DataFrame({"date": dates, "up": up, "down": np.roll(up, 1) + down, "apart": apart})


def known(frame, edges=EDGES, **told):
    return GraphSet(rcc.Table.from_frame(frame), edges, **told)


def write_edges(path, edges):
    pd.DataFrame(edges, columns=["cause", "effect"]).to_csv(path, index=False)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RCC_DATA_DIR", str(tmp_path))
    Path("own").mkdir()
    collider().assign(run=["x", "y"] * 300).to_csv("own/table.csv", index=False)
    write_edges("own/edges.csv", EDGES)
    return tmp_path


@pytest.fixture
def with_peers():
    need(find_spec("causallearn") and find_spec("tigramite"), "the extra `peers`")


def test_columns_are_standardised_and_shuffled_by_the_seed():
    shown = known(collider()).shown(0)
    assert np.allclose(shown.mean(), 0) and np.allclose(shown.std(ddof=0), 1)
    assert list(shown) == list(known(collider()).shown(0)) != list(known(collider()).shown(1))


def test_a_column_that_is_left_out_is_named():
    with pytest.warns(rcc.InputWarning, match="'same'"):
        assert "same" not in known(collider().assign(same=1)).shown()


def test_an_unoriented_edge_is_no_arrow_in_any_form():
    matrix = pd.DataFrame([[0, 1], [1, 0]], ["c", "a"], ["c", "a"])
    for edges in ([("a", "c"), ("c", "a")], networkx.Graph([("a", "c")]), matrix):
        score = score_links(as_pairs(edges), known(collider()))
        assert (score["edges"], score["arrows"], score["shd"]) == (1, 0, 3)
        assert (score["f1"], score["precision"], score["skeleton_f1"]) == (0, None, 0.5)
    matrix.loc["c", "a"] = 0
    assert as_pairs(matrix) == as_pairs(networkx.DiGraph([("a", "c")])) == [("a", "c")]


def test_the_command_scores_a_function_on_a_folder(folder, cli):
    Path("my_graphs.py").write_text(MINE)
    told = ["--set", "own", "--condition", "run", "--intervened", "y=a", "--out", "out", "--json"]
    code, out, _ = cli("benchmark", "--task", "graph", "--method", "<b>|=my_graphs:find", *told)
    (result,) = json.loads(out)
    assert code == 0 and json.loads(Path("out/results.json").read_text()) == [result]
    row = r"| \<b\>\| | 0.40 | 0.50 | 0.33 | 1.00 | 3 | 2 | 1 | 1 | 2 |"
    assert row in Path("out/results.md").read_text()


def test_a_crash_or_a_timeout_stops_no_other_method():
    methods = {"dies": lambda frame: os._exit(1), "errs": lambda frame: [("a", "z")]}
    dies, errs = rcc.benchmark(methods, collider(), task="graph", edges=EDGES)
    assert dies["status"] == errs["status"] == "failed" and "'z'" in errs["reason"]
    methods = [lambda frame: time.sleep(60), "bundled"]
    slow, ours = rcc.benchmark(methods, collider(), task="graph", edges=EDGES, timeout=0.2)
    assert (slow["status"], slow["f1"]) == ("timed out", None)
    score = rcc.discover(known(collider()).shown()).compare(EDGES)
    assert (ours["f1"], ours["shd"], ours["skeleton_f1"]) == (
        score["directed"]["f1"],
        score["shd"],
        1,
    )


@pytest.mark.parametrize("name", ["pc", "ges", "boss", "direct_lingam"])
def test_a_static_peer_finds_a_collider(with_peers, name):
    frame = collider()
    frame.loc[3, "a"] = np.nan
    assert sorted(as_pairs(peers.PEERS[name](known(frame).shown()))) == EDGES


def test_pcmci_follows_a_lag_in_any_order_of_rows_and_needs_a_time(with_peers):
    shown = known(river().sample(frac=1, random_state=0), time="date").shown()
    assert as_pairs(peers.PEERS["pcmci"](shown)) == [("up", "down")]
    (result,) = rcc.benchmark("PCMCI", collider(), task="graph", edges=EDGES)
    assert result["status"] == "not applicable"


def test_a_static_peer_sees_the_steps_of_series(with_peers):
    walks = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 3)).cumsum(0), columns=[*"abc"])
    assert as_pairs(peers.PEERS["pc"](known(walks).shown()))
    timed = known(walks.assign(step=range(600)), time="step")
    assert as_pairs(peers.PEERS["pc"](timed.shown())) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "No known graph"),
        ("--set danube", "RCC_DATA_DIR"),
        ("--set rhine", "neither a path nor a known set"),
        ("--set own/table.csv", "--edges"),
        ("--set sachs --time day", "your own table"),
        ("--set own --time day", "'day'"),
        ("--set own --time run", "no date or number"),
        ("--set own --condition run --intervened z=a", "no condition 'z'"),
        ("--set own --method reci", "no method for graphs"),
        ("--set own --method DirectLiNGAM", "extra `peers`"),
        ("--set own --timeout 0", "above 0"),
        ("--set own --out results.png", ".md or .json"),
        ("--set own --jobs 2", "only for --task pairs"),
        ("--task pairs --edges own/edges.csv", "only for --task graph"),
        ("--task lag", "pairs or graph"),
    ],
)
def test_a_mistake_is_named(folder, cli, monkeypatch, arguments, message):
    monkeypatch.setattr(peers, "find_spec", lambda name: None)
    code, _, errors = cli("benchmark", "--task", "graph", *arguments.split())
    assert code == 2 and message in errors


@pytest.mark.parametrize("name", ["graph", "lag"])
def test_the_stage_evaluate_reports_the_sets_that_are_present(folder, monkeypatch, name):
    task, model = {"graph": GraphTask, "lag": LagTask}[name](), rcc.load(task=name)
    assert task.outside_inputs("evaluate") == []
    Path("danube").mkdir()
    river().to_csv("danube/discharge.csv", index=False)
    write_edges("danube/edges.csv", [("up", "down")])
    assert set(task.outside_inputs("evaluate")) == set((folder / "danube").iterdir())
    plan = SimpleNamespace(task=task, task_name=name, corpus=folder)
    monkeypatch.setattr(evaluate.Plan, "of", lambda params, learner: plan)
    monkeypatch.setattr(evaluate, "restore", lambda path: model)
    evaluate.run(None, name)
    figures = json.loads(Path("results", name, "metrics.json").read_text())
    assert figures["danube"][task.metric] == 1
    if name == "lag":
        assert figures["danube"]["claims"]["forward"] == 1
    else:
        assert figures["absent_benchmarks"] == "sachs, sachs-untreated"


def test_the_known_sets_are_as_published(public_data, monkeypatch):
    monkeypatch.setenv("RCC_DATA_DIR", str(public_data))
    sets = [read_graph_set(find_graph_set(n)) for n in ("danube", "sachs", "sachs-untreated")]
    sizes = [(*one.shown().shape, len(one.edges)) for one in sets]
    assert sizes == [(6000, 30, 29), (7466, 11, 18), (853, 11, 18)]
    assert len(sets[1].intervened) == 9 and sets[1].intervened["pma"] == ["pkc"]
