from unittest.mock import Mock

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import rcc
from rcc.compat import cdt
from rcc.compat.cdt import (
    ANM,
    CDS,
    IGCI,
    NCC,
    RCC,
    RECI,
    BivariateFit,
    Jarfo,
    load_dataset,
    read_causal_pairs,
)
from rcc.data.relations import label_signs
from tests.conftest import ROOT, need_torch
from tests.files import write_pairs_file


@pytest.fixture(scope="module")
def data(small_corpus, tmp_path_factory):
    targets = label_signs(small_corpus.labels)
    path = write_pairs_file(
        tmp_path_factory.mktemp("cdt") / "pairs.csv", small_corpus.pairs, targets
    )
    frame = read_causal_pairs(path)
    return frame, pd.DataFrame({"Target": targets}, index=frame.index)


@pytest.fixture(scope="module")
def model(data):
    frame, labels = data
    # Labels in another order are matched by their ids.
    return RCC(30, 40, 2, None, 3, 1, False).fit(frame[:300], labels[:300][::-1])


def test_all_the_ways_to_predict_agree(model, data):
    frame, labels = data[0][300:], data[1][300:]
    scores = model.predict_dataset(frame)
    assert np.mean(np.sign(scores) == labels["Target"]) > 0.75
    a, b = row = frame.iloc[0]
    assert model.predict(frame) == scores
    assert model.predict(row) == model.predict(a, b) == scores[0]
    assert model.predict_proba((b.reshape(-1, 1), a.reshape(-1, 1))) == -scores[0]


def test_orienting_keeps_nodes_directed_edges_and_ties(model, parabola):
    x, y = parabola
    table = pd.DataFrame({"x": x, "y": y, "copy": x, "alone": y})
    graph = nx.DiGraph([("y", "x"), ("x", "y"), ("x", "copy"), ("copy", "x"), ("y", "copy")])
    graph.add_node("alone")
    score = model.predict_proba((x, y))
    edge = ("x", "y") if score > 0 else ("y", "x")
    oriented = model.predict(table, graph)
    assert set(oriented.edges) == {edge, ("x", "copy"), ("copy", "x"), ("y", "copy")}
    assert oriented.edges[edge]["weight"] == abs(score) and "alone" in oriented
    assert list(model.orient_graph(table, nx.Graph([("y", "x")])).edges) == [edge]
    assert graph.number_of_edges() == 5


def test_features_need_no_fit_but_scores_do(model, parabola):
    fresh = RCC(rand_coeff=30, s=3)
    assert (
        fresh.featurize_row(*parabola).tolist()
        == model.learner.featurizer_.transform([parabola])[0].tolist()
    )
    with pytest.raises(rcc.InputError, match="Call fit"):
        fresh.predict_proba(parabola)


def test_reading_a_frame_of_text_cells():
    frame = pd.DataFrame({"SampleID": ["p"], "A": [" 1 2 3"], "B": ["2 2 8"]})
    assert read_causal_pairs(frame).loc["p", "B"].tolist() == [2, 2, 8]
    np.testing.assert_allclose(
        read_causal_pairs(frame, scale=True).loc["p", "A"], [-(1.5**0.5), 0, 1.5**0.5]
    )


@pytest.mark.parametrize("score", [ANM, CDS, RECI, IGCI])
def test_classic_scores_are_positive_for_a_cause(score):
    rng = np.random.default_rng(0)
    a = rng.random(1000)
    b = a**3 + rng.uniform(-0.1, 0.1, 1000)
    frame = pd.DataFrame({"A": [a, b, a], "B": [b, a, 0 * a]})
    forward = score().predict_proba((a, b))
    assert forward > 0 and score().predict_dataset(frame) == [forward, -forward, 0]


@pytest.mark.parametrize(("kind", "settings"), [(Jarfo, {}), (NCC, {"epochs": 8})])
def test_the_other_trained_models_learn(kind, settings, data):
    if kind is NCC:
        need_torch()
    frame, labels = data
    model = kind().fit(frame[:300], labels[:300], **settings)
    assert np.mean(np.sign(model.predict(frame[300:])) == labels["Target"][300:]) > 0.7


