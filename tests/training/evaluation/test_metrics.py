import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import rcc
from rcc.data.collections.reading import read_labelled
from rcc.data.relations import mirror_labels
from rcc.stats.intervals import bootstrap_interval
from rcc.training import evaluation
from rcc.training.evaluation import Outcomes
from rcc.training.tasks.pairs.evaluation import baseline_outcomes, predict_outcomes


def outcomes(rows, labels, weights=None):
    weights = np.ones(len(labels)) if weights is None else np.array(weights, dtype=float)
    return Outcomes(
        np.array(rows, dtype=float), np.array(labels), weights, np.arange(len(labels)).astype(str)
    )


def test_accuracy_is_weighted_over_causal_pairs_and_a_tie_counts_half():
    rows = [[0.9, 0.1, 0, 0], [0.6, 0.4, 0, 0], [0.5, 0.5, 0, 0], [1, 0, 0, 0]]
    figures = outcomes(
        rows, ["forward", "backward", "forward", "independent"], [5, 1, 2, 9]
    ).summary()
    assert (figures["pairs"], figures["causal_pairs"]) == (4, 3)
    assert figures["accuracy"] == pytest.approx((5 + 0 + 1) / 8)
    assert figures["mean_confidence"] == pytest.approx((4.5 + 0.6 + 1) / 8)
    assert figures["dependence_accuracy"] is None


def test_dependence_and_confounding_are_separate_questions():
    rows = [[0.1, 0.1, 0.1, 0.7], [0.1, 0, 0.3, 0.6], [0.7, 0, 0.3, 0], [0.2, 0.1, 0.7, 0]]
    figures = outcomes(rows, ["independent", "confounded", "forward", "backward"]).summary()
    assert figures["dependence_accuracy"] == pytest.approx(3 / 4)
    assert figures["confounding_accuracy"] == pytest.approx(2 / 3)


def test_audrc_averages_the_accuracy_of_the_surest_k():
    area = evaluation.audrc(np.array([0.0, 1, 1]), np.array([0.5, 0.9, 0.1]), np.ones(3))
    assert area == pytest.approx((1 + 1 / 2 + 2 / 3) / 3)


@pytest.mark.parametrize("hits", [[1.0, 0.0], [0.0, 1.0]])
def test_the_order_of_equally_sure_pairs_does_not_matter(hits):
    assert evaluation.audrc(np.array(hits), np.ones(2), np.ones(2)) == 0.5


@given(st.integers(0, 10**6))
def test_bidirectional_auc_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    scores, signs, weights = rng.normal(size=60).round(1), np.arange(60) % 3 - 1, rng.random(60)
    halves = [
        roc_auc_score(side * signs > 0, side * scores, sample_weight=weights) for side in (1, -1)
    ]
    assert evaluation.bidirectional_auc(scores, signs, weights) == pytest.approx(np.mean(halves))


def test_the_interval_is_the_binomial_one_and_copies_do_not_narrow_it():
    hits, groups = (np.arange(400) < 300).astype(float), np.arange(400).astype(str)
    interval = bootstrap_interval(hits, np.ones(400), groups)
    assert interval == pytest.approx([0.75 - 0.0424, 0.75 + 0.0424], abs=0.006)
    assert bootstrap_interval(np.tile(hits, 4), np.ones(1600), np.tile(groups, 4)) == interval


def test_calibration_error_weighs_each_bins_gap():
    confidence, hits = np.array([0.95, 0.95, 0.55, 0.55]), np.array([1.0, 0, 1, 0])
    assert evaluation.calibration_error(confidence, hits, np.ones(4)) == pytest.approx(0.25)


def test_the_baselines_match_their_published_scores(public_data):
    corpus = read_labelled(public_data / "tuebingen")
    found = {name: o.summary()["accuracy"] for name, o in baseline_outcomes(corpus).items()}
    del found["marginals_only"]
    assert found == pytest.approx({"reci": 0.705, "igci": 0.653}, abs=0.03)


def test_mirror_images_do_not_narrow_an_interval(small_corpus):
    once = small_corpus[:60]
    twice = rcc.Corpus.of(
        [*map(tuple, once.pairs), *map(tuple, once.pairs.swapped())],
        [*once.labels, *mirror_labels(once.labels)],
    )
    first, second = (
        np.ptp(predict_outcomes(rcc.load("reci"), corpus).summary()["accuracy_interval"])
        for corpus in (once, twice)
    )
    assert second == pytest.approx(first, rel=0.1)
