from functools import partial

import numpy as np
import pytest
from scipy.signal import lfilter

from rcc import InputError
from rcc.data.columns import Column, Kind
from rcc.inference.lags import judge_timed
from rcc.training.tasks.lag import claim

ROWS = 400
TIME = np.arange(float(ROWS))


def fading(shocks, memory=0.6):
    return lfilter([1], [1, -memory], shocks)


def coupled(lag=2, seed=0, rows=ROWS):
    shocks, noise = np.random.default_rng(seed).normal(size=(2, rows))
    x = fading(shocks)
    return x, fading(0.8 * np.roll(x, lag) + noise, 0.4)


@pytest.fixture
def judge(model):
    return lambda x, y, time=TIME, group=None: judge_timed(
        model, Column("x", x), Column("y", y), time, group
    )


@pytest.mark.parametrize("lag", [0, 1, 3, 12])
def test_a_link_is_directed_and_its_lag_reported(judge, lag):
    x, y = coupled(lag)
    timed = judge(x, np.tanh(x) * 3 + y / 4 if lag == 0 else y, TIME * 60)
    assert (claim(timed), timed.lag, timed.step, timed.rows) == ("forward", lag, 60, ROWS)
    assert not timed.diagnostics


def test_a_swap_mirrors_exactly(judge):
    for seed in range(5):
        x, y = coupled(seed % 3, seed)
        x = x + 3 * np.sin(TIME / 2)
        one, other = judge(x, y), judge(y, x)
        forward, backward, *rest = one.probabilities
        assert other == one._replace(probabilities=(backward, forward, *rest))


def test_row_order_units_and_signs_do_not_matter(judge):
    x, y = coupled(0)
    y = y + np.sin(TIME) * 3
    plain, order = judge(x, y), np.random.default_rng(1).permutation(ROWS)
    assert judge(x[order], y[order], TIME[order]) == plain
    for unit in (-1, 1e-200, -1e200):
        changed = judge((x + 1000) * unit, y / unit, 1.7e9 + TIME * 0.1)
        assert changed.probabilities == pytest.approx(plain.probabilities, abs=0.01)


def test_a_link_shows_through_trends_seasons_and_gaps(judge):
    x, y = coupled()
    x, y = x + TIME / 10 + 6 * (TIME % 7 < 2), y + (TIME / 80) ** 2 + 9 * np.sin(TIME / 7 * 6.2832)
    rng = np.random.default_rng(2)
    x[rng.random(ROWS) < 0.1] = np.nan
    timed = judge(x, y, TIME + rng.uniform(-0.15, 0.15, ROWS))
    assert (claim(timed), timed.lag) == ("forward", 2)
    assert timed.step == pytest.approx(1, abs=0.03)


def test_calendar_months_are_even_steps(judge):
    months = np.datetime64("1990-01") + np.arange(ROWS)
    timed = judge(*coupled(), months.astype("datetime64[D]").astype(float))
    assert (timed.lag, round(timed.step, 1), timed.diagnostics) == (2, 30.4, ())


def test_unrelated_walks_get_no_direction(judge):
    walks = np.random.default_rng(0).normal(size=(20, 2, ROWS)).cumsum(axis=2)
    answers = [judge(x, y) for x, y in walks]
    assert sum(claim(timed) == "independent" and timed.lag is None for timed in answers) >= 18


def test_a_panel_is_judged_within_its_groups(judge):
    rng = np.random.default_rng(0)
    group, time = np.divmod(TIME, 10)
    trait = 5 * rng.normal(size=40)[group.astype(int)]
    x, y = coupled(1)
    timed = judge(x + trait, y - trait, time, group)
    assert (claim(timed), timed.lag) == ("forward", 1)
    assert claim(judge(x + trait, rng.normal(size=ROWS) + trait, time, group)) == "independent"


def test_repeated_times_are_averaged_with_a_warning(judge):
    x, y = coupled()
    timed = judge(np.r_[x - 1, x + 1], np.r_[y, y], np.r_[TIME, TIME])
    assert (timed.lag, timed.rows) == (2, ROWS) and "--group" in timed.diagnostics[0].message


def test_two_categories_work_and_more_get_a_doubt(model):
    rng = np.random.default_rng(0)
    for levels, expected in ((2, "forward"), (3, "undecided")):
        codes = rng.integers(levels, size=ROWS).astype(float)
        y = Column("y", 2 * np.roll(codes, 1) + rng.normal(size=ROWS))
        timed = judge_timed(model, Column("x", codes, Kind.CATEGORICAL), y, TIME)
        assert claim(timed) == expected
    assert timed.doubt.message.startswith("Too many categories:")


def test_feedback_is_named(judge):
    values = np.random.default_rng(0).normal(size=(ROWS, 2))
    for t in range(1, ROWS):
        values[t] += 0.6 * values[t - 1, ::-1]
    assert "feedback" in judge(*values.T).diagnostics[0].message


@pytest.mark.parametrize(
    ("x", "doubt"),
    [
        (np.ones(ROWS), "Too few changes"),
        (1.0 * (TIME > 200), "Too few changes"),
        (2 * TIME, "Follows the clock"),
        (np.sin(TIME / 3), "Follows the clock"),
        (3 - 2 * coupled()[1], "Identical columns"),
        (np.where(TIME < 20, TIME % 3, np.nan), "Too little data"),
    ],
)
def test_what_cannot_be_judged_gets_a_doubt(judge, x, doubt):
    timed = judge(x, coupled()[1])
    assert timed.doubt.message.startswith(f"{doubt}:") and timed.lag is None


def test_two_visits_a_subject_are_too_short(judge):
    assert judge(*coupled(), TIME % 2, TIME // 2).doubt.message.startswith("Too short:")


@pytest.mark.parametrize(
    ("time", "group", "message"),
    [
        (np.zeros(ROWS), None, "does not change"),
        (TIME, TIME, "within any group"),
        (TIME * np.nan, None, "there are 0"),
        (np.r_[-1e308, TIME[2:], 1e308], None, "too many steps"),
        (TIME[1:], None, "one value a row"),
    ],
)
def test_an_impossible_time_is_refused(judge, time, group, message):
    with pytest.raises(InputError, match=message):
        judge(*coupled(), time, group)


def test_a_long_record_is_cut_to_its_end(judge):
    timed = judge(*coupled(rows=30_000), np.arange(30_000.0))
    assert (claim(timed), timed.lag, timed.rows) == ("forward", 2, 20_000)
    assert timed.diagnostics[0].message.startswith("Long record")


def test_odd_records_get_probabilities_or_a_refusal(judge):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        rows = rng.choice([35, 60, 300])
        draws = (rng.standard_cauchy, rng.random, partial(rng.binomial, 1, 0.1))
        x, y, waits = (draws[rng.integers(3)](rows) for _ in range(3))
        group = rng.integers(rng.choice([1, 3, 12]), size=rows).astype(float)
        try:
            timed = judge(x, y, np.cumsum(waits**3), group)
        except InputError:
            continue
        assert sum(timed.probabilities) == pytest.approx(1)