def every_way_to_predict(model, a, b, **keywords):
    frame, graph = pd.DataFrame({"A": [a], "B": [b]}), nx.Graph([("a", "b")])
    table = pd.DataFrame({"a": a, "b": b})
    graphs = [
        model.orient_graph(table, graph, **keywords),
        model.predict(table, graph, **keywords),
        model.predict(table, graph=graph, **keywords),
    ]
    edges = [next(iter(oriented.edges(data="weight"))) for oriented in graphs]
    return [
        model.predict_proba((a, b), **keywords),
        model.predict(a, b, **keywords),
        model.predict(frame.iloc[0], **keywords),
        *model.predict(frame, **keywords),
        *model.predict_dataset(frame, **keywords),
        *(weight if start == "a" else -weight for start, _, weight in edges),
    ]


SCALINGS = {"gaussian": np.std, "uniform": np.ptp, "None": lambda values: 1}


@pytest.mark.parametrize("estimator", ["entropy", "integral"])
@pytest.mark.parametrize("reference", SCALINGS)
def test_igci_applies_its_settings_in_every_way_to_predict(reference, estimator):
    a = np.random.default_rng(0).normal(size=300)
    b = 50 * np.tanh(a)
    # Without noise, both estimators are minus the mean log slope.
    runs, rises = (np.diff(np.sort(v)) / SCALINGS[reference](v) for v in (a, b))
    expected = -np.log(rises / runs).mean()
    assert (expected > 0) == (reference == "gaussian")
    found = every_way_to_predict(IGCI(), a, b, ref_measure=reference, estimator=estimator)
    assert found == pytest.approx([expected] * 8, abs=1e-5)


def test_igci_on_unscaled_ties_and_with_the_other_estimator(parabola):
    a, b = parabola[0].round(1), parabola[1]
    first, second = (np.log(np.diff(np.unique(v))).sum() / (len(v) - 1) for v in (a, b))
    assert IGCI().predict(a, b, "None") == pytest.approx(first - second, abs=1e-5)
    (integral,) = set(every_way_to_predict(IGCI(), a, b, estimator="integral"))
    assert integral != pytest.approx(IGCI().predict(a, b), abs=0.01)


def test_a_keyword_without_effect_is_named(parabola):
    with pytest.warns(rcc.InputWarning, match=r"IGCI ignores ref_mesure\.$"):
        IGCI().predict(*parabola, ref_mesure="uniform", idx=3)


@pytest.mark.parametrize("names", [["x", "y"], [0, 1]])
def test_two_columns_may_have_any_names(names, model, data):
    frame = data[0][:5]
    renamed, expected = frame.set_axis(names, axis=1), model.predict(frame)
    assert model.predict(renamed) == model.predict(renamed.reset_index()) == expected
    assert model.predict(renamed.reset_index().iloc[0]) == expected[0]
    assert list(renamed.columns) == names


@pytest.mark.parametrize("keywords", [("x", "y"), ("x_tr", "y_tr"), ("df", "tar")])
@pytest.mark.parametrize("kind", [NCC, Jarfo, RCC])
def test_fit_takes_each_of_cdts_names_and_matches_labels_by_id(kind, keywords, data):
    frame, labels = (part[:9].reset_index() for part in data)
    model = kind()
    model.learner = Mock()
    given = frame.rename(columns={"A": "first"}), labels[::-1]
    model.fit(**dict(zip(keywords, given, strict=True)))
    pairs, targets = model.learner.fit.call_args.args
    assert list(targets) == list(labels["Target"]) and np.array_equal(pairs[8][1], frame["B"][8])


def test_predictions_take_each_of_cdts_names(parabola, model, data):
    score = ANM().predict_proba(parabola)
    assert ANM().predict_proba(data=parabola) == ANM().predict_proba(dataset=parabola) == score
    assert model.predict_dataset(df=data[0][:2], device="cpu") == model.predict(data[0][:2])


