"""The shared statistical routines give what SciPy's give."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from rcc.stats.intervals import (
    bootstrap_interval,
    resampled_interval,
    sign_flip_p_value,
    wilson_interval,
)
from rcc.stats.normal import chi_square_tail, normal_quantiles, normality_p_value
from rcc.stats.ranks import levels_of, normal_scores, uniform_ranks, unit_ranks
from rcc.stats.scaling import unit_variance


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.floats() | st.sampled_from([0.0, -0.0, 1.0]), max_size=30))
def test_levels_are_numpys(values):
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    assert [part.tolist() for part in levels_of(values)] == [codes.tolist(), sizes.tolist()]


def test_normal_quantiles_are_scipys():
    shares = np.r_[np.geomspace(2e-11, 0.5, 300), 1 - np.geomspace(2e-11, 0.5, 300)]
    assert normal_quantiles(shares) == pytest.approx(special.ndtri(shares), abs=1e-13)


@pytest.mark.parametrize("freedom", [1, 2, 3, 9, 80, 81, 5000])
def test_chi_square_tails_are_scipys(freedom):
    for statistic in freedom * np.array([0, 1e-6, 0.3, 1, 1.1, 3, 50]):
        expected = special.chdtrc(freedom, statistic)
        assert chi_square_tail(freedom, statistic) == pytest.approx(expected, rel=1e-9, abs=1e-300)


def test_ranks_share_their_ties():
    values = np.random.default_rng(0).normal(size=200).round(1)
    ranks = stats.rankdata(values)
    assert uniform_ranks(values) == pytest.approx((ranks - 0.5) / 200)
    assert unit_ranks(values) == pytest.approx(stats.zscore(ranks))
    assert normal_scores(values) == pytest.approx(stats.norm.ppf((ranks - 0.5) / 200))
    assert not unit_ranks(np.ones(5)).any()


@pytest.mark.parametrize("unit", [1e-300, 1, 1e300])
def test_z_scores_hold_in_any_unit(unit):
    values = np.random.default_rng(0).gamma(2, size=100)
    assert unit_variance(values * unit) == pytest.approx(stats.zscore(values))


@pytest.mark.parametrize("right", [0, 7, 30])
def test_wilsons_interval(right):
    expected = stats.binomtest(right, 30).proportion_ci(0.99, method="wilson")
    assert wilson_interval(right / 30, 30, 0.01) == pytest.approx(list(expected), abs=1e-12)


def test_the_bootstrap_resamples_whole_groups():
    means = np.random.default_rng(0).exponential(size=80)
    expected = stats.bootstrap([means], np.mean, method="percentile", random_state=0)
    values, groups, ones = np.repeat(means, 5), np.repeat(np.arange(80), 5), np.ones(400)
    for interval in (
        bootstrap_interval(values, ones, groups),
        resampled_interval(lambda counts: np.average(values, weights=counts), groups, ones > 0),
    ):
        assert interval == pytest.approx(list(expected.confidence_interval), abs=0.04)


def test_the_sign_flip_test_is_near_the_exact_one():
    gains = np.random.default_rng(1).normal(0.3, 1, 12)
    exact = stats.permutation_test([gains], np.mean, permutation_type="samples").pvalue
    assert sign_flip_p_value(gains, np.ones(12), np.arange(12)) == pytest.approx(exact, abs=0.03)


def test_the_test_of_normality_holds_its_level_and_sees_a_uniform_noise():
    rng = np.random.default_rng(0)
    p_values = [normality_p_value(x, 2 * x + e) for x, e in rng.normal(size=(400, 2, 1000))]
    assert stats.binomtest(int(np.sum(np.less(p_values, 0.05))), 400, 0.05).pvalue > 0.01
    x = rng.normal(size=1000)
    assert normality_p_value(x, x + rng.uniform(-1, 1, 1000)) < 1e-4
