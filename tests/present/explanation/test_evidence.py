from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import rcc
from rcc import catalog
from rcc.present.explanation import attribution
from rcc.present.explanation.attribution import Question, contributions, group_names
from rcc.present.explanation.neighbours import nearest, training_pairs
from rcc.present.explanation.plots import fit
from rcc.simulate.pairs import Mother

pytestmark = pytest.mark.usefixtures("brief")
DIRECTION = Question(rcc.Relation.FORWARD)


def as_pair(x, y):
    return rcc.Pairs([(x, y)])[0]


def test_it_explains_the_verdict_that_infer_gives(parabola):
    found = rcc.explain(*parabola).to_dict()
    assert found.items() >= rcc.infer(*parabola).to_dict().items()
    assert (found["verdict"], found["noise_form"]) == ("forward", "post_additive")
    assert 0 < found["score_interval"][0] <= found["score_interval"][1] <= 1
    assert found["classic_scores"]["anm"] > 0
    assert found["neighbours_from"] == "training"


def test_the_order_of_rows_changes_nothing(parabola):
    x, y = parabola
    first, second = rcc.explain(x, y).to_dict(), rcc.explain(x[::-1], y[::-1]).to_dict()
    for key in ("score_interval", "feature_groups", "regions", "noise_forms", "neighbours"):
        assert first[key] == second[key]


def test_the_noise_form_follows_the_direction_found():
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 1000)
    y = np.sin(1.5 * (x + rng.normal(0, 0.3, 1000)))
    assert rcc.explain(y, x).noise_form == "pre_additive"


def test_independent_columns_get_their_own_question_and_no_noise_form():
    found = rcc.explain(*np.random.default_rng(0).uniform(size=(2, 500))).to_dict()
    assert (found["explained_relation"], found["noise_form"]) == ("independent", None)
    assert sum(found["feature_groups"].values()) > 2


@pytest.mark.parametrize("model", [None, "reci"])
def test_contributions_add_up_to_the_answer_and_mirror(model, parabola, small_corpus):
    model, pair = rcc.load(model), as_pair(*parabola)
    forward, backward = (
        contributions(model, p, small_corpus.pairs[:8], DIRECTION, np.random.default_rng(0))
        for p in (pair, pair.swapped())
    )
    (answer,) = DIRECTION.log_odds(model.assess([pair]).probabilities)
    assert sum(forward.values()) == pytest.approx(answer, abs=1e-6)
    assert backward == pytest.approx({name: -value for name, value in forward.items()}, abs=1e-6)


def test_a_model_of_marginals_credits_only_marginals(parabola, small_corpus):
    model = rcc.make_learner("marginals", n_estimators=20)
    model.fit(small_corpus.pairs, small_corpus.labels)
    found = contributions(
        model, as_pair(*parabola), small_corpus.pairs[:8], DIRECTION, np.random.default_rng(0)
    )
    assert [name for name, value in found.items() if value] == ["each column's own shape"]


@pytest.mark.parametrize(
    "learner", ["hybrid", "rcc", "jarfo", "protoml", "ncc", "cnn", "classic", "ensemble"]
)
def test_every_feature_has_a_named_group(learner, small_corpus):
    featurizer = catalog.make_featurizer(learner).fit(
        small_corpus.pairs[:20], small_corpus.labels[:20]
    )
    groups = set(group_names(featurizer.get_feature_names_out()))
    assert 2 <= len(groups) <= 10
    assert "other" not in groups


def test_regions_find_the_rows_that_a_model_counts():
    def assess(pairs):
        lean = np.tanh([((pair[0] > 0.85) & (pair[1] < 0.15)).sum() / 50 for pair in pairs])
        return SimpleNamespace(probabilities=np.column_stack([1 + lean, 1 - lean]) / 2)

    rng = np.random.default_rng(0)
    pair = as_pair(*rng.uniform(size=(2, 2000)))
    effects = attribution.regions(SimpleNamespace(assess=assess), pair, DIRECTION, rng).effects
    assert effects[-1, 0] > 5 * np.sort(np.abs(effects), axis=None)[-2]


def test_the_fit_is_in_the_columns_own_units(parabola):
    x, y = parabola
    mean, spread = fit(as_pair(x, 1000 * y + 7))
    assert np.abs(mean - (1000 * x**2 + 7)).mean() < 100
    assert np.median(spread) == pytest.approx(600 * np.sqrt(2 / np.pi), rel=0.15)


def test_the_nearest_pair_to_a_mirrored_one_is_itself_turned_round(small_corpus):
    corpus = small_corpus[:60]
    asked = corpus.pairs[7].swapped()
    asked = replace(asked, values=asked.values * [-3, 2])
    first = nearest(asked, corpus)[0]
    assert (first.id, first.mirrored) == ("train-7", True)
    assert first.relation == rcc.Relation(corpus.labels[7]).mirror
    assert first.distance == pytest.approx(0, abs=1e-3)


def test_neighbours_are_called_training_pairs_only_if_they_are(small_model):
    assert training_pairs(small_model).source == "simulated"
    mother = Mother(simulator="paper")
    facts = {"mother": mother.model_dump(), "seed": 4, "pairs": {"train": 40}}
    corpus, source = training_pairs(SimpleNamespace(info_=facts))
    assert (source, len(corpus)) == ("training", 40)
    np.testing.assert_array_equal(corpus.pairs.values, mother.sample(40, 4).pairs.values)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (range(10), np.arange(10) ** 2, "Too little data"),
        (range(50), np.arange(50) * 1e300, "Rescale"),
        (range(50), [1] * 50, "constant"),
        (range(50), range(40), "differ in length"),
        (pd.DataFrame({"a": range(50), "b": range(50)}), range(50), "one column"),
    ],
)
def test_what_cannot_be_explained_is_refused(x, y, message):
    with pytest.raises(rcc.InputError, match=message):
        rcc.explain(x, y)
