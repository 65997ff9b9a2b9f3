import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rcc.models.features.noise_form import fit_curve


@given(st.lists(st.integers(-3, 3), min_size=4, max_size=4), st.integers(0, 1000))
def test_a_cubic_and_its_derivatives_are_recovered(coefficients, seed):
    x = np.sort(np.random.default_rng(seed).uniform(-2, 2, 300))
    cubic = np.polynomial.Polynomial(coefficients)
    curve = fit_curve(x, cubic(x))
    for order, found in enumerate([curve.level, curve.slope, curve.bend]):
        np.testing.assert_allclose(found, cubic.deriv(order)(x), atol=0.05)


def test_the_spread_follows_noise_that_grows_a_thousandfold():
    x = np.linspace(0, 7, 2000)
    noise = 0.001 * np.exp(x)
    curve = fit_curve(x, np.sin(x) + np.random.default_rng(0).laplace(0, noise))
    assert np.abs(np.log(curve.spread / noise)).max() < 0.6
