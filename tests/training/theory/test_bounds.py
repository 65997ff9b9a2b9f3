import numpy as np
import pytest

from rcc.models.features.kernel_mean import embedding
from rcc.models.features.kernel_mean.embedding import KernelMeanEmbedding
from rcc.training.theory import bounds
from rcc.training.theory.bounds import GAMMA, TRUTH, Mixture, empirical_embedding, sampling_error
from rcc.training.theory.settings import Bounds

SMALL = Bounds(rows=[10, 300], features=[3, 300], repeats=20)


def test_the_closed_forms_match_a_large_sample():
    rng = np.random.default_rng(0)
    sample, others, probes = (TRUTH.draw(rng, rows) for rows in (200_000, 200_000, 5))
    frequencies, phases = rng.normal(size=(2, 5)), rng.uniform(0, 6, 5)
    assert sample.mean(axis=0) == pytest.approx([0, 0], abs=0.01)
    assert sample.std(axis=0) == pytest.approx([1, 1], abs=0.01)
    assert TRUTH.embedding(probes, 0.7) == pytest.approx(
        empirical_embedding(sample, probes, 0.7), abs=0.003
    )
    assert TRUTH.squared_norm(0.7) == pytest.approx(
        np.exp(-0.7 * np.square(sample - others).sum(axis=1)).mean(), abs=0.003
    )
    assert TRUTH.features(frequencies, phases) == pytest.approx(
        2 * np.cos(sample @ frequencies + phases).mean(axis=0), abs=0.01
    )


def test_the_distance_between_two_point_masses():
    origin = Mixture(np.ones(1), np.zeros((1, 2)), np.zeros((1, 2)))
    kernel = np.exp([-0.1, -1, -10]).mean()
    found = sampling_error(np.array([[0.0, 1.0]]), origin, gamma=1)
    assert found == pytest.approx(np.sqrt(2 - 2 * kernel))


def test_the_bounds_have_the_papers_values():
    assert bounds.theorem_bound([100], delta=np.exp(-2)) == pytest.approx([0.4])
    assert bounds.lemma_bound([100], rows=10, delta=10 * np.exp(-8)) == pytest.approx([1])


def test_the_error_lies_under_both_bounds_and_falls_as_the_inverse_square_root():
    figures = bounds.run(SMALL, seed=0).figures
    assert figures["holds"]
    assert figures["theorem_1"]["against_closed_form"] == pytest.approx(1, abs=0.1)
    for name in ("theorem_1", "theorem_1_transform", "lemma_1"):
        assert figures[name]["worst_share_of_bound"] < 1
        low, high = figures[name]["exponent_interval"]
        assert low < figures[name]["exponent"] < high
        assert figures[name]["exponent"] == pytest.approx(-0.5, abs=0.1)


def test_features_without_their_factor_of_two_fail(monkeypatch):
    transform = KernelMeanEmbedding.transform
    monkeypatch.setattr(KernelMeanEmbedding, "transform", lambda *given: transform(*given) / 2)
    figures, _, headline = bounds.run(SMALL, seed=0)
    assert not figures["holds"] and not figures["theorem_1_transform"]["holds"]
    assert "lemma_1 FAILS" in headline


def test_frequencies_of_the_wrong_kernel_fail(monkeypatch):
    draw = embedding.draw_features
    monkeypatch.setattr(embedding, "draw_features", lambda m, g, *rest: draw(m, g / 2, *rest))
    assert not bounds.run(SMALL, seed=0).figures["lemma_1"]["holds"]


def test_samples_of_another_distribution_fail():
    rng, rows = np.random.default_rng(0), SMALL.rows
    errors = [
        [sampling_error(TRUTH.draw(rng, size) + 0.5, TRUTH, GAMMA) for _ in range(10)]
        for size in rows
    ]
    assert not bounds.check(rows, np.array(errors), bounds.theorem_bound(rows, 0.05), 0.05)["holds"]


@pytest.mark.parametrize(
    ("scale", "exponent", "holds"),
    [(1, -0.5, True), (1, -0.41, True), (1, -0.39, False), (1, -0.61, False), (5, -0.5, False)],
)
def test_a_check_needs_both_the_bound_and_the_rate(scale, exponent, holds):
    rows = [10, 100, 1000]
    errors = np.outer(scale * np.power(rows, exponent), np.ones(10))
    assert bounds.check(rows, errors, bounds.theorem_bound(rows, 0.05), 0.05)["holds"] is holds
