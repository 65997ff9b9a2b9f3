import csv
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rcc
from rcc.stats.intervals import sign_flip_p_value
from rcc.training.benchmark import protocol
from rcc.training.benchmark.sets import ShownSet, open_set
from tests.conftest import real_table

pytestmark = pytest.mark.filterwarnings("ignore::rcc.InputWarning")
MINE = """
import numpy as np
calls = []

def skew(x, y):
    calls.append(1)
    print("thinking")
    if len(calls) == stop_at:
        raise KeyboardInterrupt
    return abs(np.mean(y) - np.median(y)) / y.std() - abs(np.mean(x) - np.median(x)) / x.std()

stop_at = None
"""


def skew(x, y):
    return abs(np.mean(y) - np.median(y)) / y.std() - abs(np.mean(x) - np.median(x)) / x.std()


def cubes(count=40, **known):
    """Every pair is stored with its cause first, and `skew` is right on all."""
    rng = np.random.default_rng(0)
    causes = rng.uniform(0, 1, (count, 120))
    pairs = [(x, x**4 + rng.normal(0, 0.01, 120)) for x in causes]
    return rcc.Corpus.of(pairs, [1] * count, **known)


def write_long(path, corpus, **columns):
    frames = [
        pd.DataFrame({"pair_id": f"pair{n:04d}", "x": x, "y": y, "label": label})
        for n, ((x, y), label) in enumerate(zip(corpus.pairs, corpus.labels, strict=True), 1)
    ]
    extra = {name: np.repeat(values, len(frames[0])) for name, values in columns.items()}
    pd.concat(frames).assign(**extra).to_csv(path, index=False)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("mine.py").write_text(MINE)
    write_long("cubes.csv", cubes())
    yield tmp_path
    sys.modules.pop("mine", None)


def test_a_function_is_compared_on_public_sets(folder, public_data, cli, monkeypatch):
    monkeypatch.setenv("RCC_DATA_DIR", str(public_data))
    methods = ["--method", "bundled", "--method", "reci", "mine:skew"]
    code, out, _ = cli("benchmark", *methods, "--set", "Tübingen", "an", "--json")
    results = json.loads(out)
    assert code == 0 and [r["pairs"] for r in results] == [102] * 3 + [100] * 3
    for (first, _, mine), name in zip((results[:3], results[3:]), ("tuebingen", "AN"), strict=True):
        corpus = rcc.read_labelled(public_data / name)
        truth = np.where(corpus.labels == "forward", 1, -1)
        hits = (np.sign([skew(*pair) for pair in corpus.pairs]) * truth + 1) / 2
        assert mine["accuracy"] == pytest.approx(np.average(hits, weights=corpus.weights))
        assert mine["difference"] == pytest.approx(mine["accuracy"] - first["accuracy"])
        assert first["p_value"] is None and 0 < mine["p_value"] <= 1
        assert mine["accuracy_interval"][0] < mine["accuracy"] < mine["accuracy_interval"][1]
        assert 0.5 < mine["marginals_only"] < 0.9 and mine["milliseconds_a_pair"] > 0


@given(st.lists(st.floats(0.05, 1), min_size=2, max_size=40), st.integers(0, 1000))
def test_each_direction_is_shown_with_about_half_the_weight(weights, seed):
    shown = ShownSet("cubes", cubes(len(weights), weights=weights), seed)
    assert abs(shown.signs @ weights) <= max(weights) + 1e-9


def test_always_forward_scores_a_half_and_is_warned_of():
    with pytest.warns(rcc.InputWarning, match="does not mirror"):
        (result,) = rcc.benchmark(lambda x, y: 1, cubes())
    assert result["accuracy"] == 0.5


def test_a_reversed_sign_and_probabilities_are_warned_of():
    methods = {"right": skew, "reversed": lambda x, y: skew(y, x)}
    methods["chance"] = lambda x, y: (1 + np.tanh(skew(x, y))) / 2
    right, backwards, chance = rcc.benchmark(methods, cubes())
    assert right["warnings"] == [] and right["accuracy_interval"][0] < 0.95 < right["accuracy"]
    assert "looks reversed" in backwards["warnings"][0] and backwards["p_value"] < 0.001
    assert "subtract 0.5" in chance["warnings"][0]


