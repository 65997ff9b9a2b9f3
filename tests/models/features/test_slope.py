import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rcc
from rcc.models.features.classic import slope


def integer_bits(number):
    bits = math.log2(2.865064)
    while (number := math.log2(number)) > 0:
        bits += number
    return bits


def parameter_bits(value):
    if abs(value) < 1e-12:
        return 0
    shift = next(s for s in range(1, 20) if abs(value) * 10**s > 1000 - 1e-6)
    return 1 + integer_bits(shift) + integer_bits(math.ceil(abs(value) * 10**shift - 1e-6))


def noise_bits(residuals, step):
    if not len(residuals) or not (variance := np.mean(residuals**2)):
        return 0
    each = (1 / math.log(2) + math.log2(2 * math.pi * variance)) / 2 - math.log2(step)
    return max(len(residuals) * each, 0)


def fit(kind, inputs, effect, step):
    """Return the bits of the parameters, and the residuals."""
    terms = [inputs, inputs**2, inputs**3, np.exp(inputs), 1 / np.where(inputs, inputs, step)]
    line = np.polyfit(terms[kind], effect, 1)
    return sum(map(parameter_bits, line)), effect - np.polyval(line, terms[kind])


def conditional_bits(cause, effect, step, with_local):
    fits = [fit(kind, cause, effect, step) for kind in range(5)]
    function, residuals = min(fits, key=lambda found: found[0] + noise_bits(found[1], step))

    def total(kind, values):
        bits = integer_bits(1 + len(values)) + math.log2(5) + function
        if values:
            bits += math.log2(5 * math.comb(len(cause) - 1, len(values) - 1))
        for value in values:
            own = np.sort(effect[cause == value])
            parameters, errors = fit(kind, np.linspace(-5, 5, len(own)).round(14), own, step)
            bits += parameters + noise_bits(errors, step)
        return bits + noise_bits(residuals[~np.isin(cause, values)], step)

    totals = []
    for kind in range(5):
        chosen = []
        for value in np.unique(cause) if with_local else []:
            if sum(cause == value) > 2 and total(kind, [*chosen, value]) < total(kind, chosen):
                chosen.append(value)
        totals.append(total(kind, chosen))
    return min(totals)


def plain_slope(x, y, with_local=True):
    x, y = ((v - v.min()) / np.ptp(v) for v in (x, y))
    x_step, y_step = (np.diff(np.unique(v)).min() for v in (x, y))
    x_bits, y_bits = -len(x) * math.log2(x_step), -len(x) * math.log2(y_step)
    forward = (x_bits + conditional_bits(x, y, y_step, with_local)) / (x_bits + y_bits)
    backward = (y_bits + conditional_bits(y, x, x_step, with_local)) / (x_bits + y_bits)
    return backward - forward


def draw(seed, kind):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 3, 200)
    x = {"continuous": x, "half tied": np.where(x < 2, x.round(), x)}.get(kind, (2 * x).round())
    y = [x, x**2, x**3 / 5, np.exp(x / 2), 1 / (x + 0.1)][seed] + rng.normal(0, 0.5, 200)
    return x, y.round() if kind == "both tied" else y


@pytest.mark.parametrize("kind", ["continuous", "half tied", "levels", "both tied"])
@pytest.mark.parametrize("seed", range(5))
def test_it_equals_a_plain_computation(seed, kind):
    x, y = draw(seed, kind)
    assert slope(x, y) == pytest.approx(plain_slope(x, y), abs=1e-9)


def test_local_functions_favour_a_cause_of_few_levels():
    x, y = draw(0, "levels")
    assert slope(x, y) > plain_slope(x, y, with_local=False) + 1e-3


@given(seed=st.integers(0, 10**6), rows=st.integers(2, 200), digits=st.integers(0, 6))
def test_a_swap_negates_it_exactly_and_units_and_order_change_nothing(seed, rows, digits):
    x, y = np.random.default_rng(seed).standard_t(2, (2, rows)).round(digits)
    assert slope(x, y) == -slope(y, x)
    assert slope(1.8 * x[::-1] + 32, 1e200 * y[::-1]) == pytest.approx(slope(x, y), abs=1e-6)


def test_a_binary_or_constant_variable_scores_zero(parabola):
    x, y = parabola
    assert slope(1.0 * (x > 0), y) == slope(0 * x, y) == 0


def test_it_is_a_learner_that_needs_no_training(parabola):
    assert rcc.load("slope").causation_score([parabola])[0] > 0
