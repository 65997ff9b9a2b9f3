from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rcc.data.collections.reading import read_labelled
from rcc.data.relations import label_signs
from rcc.models.features.classic import ClassicScores, anm, cds, igci, location_scale, reci
from rcc.models.features.measures.contingency import conditional_spread


def accuracy(featurizer, folder):
    corpus = read_labelled(folder)
    agreement = np.sign(featurizer.transform(corpus.pairs)[:, 0]) * label_signs(corpus.labels)
    return np.average((agreement + 1) / 2, weights=corpus.weights)


@pytest.mark.parametrize(
    ("settings", "known"),
    [(["reci"], 0.705), (["igci"], 0.653), (["igci", "gaussian"], 0.603), (["cds"], 0.605)],
)
def test_known_accuracies_on_tuebingen(public_data, settings, known):
    found = accuracy(ClassicScores(*settings), public_data / "tuebingen")
    assert found == pytest.approx(known, abs=0.03)


@pytest.mark.parametrize(("score", "family"), [("anm", "AN"), ("location_scale", "LS")])
def test_a_noise_model_solves_its_own_family(public_data, score, family):
    assert accuracy(ClassicScores(score), public_data / family) >= 0.98


@pytest.mark.parametrize(
    "score", [anm, cds, igci, partial(igci, estimator="slope"), location_scale, reci]
)
@given(seed=st.integers(0, 10**6), rows=st.integers(2, 200), digits=st.integers(0, 6))
def test_swapping_negates_a_score_exactly(score, seed, rows, digits):
    x, y = np.random.default_rng(seed).standard_t(2, (2, rows)).round(digits)
    assert np.isfinite(score(x, y))
    assert score(x, y) == -score(y, x)


@pytest.mark.parametrize("estimator", ["entropy", "slope"])
def test_igci_of_a_cube_is_minus_its_mean_log_slope(estimator):
    x = np.random.default_rng(0).uniform(size=2000)
    assert igci(x, x**3, estimator=estimator) == pytest.approx(2 - np.log(3), abs=0.06)


def test_cds_is_equation_4_7():
    # Both columns hold the shares 1/4 and 3/4, whose variance is 1/16.
    assert conditional_spread(np.array([[10.0, 30.0], [60.0, 20.0]])) == pytest.approx(1 / 4)


def test_only_reci_depends_on_a_sign(parabola):
    x, y = parabola
    assert reci(-x, y) != pytest.approx(reci(x, y), abs=1e-3)
    for score in (anm, cds, igci, location_scale):
        assert score(-x, y) == pytest.approx(score(x, y))


def test_a_long_pair_is_scored_on_all_its_rows():
    x, noise = np.random.default_rng(0).uniform(-1, 1, (2, 200_000))
    assert min(score(x, x**2 + noise / 5) for score in (anm, cds, location_scale)) > 0


def test_a_named_score_is_one_of_all_the_columns(parabola):
    every, one = ClassicScores(), ClassicScores("igci", "gaussian", "slope")
    column = every.get_feature_names_out() == one.get_feature_names_out()
    assert every.transform([parabola])[:, column].tolist() == one.transform([parabola]).tolist()
