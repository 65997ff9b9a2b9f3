"""What users can count on from the model that ships."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes

import rcc
from rcc.data.collections.reading import read_labelled
from rcc.models.store import BUNDLED
from rcc.simulate.draws import Rows
from rcc.simulate.pairs import Mother

DIRECTIONS = ("forward", "backward")


@pytest.fixture(scope="module")
def model():
    return rcc.load()


def disguised(pair, rng):
    """The same data in another row order, with other units, offsets, signs and category names."""
    values = rng.permutation(pair.values)
    for column, kind in zip(values.T, pair.kinds, strict=True):
        if kind == "categorical":
            column[:] = rng.permutation(100)[column.astype(int)]
        else:
            column[:] = (
                (column + rng.normal(0, 100)) * rng.choice([-1, 1]) * 10 ** rng.uniform(-9, 9)
            )
    return replace(pair, values=values)


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), rows=st.sampled_from([30, 300, 7000]))
def test_the_form_of_the_data_does_not_move_the_score(model, seed, rows):
    pairs = (
        Mother(rows=Rows(fewest=rows, typical=rows, most=rows)).sample(12, seed, "property").pairs
    )
    rng = np.random.default_rng(seed)
    alone = [model.causation_score([disguised(pair, rng)])[0] for pair in pairs]
    np.testing.assert_allclose(alone, model.causation_score(pairs), atol=0.01)
    straight, swapped = (model.assess(p).probabilities for p in (pairs, pairs.swapped()))
    assert swapped.tolist() == straight[:, [1, 0, 2, 3]].tolist()


@pytest.mark.parametrize("repeats", [5, 400])
def test_symmetric_designs_have_no_preferred_sign(model, repeats):
    rng = np.random.default_rng(0)
    x = np.repeat(np.arange(12.0), repeats)
    ranks = np.argsort(np.argsort(x**2 + rng.normal(0, 20, len(x)))).astype(float)
    for pair in rcc.Pairs(
        [(x, ranks), (x, ranks // (3 * repeats)), (x, (x - 5.5) ** 2), (ranks, 1 / (99 + ranks))]
    ):
        scores = model.causation_score([pair, *(disguised(pair, rng) for _ in range(8))])
        assert np.ptp(scores) <= 0.01


def test_it_fits_in_ten_megabytes():
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*")) < 10e6


def test_independent_and_linear_gaussian_pairs_are_rarely_oriented():
    rng = np.random.default_rng(0)
    shuffled = [
        replace(p, values=np.column_stack([p[0], rng.permutation(p[1])]))
        for p in Mother().sample(300, split="property").pairs
    ]
    assert np.mean([v.verdict in DIRECTIONS for v in rcc.infer_all(shuffled)]) <= 0.02
    gaussians = [rng.standard_normal((2, rng.integers(50, 2000))) for _ in range(200)]
    lines = [(x, rng.uniform(0.2, 4) * x + noise) for x, noise in gaussians]
    assert np.mean([v.verdict in DIRECTIONS for v in rcc.infer_all(lines)]) <= 0.1


@pytest.mark.parametrize("name", ["AN", "LS"])
def test_clear_pairs_are_claimed_and_right(public_data, name):
    corpus = read_labelled(public_data / name)
    assert np.mean([v.verdict for v in rcc.infer_all(corpus.pairs)] == corpus.labels) >= 0.9


def test_a_verdict_names_the_columns_and_escapes_them(parabola):
    dose, response = (
        pd.Series(v, name=n) for v, n in zip(parabola, ("<b>dose", "response"), strict=True)
    )
    verdict = rcc.infer(response, dose)
    assert (verdict.verdict, verdict.reason, verdict.warnings) == ("backward", None, ())
    assert str(verdict).startswith("<b>dose probably causes response (probability")
    assert "<b>dose" not in verdict._repr_html_() and "&lt;b&gt;dose" in verdict._repr_html_()
    assert verdict.strengths[1] > 0.8 > 0.2 > verdict.strengths[0]
    assert verdict.dependence > 0.99 and verdict.confounding < 0.2


X, NOISE = np.random.default_rng(1).standard_normal((2, 600))


@pytest.mark.parametrize(
    ("x", "y", "reason"),
    [
        (X[:10], NOISE[:10], "Too little data"),
        (X, X + NOISE, "Nearly linear and Gaussian"),
        (X**3, X**3, "Identical columns"),
        (X**3, 32 - 1.8 * X**3, "Identical columns"),
        (list("abc") * 20, list("zxy") * 20, "Identical columns"),
        ([f"person {chr(0x4E00 + i)}" for i in range(600)], X, "Too many categories"),
        ([0] * 598 + [1, 2], [1] + [0] * 598 + [3], "Unfamiliar data"),
    ],
)
def test_it_declines_with_a_reason(x, y, reason):
    verdict = rcc.infer(x, y)
    assert (verdict.verdict, verdict.note) == ("undecided", reason)


def test_the_threshold_decides_what_is_weak(parabola):
    assert rcc.infer(*parabola, threshold=1).note == "Weak evidence"
    with pytest.raises(rcc.InputError, match="from 0 to 1"):
        rcc.infer(*parabola, threshold=70)


def test_a_faint_link_in_many_rows_is_not_called_independent():
    x, noise = np.random.default_rng(0).random((2, 400_000))
    assert rcc.infer(x, 0.012 * x + noise).verdict == "undecided"
    assert rcc.infer(x, noise).verdict == "independent"


def test_a_series_draws_a_warning_and_sorting_does_not(parabola):
    walk = np.cumsum(X)
    for x, y in ((walk, walk + np.cumsum(NOISE)), (np.arange(600), walk)):
        assert "time series" in rcc.infer(x, y).warnings[0]
    order = np.argsort(parabola[0])
    assert rcc.infer(parabola[0][order], parabola[1][order]).warnings == ()


def test_one_bad_pair_does_not_stop_the_rest(parabola):
    verdicts = rcc.infer_all([([1, 2], [1]), parabola, (X, np.zeros(600)), ([], [])])
    assert [v.verdict for v in verdicts] == ["invalid", "forward", "invalid", "invalid"]
    assert [v.score is None for v in verdicts] == [True, False, True, True]


def test_a_shared_outlier_does_not_make_copies():
    assert rcc.infer([*X, 1e9], [*NOISE, 1e9]).note != "Identical columns"


def test_a_later_outcome_is_not_surely_called_a_cause_or_a_parallel_measure():
    study = load_diabetes(as_frame=True, scaled=False).frame
    assert rcc.infer(study.bmi, study.target).verdict in ("forward", "undecided")
