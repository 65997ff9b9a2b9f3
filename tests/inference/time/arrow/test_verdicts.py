import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import rcc
from rcc import arrow_of_time
from rcc.errors import InputError, InputWarning
from rcc.models.store import BUNDLED, bundled
from rcc.simulate.series import SeriesSimulator


def test_sudden_rises_and_slow_falls_run_forward(decays):
    assert str(arrow_of_time(decays())).startswith("The series probably runs forward in time")
    assert arrow_of_time(pd.Series(decays()[::-1])).verdict == "backward"


@given(st.integers(0, 10_000), st.lists(st.floats(0, 0.99), max_size=4))
def test_reversal_negates_the_score_exactly_even_with_gaps(number, gaps):
    values = np.resize(SeriesSimulator().sample(range(number, number + 1)).pairs[0][0], 700)
    values[(700 * np.array(gaps)).astype(int)] = np.nan
    assert arrow_of_time(values).score == -arrow_of_time(values[::-1]).score


@pytest.mark.parametrize("rows", [8193, 20_001, 30_000])
def test_reversal_negates_the_score_of_a_long_series(decays, rows):
    values = decays(rows)
    assert arrow_of_time(values).score == -arrow_of_time(values[::-1]).score > 0.5


def test_a_palindrome_scores_zero(decays):
    arrow = arrow_of_time(np.concatenate([decays(), decays()[::-1]]))
    assert (arrow.score, arrow.verdict) == (0, "undecided")


def test_gaussian_autoregressions_are_undecided():
    rng = np.random.default_rng(1)
    series = [
        lfilter([1], [1, -a], rng.normal(size=900))[300:] for a in rng.uniform(-0.9, 0.98, 60)
    ]
    assert sum(arrow_of_time(values).verdict != "undecided" for values in series) <= 6


@pytest.mark.parametrize("values", [np.arange(500) / 7, np.sin(np.arange(500) / 7), [0, 1] * 250])
def test_lines_and_pure_cycles_are_undecided(values):
    assert arrow_of_time(values).verdict == "undecided"


def test_values_on_either_side_of_a_gap_are_not_joined(decays):
    first, second = decays(300), decays(300, seed=1)
    near, far = (
        np.concatenate([first, [np.nan], second + jump, [np.inf, 1]]) for jump in (0, -1e3)
    )
    arrow = arrow_of_time(far)
    assert arrow.score == pytest.approx(arrow_of_time(near).score)
    assert (arrow.rows, arrow.unused_rows) == (601, 1)
    assert "2 unbroken runs" in str(arrow)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([], "Too short: 0"),
        (range(49), "Too short: 49"),
        ([3] * 100, "constant"),
        ([1, 2, None] * 100, "Too many gaps"),
        (["up", "down"] * 50, "categories"),
        (np.ones((100, 2)), "one column"),
    ],
)
def test_a_bad_series_is_refused_with_the_reason(values, reason):
    with pytest.raises(InputError, match=reason):
        arrow_of_time(values)


def test_a_bad_threshold_or_model_is_refused(decays):
    with pytest.raises(InputError, match="threshold"):
        arrow_of_time(decays(), threshold=70)
    with pytest.raises(InputError, match="for the task pairs"):
        arrow_of_time(decays(), model=rcc.make_learner("rcc"))


def test_the_model_scores_plain_series_and_gives_a_bad_one_even_odds(decays):
    with pytest.warns(InputWarning, match="Series 2: Too short"):
        scores = bundled("arrow").causation_score([decays(), [1, 2, 3], decays()[::-1]])
    assert scores.tolist() == [arrow_of_time(decays()).score, 0, -scores[0]]


def test_the_bundled_model_is_small():
    assert sum(path.stat().st_size for path in (BUNDLED / "arrow").iterdir()) < 2e6