def test_printout_holds_each_score_and_every_column_is_a_node(data, parabola, tmp_path):
    path, frame = tmp_path / "scores.csv", data[0][:3]
    for given in (frame, frame.reset_index()):
        scores = RECI().predict(given, printout=path)
        written = pd.read_csv(path, dtype={"SampleID": str})
        assert list(written["SampleID"]) == list(frame.index)
        assert list(written["Predictions"]) == pytest.approx(scores)
        path.unlink()
    table = pd.DataFrame({"x": parabola[0], "y": parabola[1], "outside": 1})
    assert set(ANM().orient_graph(table, nx.Graph([("x", "y")]), path)) == {"x", "y", "outside"}
    assert list(pd.read_csv(path)["SampleID"]) == ["x-y"]


@pytest.mark.parametrize(
    ("model", "cost"),
    [
        (ANM(), "anm_score"),
        (CDS(2, 3, 12), "cds_score"),
        (RECI(), "b_fit_score"),
        (RECI(degree=5), "b_fit_score"),
        (BivariateFit(), "b_fit_score"),
    ],
)
def test_a_score_is_the_difference_of_two_costs(model, cost, parabola):
    a, b = (values.reshape(-1, 1) for values in parabola)
    forward, backward = getattr(model, cost)(a, b), getattr(model, cost)(b, a)
    assert forward < backward
    assert model.predict(a, b) == pytest.approx(backward - forward, rel=1e-5)


def test_the_errors_of_fits_are_those_of_the_noise(parabola):
    x, y = parabola
    assert BivariateFit().b_fit_score(x, y) == pytest.approx(np.var(y - x**2) / y.var(), rel=0.1)
    fifth = (x - x.min()) ** 5
    assert RECI(5).b_fit_score(x, fifth) < 1e-20 < 1e-3 < RECI().b_fit_score(x, fifth)


@pytest.mark.parametrize("shuffle", [False, True])
def test_tuebingen_is_loaded_with_labels_that_match(shuffle, tmp_path, monkeypatch):
    monkeypatch.setenv("RCC_DATA_DIR", str(tmp_path))
    with pytest.raises(rcc.InputError, match="fetch tuebingen"):
        load_dataset("tuebingen")
    (folder := tmp_path / "tuebingen").mkdir()
    (folder / "pairmeta.txt").write_text("0001 1 1 2 2 1\n0010 2 2 1 1 1\n")
    (folder / "pair0001.txt").write_text("1 10\n2 40\n3 90\n")
    (folder / "pair0010.txt").write_text("10 1\n40 2\n90 3\n")
    frame, labels = load_dataset("tuebingen", shuffle=shuffle)
    assert list(frame.index) == list(labels.index) == ["pair1", "pair10"]
    assert sorted(labels["Target"]) == [-1 if shuffle else 1, 1]
    causes = frame["A"].where(labels["Target"] == 1, frame["B"])
    assert [list(cause) for cause in causes] == [[1, 2, 3]] * 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cdt.GNN(nruns=1), "GNN is not offered"),
        (lambda: cdt.PC(), "rcc.discover"),
        (lambda: load_dataset("sachs"), "not offered"),
        (lambda: CDS(minc=5), "only with"),
        (lambda: RECI(degree=1), "degree"),
        (lambda: IGCI().predict([1, 2], [1, 3], ref_measure="flat"), "ref_measure"),
        (lambda: ANM().anm_score([1, 1], [1, 3]), "constant"),
        (lambda: ANM().predict(pd.DataFrame({"x": [1, 2], "y": [1, 3]})), "array in each cell"),
    ],
)
def test_what_is_not_offered_says_so(call, message):
    with pytest.raises(rcc.InputError, match=message):
        call()


def test_the_manual_lists_what_is_not_offered():
    page = (ROOT / "docs/cdt.md").read_text()
    assert all(f"`{name}`" in page for name in cdt._NOT_OFFERED)
    assert not hasattr(cdt, "Unknown")