def test_ties_abstentions_and_crashes_count_half_and_harm_no_other_method():
    corpus = cubes()
    turns = {frozenset(pair.values[0]): n for n, pair in enumerate(corpus.pairs)}

    def unreliable(x, y):
        turn, score = turns[frozenset((x[0], y[0]))], skew(x, y)
        x[:] = 0
        if turn < 2:
            raise ValueError("singular") if turn else SystemExit(1)
        return {2: 0, 3: None, 4: np.nan, 5: "forward", 6: np.inf * score}.get(turn, score)

    shaky, sound = rcc.benchmark([unreliable, skew], corpus)
    assert (shaky["ties"], shaky["abstentions"], shaky["crashes"]) == (1, 2, 3)
    assert shaky["accuracy"] == pytest.approx(37 / 40) and sound["accuracy"] == 1
    assert "SystemExit" in shaky["warnings"][0]


def test_equally_good_methods_are_seldom_told_apart():
    rng, families = np.random.default_rng(0), np.repeat(np.arange(20), 10)
    alarms = 0
    for _ in range(200):
        first, second = 1.0 * (rng.random((2, 200)) < rng.beta(2, 1, (2, 20))[:, families])
        alarms += sign_flip_p_value(second - first, rng.uniform(0.2, 1, 200), families) < 0.05
    assert alarms <= 16


