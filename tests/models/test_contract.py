"""What every learner in the catalog must do."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import rcc
from rcc import catalog
from tests.conftest import need_torch

SMALL = {"n_features": 30, "n_estimators": 60, "size": 12, "epochs": 10, "n_selected": 20}


def small_learner(name):
    learner = rcc.make_learner(name)
    known = {key.rpartition("__")[2] for key in learner.get_params()}
    small = SMALL | {"max_rows": 64} if name == "ncc" else SMALL
    return rcc.make_learner(name, **{key: value for key, value in small.items() if key in known})


# Each learner stays on one worker, so that it is trained once.
LEARNERS = [
    pytest.param(name, marks=pytest.mark.xdist_group(name))
    for name, recipe in catalog.LEARNERS.items()
    if recipe.task == "pairs"
]


@pytest.fixture(scope="module", params=LEARNERS)
def model(request, small_corpus):
    if request.param in ("ncc", "cnn", "cnn_jarfo"):
        need_torch()
    return small_learner(request.param).fit(small_corpus.pairs[:300], small_corpus.labels[:300])


def test_it_learns(model, small_corpus):
    held_out = small_corpus[300:]
    if model.name in catalog.UNTRAINED:
        # A fixed score cannot adapt to the corpus, and training must not turn it around.
        fixed = rcc.load(model.name).causation_score(held_out.pairs)
        assert np.sign(model.causation_score(held_out.pairs)).tolist() == np.sign(fixed).tolist()
    else:
        assert model.score(held_out.pairs, held_out.labels) > 0.65


def test_probabilities_follow_classes_and_give_the_score(model, small_corpus):
    pairs = small_corpus.pairs[300:320]
    columns = dict(zip(model.classes_, model.predict_proba(pairs).T, strict=True))
    np.testing.assert_allclose(sum(columns.values()), 1)
    np.testing.assert_allclose(
        columns["forward"] - columns["backward"], model.causation_score(pairs)
    )


@given(seed=st.integers(0, 10**6), rows=st.integers(5, 300), digits=st.integers(0, 6))
def test_swapping_the_columns_negates_the_score_exactly(model, seed, rows, digits):
    x, noise = np.random.default_rng(seed).standard_t(2, (2, rows)).round(digits) * 5
    x[0], noise[1] = 77, 99
    y = np.abs(x) + noise
    forward, backward, same = model.causation_score([(x, y), (y, x), (x, x)])
    assert (forward, same) == (-backward, 0)


def test_row_order_units_and_the_batch_do_not_matter(model, small_corpus):
    pairs = small_corpus.pairs[300:320]
    changed = [(1e-200 * x[::-1], 1e200 * (y[::-1] + 40)) for x, y in pairs]
    alone = [model.causation_score([pair])[0] for pair in changed]
    np.testing.assert_allclose(alone, model.causation_score(pairs), atol=0.01)


def test_a_reloaded_model_answers_the_same(model, small_corpus, tmp_path):
    rcc.save(model, tmp_path)
    pairs = small_corpus.pairs[300:320]
    assert rcc.load(tmp_path).predict_proba(pairs).tolist() == model.predict_proba(pairs).tolist()


def test_refitting_repeats_itself_and_leaves_global_seeds_alone(model, small_corpus):
    def global_state():
        return random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]  # noqa: NPY002

    before = global_state()
    twin = clone(model).fit(small_corpus.pairs[:300], small_corpus.labels[:300])
    assert global_state() == before
    pairs = small_corpus.pairs[300:320]
    assert twin.causation_score(pairs).tolist() == model.causation_score(pairs).tolist()


def test_a_constant_column_gets_even_odds_and_a_warning(model, parabola):
    with pytest.warns(rcc.InputWarning, match="Pair 1: 'y' is constant"):
        scores = model.causation_score([(parabola[0], np.ones(500)), parabola])
    assert scores.tolist() == [0, model.causation_score([parabola])[0]]


def test_an_unfitted_learner_says_so(model, parabola):
    with pytest.raises(NotFittedError):
        clone(model).predict([parabola])
