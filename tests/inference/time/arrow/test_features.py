import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import rcc
from rcc.data.series import beside_reversal, cut
from rcc.models.features.arrow import (
    ConsecutiveEmbedding,
    LagFeatures,
    describe,
    scaled,
    whitening_filters,
)
from rcc.simulate.series import SeriesSimulator

NUMBERS = st.integers(0, 10_000)


def simulated(number):
    return SeriesSimulator().sample(range(number, number + 1)).pairs[0]


@given(NUMBERS)
def test_the_mirrored_features_are_those_of_the_reversal(number):
    pair = simulated(number)
    _, mirrored = LagFeatures().transform_both([pair])
    np.testing.assert_allclose(mirrored, LagFeatures().transform([pair.swapped()]), atol=1e-3)


@given(NUMBERS, st.sampled_from([-1e200, -1.0, 1e-200, 3.7]), st.floats(-100, 100))
def test_units_offset_and_sign_do_not_matter(number, factor, offset):
    values = simulated(number)[0]
    pairs = [beside_reversal(values), beside_reversal(factor * (values + offset))]
    np.testing.assert_allclose(*LagFeatures().transform(pairs), atol=1e-3)


@given(
    arrays(float, st.integers(50, 130), elements=st.floats(allow_nan=False, allow_infinity=False))
)
def test_features_are_finite_for_any_finite_series(values):
    assert np.isfinite(LagFeatures().transform([beside_reversal(values)])).all()


def test_the_filter_recovers_an_autoregression(decays):
    np.testing.assert_allclose(whitening_filters(scaled(decays(8000)))[0], [1, -0.8], atol=0.02)


def test_residuals_have_the_skew_of_the_shocks_only_going_forward(decays):
    found = describe(decays(50_000))
    mean, difference = found["even_ar1_skew"], found["odd_ar1_skew"]
    # Exponential shocks have skewness 2. A backward residual weighs them -a, 1 - a², (1 - a²)a, …
    backward = 2 * (-(0.8**3) + (1 - 0.8**2) ** 3 / (1 - 0.8**3))
    assert mean + difference / 2 == pytest.approx(2, abs=0.15)
    assert mean - difference / 2 == pytest.approx(backward, abs=0.15)


def test_the_papers_features_embed_consecutive_values(decays):
    values = decays(200)
    series, steps = [beside_reversal(values)], [(values[:-1], values[1:])]
    forward, mirrored = ConsecutiveEmbedding(20).fit(series).transform_both(series)
    plain = rcc.KernelMeanEmbedding(20).fit(steps)
    np.testing.assert_allclose(forward, plain.transform(steps), atol=1e-4)
    np.testing.assert_allclose(mirrored, plain.transform([(values[1:], values[:-1])]), atol=1e-4)


@given(st.integers(50, 3000), st.integers(50, 400))
def test_windows_cover_the_series_and_mirror_each_other(rows, length):
    spans = sorted((w[0], w[-1]) for w in cut(np.arange(rows), length))
    assert spans == sorted((rows - 1 - last, rows - 1 - first) for first, last in spans)
    assert {i for first, last in spans for i in range(first, last + 1)} == set(range(rows))