@pytest.mark.parametrize("column", ["group", "family"])
def test_a_family_is_one_piece_of_evidence(folder, column):
    write_long("kin.csv", cubes(), **{column: np.arange(40) // 10})
    with pytest.warns(rcc.InputWarning, match="only 4 families"):
        _, worse = rcc.benchmark([skew, lambda x, y: 0], "kin.csv")
    assert worse["families"] == 4 and worse["p_value"] == pytest.approx(2 / 2**4, abs=0.02)


def test_a_model_is_not_tested_on_its_training_pairs(small_corpus):
    whole = small_corpus[:80]
    half = whole[:40]
    model = rcc.make_learner("rcc", n_features=10, n_estimators=10).fit(half.pairs, half.labels)
    in_other_units = [(1000 * y + 3, x / 7) for x, y in whole.pairs]
    disguised = rcc.Corpus.of(in_other_units, [rcc.Relation(r).mirror for r in whole.labels])
    with pytest.warns(rcc.InputWarning, match="trained on 40"):
        results = rcc.benchmark(model, [whole, disguised, whole[40:], half])
    assert [(r["trained_on"], r["pairs"]) for r in results] == [
        (40, 40),
        (40, 40),
        (0, 40),
        (40, 0),
    ]
    assert results[0]["accuracy"] == results[2]["accuracy"] and results[3]["accuracy"] is None
    assert "no test" in str(results)


def test_the_real_corpus_is_scored_by_held_out_folds(monkeypatch):
    from rcc.data.real import BUNDLED_LABELS, read_labels

    real_table("datasets", "iris")
    labels = read_labels(BUNDLED_LABELS)[::20]
    monkeypatch.setattr("rcc.data.real.bundled_labels", lambda name: labels)
    monkeypatch.setattr(protocol, "MOST_SIMULATED", 100)
    results = rcc.benchmark(["bundled", "reci"], "real")
    assert [r["held_out_folds"] for r in results] == [True, False]
    assert results[0]["pairs"] == len(labels) and results[0]["strata"]["mechanism"]["accuracy"]
    own = rcc.load().causation_score(open_set("real", "real", 0).stored.pairs)
    assert not np.allclose(results.pair_scores().score[: len(own)], own, atol=0.1)


@pytest.mark.parametrize(
    "line, header",
    [("pair{:04d},{}", "pair_id,score\n"), ("{};{}", "SampleID;Target\n"), ("{} {}", "")],
)
def test_a_file_of_scores_equals_its_function(folder, line, header):
    scores = [line.format(n, skew(*pair)) for n, pair in enumerate(cubes().pairs, 1)]
    Path("scores.txt").write_text(header + "\n".join(scores[:0:-1]))
    (result,) = rcc.benchmark("scores.txt", "cubes.csv")
    assert result["accuracy"] == 39.5 / 40 and result["abstentions"] == 1
    assert "constant answer gets 100%" in result["warnings"][1]


def test_exported_pairs_give_nothing_away(folder, cli):
    assert cli("benchmark", "--set", "cubes.csv", "--export", "shown.csv")[0] == 0
    pairs = rcc.read_pairs("shown.csv")
    for name, scores in (("good", [skew(*pair) for pair in pairs]), ("constant", [1.5] * 40)):
        pd.DataFrame({"pair_id": pairs.ids, "score": scores}).to_csv(f"{name}.csv", index=False)
    results = rcc.benchmark(["good.csv", "constant.csv"], "cubes.csv")
    assert [result["accuracy"] for result in results] == [1, 0.5]
    with pytest.raises(rcc.InputError, match="same --seed"):
        rcc.benchmark("good.csv", "cubes.csv", seed=1)


def test_a_stopped_run_resumes_unless_the_code_changed(folder, cli):
    command = ("benchmark", "--method", "mine:skew", "--set", "cubes.csv", "--out", "out")
    sys.path.append(str(folder))
    import mine

    mine.stop_at = 20
    assert cli(*command)[0] == 130
    mine.stop_at, mine.calls = None, []
    code, out, error = cli(*command)
    assert code == 0 and "100.0" in out and "Reused 16" in error
    assert len(mine.calls) == 40 - 16 + 16
    Path("mine.py").write_text(MINE + "changed = True")
    mine.calls = []
    cli(*command)
    assert len(mine.calls) == 40 + 16


@pytest.mark.system
def test_workers_give_the_same_scores(folder):
    alone, shared = (rcc.benchmark("mine:skew", "cubes.csv", jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(alone.pair_scores(), shared.pair_scores())


def test_names_stay_text_in_every_file(tmp_path):
    name = r"=a|b_$\x$ <i>&"
    results = rcc.benchmark({name: skew, "reci": "reci"}, {"50%": cubes()}, out=tmp_path)
    assert r"| =a\|b\_\$\\x\$ \<i\>\& | 40 | 100.0" in (tmp_path / "results.md").read_text()
    tex = (tmp_path / "results.tex").read_text()
    assert r"b\_\$\textbackslash{}x\$" in tex and r"\caption{50\%}" in tex
    for file, rows in (("results.csv", 2), ("scores.csv", 80)):
        found = list(csv.DictReader((tmp_path / file).read_text().splitlines()))
        assert len(found) == rows and found[0]["method"] == f"'{name}"
    assert json.loads((tmp_path / "results.json").read_text()) == results
    assert (tmp_path / "results.png").read_bytes().startswith(b"\x89PNG")
    assert (results.pair_scores().query("method != 'reci'").score > 0).all()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--method", "jarfo"], "is no method"),
        (["--method", "mine:absent"], "cannot be imported"),
        (["--method", "mine:calls"], "is no function"),
        (["--method", "cubes.csv"], "needs the columns pair_id and score"),
        (["--set", "nowhere"], "neither a path nor a known set"),
        (["--out", "cubes.csv"], "would overwrite"),
        (["--out", "mine.py"], "is a file"),
        (["--jobs", "0"], "at least 1"),
    ],
)
def test_a_mistake_is_named(folder, cli, arguments, message):
    code, _, error = cli("benchmark", "--set", "cubes.csv", *arguments)
    assert code == 2 and message in error


@pytest.mark.system
def test_in_a_workspace_each_method_gets_a_run(folder, cli, monkeypatch):
    from rcc.ops.tracking import Tracker

    monkeypatch.setenv("RCC_WORKSPACE", str(folder))
    assert cli("benchmark", "--method", "reci", "mine:skew", "--set", "./cubes.csv")[0] == 0
    tracker = Tracker()
    runs = {r.info.run_name: r for r in tracker.client.search_runs([tracker.experiment_id()])}
    assert runs["mine:skew"].data.metrics["benchmark.cubes_csv.accuracy"] == 1
    files = tracker.client.list_artifacts(runs["benchmark"].info.run_id)
    assert {"results.md", "results.png", "scores.csv"} <= {file.path for file in files}
