import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rcc.models.store import BUNDLED
from rcc.present.explanation.evidence import FORMS, OTHER, noise_form

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

MAKERS = {
    "post_additive": lambda f, x, e: f(x) + e,
    "post_multiplicative": lambda f, x, e: f(x) * (1 + e),
    "pre_additive": lambda f, x, e: f(x + e),
    "pre_multiplicative": lambda f, x, e: f(x * (1 + e)),
}
forms, seeds = st.sampled_from(list(FORMS)), st.integers(0, 1000)


def pair(form, f=np.sin, rows=1000, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-3, 3, rows)
    return x, MAKERS[form](f, x, rng.normal(0, 0.25, rows))


def likeliest(answer):
    return max(answer, key=answer.get)


def assert_probabilities(answer):
    assert list(answer) == [*FORMS, OTHER]
    assert min(answer.values()) >= 0
    assert sum(answer.values()) == pytest.approx(1)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("f", [np.sin, np.tanh, lambda x: x**3 + x])
def test_each_form_is_named_raw_or_standardised(form, f):
    x, y = pair(form, f)
    assert likeliest(noise_form(x, y)) == form
    assert likeliest(noise_form((x - x.mean()) / x.std(), (y - y.mean()) / y.std())) == form


@pytest.mark.parametrize(
    ("f", "twins"),
    [
        (lambda x: x, ["post_additive", "pre_additive"]),
        (np.square, ["post_multiplicative", "pre_multiplicative"]),
        (np.exp, ["post_multiplicative", "pre_additive"]),
    ],
)
def test_two_true_forms_share_the_probability(f, twins):
    answers = [noise_form(*pair(twins[1], f, seed=seed)) for seed in range(8)]
    shares = [np.mean([answer[form] for answer in answers]) for form in twins]
    assert min(shares) > 0.05
    assert sum(shares) > 0.85


def test_a_spread_unrelated_to_the_curve_is_none_of_the_four():
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 1000)
    y = x + 0.2 * np.exp(np.sin(2 * x)) * rng.normal(size=1000)
    assert likeliest(noise_form(x, y)) == OTHER


@given(forms, seeds, st.sampled_from([30, 200, 4000]))
def test_row_order_is_ignored_even_with_ties(form, seed, rows):
    x, y = np.round(pair(form, rows=rows, seed=seed), 1)
    order = np.random.default_rng(seed).permutation(rows)
    assert noise_form(x[order], y[order]) == noise_form(x, y)


units = st.builds(
    lambda sign, power: sign * 10.0**power, st.sampled_from([1, -1]), st.integers(-300, 300)
)


@given(forms, seeds, units, units)
def test_units_and_signs_are_ignored(form, seed, x_unit, y_unit):
    x, y = pair(form, rows=200, seed=seed)
    assert noise_form(x * x_unit, y * y_unit) == pytest.approx(noise_form(x, y), abs=0.02)


@pytest.mark.parametrize("form", FORMS)
def test_one_wild_effect_leaves_the_answer(form):
    x, y = pair(form)
    y[0] = 100
    assert max(FORMS, key=noise_form(x, y).get) == form


columns = arrays(float, 40, elements=st.floats(allow_nan=False, allow_infinity=False)).filter(
    lambda column: column.min() < column.max()
)


@settings(max_examples=100)
@given(columns, columns)
def test_any_finite_columns_get_probabilities(x, y):
    assert_probabilities(noise_form(x, y))


@pytest.mark.parametrize("rows", [30, 20_000])
def test_degenerate_columns_get_probabilities(rows):
    steps = np.arange(rows)
    odd = [steps, steps % 2, steps == 7, 1e15 + steps % 3, np.where(steps, steps, 1e300)]
    for x in odd:
        for y in odd:
            assert_probabilities(noise_form(x, y))


def test_the_bundled_model_is_small():
    assert sum(path.stat().st_size for path in (BUNDLED / "noise_form").iterdir()) < 1e6
