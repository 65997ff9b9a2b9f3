import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rcc.models.features.kcdc import KcdcFeatures, KcdcScore, norm_moments
from rcc.models.features.measures.gram import hsic, stencil
from rcc.stats.scaling import unit_variance


def gram(values, bandwidth):
    return np.exp(-0.5 * (np.subtract.outer(values, values) / bandwidth) ** 2)


def wave(seed, rows=150):
    x, noise = np.random.default_rng(seed).uniform(-2, 2, (2, rows))
    return unit_variance(x), unit_variance(np.sin(2 * x) + 0.2 * x * noise)


@given(
    seed=st.integers(0, 10**6),
    inner=st.sampled_from([0.5, 1.0, 2.0]),
    outer=st.sampled_from([0.25, 0.7, 2.0]),
    penalty=st.sampled_from([1e-4, 1e-3, 1e-2]),
)
def test_the_low_rank_deviance_equals_equation_4_10(seed, inner, outer, penalty):
    x, y = wave(seed)
    inputs = gram(x, inner)
    alphas = np.linalg.solve(inputs + len(x) * penalty * np.eye(len(x)), inputs)
    norms = np.sqrt(np.diag(alphas.T @ gram(y, outer) @ alphas))
    found = norm_moments(stencil(x), stencil(y), [inner], [outer], [penalty])
    np.testing.assert_allclose(found.ravel(), [norms.mean(), norms.var()], rtol=0.01)


@given(seed=st.integers(0, 10**6))
def test_the_low_rank_hsic_equals_the_trace_formula(seed):
    x, y = wave(seed)
    centring = np.eye(len(x)) - 1 / len(x)
    exact = np.trace(gram(x, 0.7) @ centring @ gram(y, 0.7) @ centring) / len(x) ** 2
    assert hsic(stencil(x), stencil(y)) == pytest.approx(exact, rel=1e-3)


def test_each_column_is_the_setting_that_it_names(parabola):
    grid, one = KcdcFeatures(), KcdcFeatures([0.5], [2.0], [1e-3])
    found = dict(zip(grid.get_feature_names_out(), grid.transform([parabola])[0], strict=True))
    expected = [found[name] for name in one.get_feature_names_out()]
    np.testing.assert_allclose(one.transform([parabola])[0], expected, atol=2e-4)


def test_the_vote_counts_the_settings_with_the_lower_deviance(parabola):
    grid = KcdcFeatures()
    voters = np.char.startswith(grid.get_feature_names_out(), "difference_deviance")
    margin = -np.sign(grid.transform([parabola])[0, voters]).mean()
    assert KcdcScore("vote").transform([parabola]).item() == pytest.approx(margin)


@pytest.mark.parametrize("rule", ["direct", "vote"])
def test_a_rule_finds_the_cause_of_a_parabola(parabola, rule):
    assert KcdcScore(rule).transform([parabola]).item() > 0
