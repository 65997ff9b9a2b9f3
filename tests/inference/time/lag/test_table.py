import numpy as np
import pytest
from scipy.signal import lfilter

from rcc import InputError
from rcc.data.columns import Column, Kind
from rcc.inference.lags import timed_table

ROWS = 800
TIME = np.arange(float(ROWS))


def fading(shocks):
    return lfilter([1], [1, -0.6], shocks)


def named(*values):
    return [Column(name, column) for name, column in zip("abcdefgh", values, strict=False)]


def links(table):
    found = zip(*np.nonzero(table.probabilities > 0.7), strict=True)
    return {(i, j): (table.lags[i, j], table.signs[i, j]) for i, j in found}


@pytest.fixture
def noise():
    return np.random.default_rng(0).normal(size=(5, ROWS))


@pytest.mark.parametrize("missing", [0, 0.03])
def test_chains_and_common_drivers_give_only_their_own_links(model, noise, missing):
    a = fading(noise[0])
    b = fading(0.6 * np.roll(a, 1) + noise[1])
    c = fading(-0.5 * np.roll(b, 2) + noise[2])
    d = 0.6 * np.roll(a, 4) + noise[3]
    e = 0.3 * np.roll(a, 3) ** 2 + noise[4]
    values = np.array([a, b, c, d, e]) + TIME / 50 + 2 * np.sin(TIME / 2)
    values[np.random.default_rng(1).random(values.shape) < missing] = np.nan
    table = timed_table(model, named(*values), TIME)
    assert links(table) == {(0, 1): (1, 1), (1, 2): (2, -1), (0, 3): (4, 1), (0, 4): (3, 0)}
    known = np.isfinite(table.innovations[2].values)
    assert np.corrcoef(table.innovations[2].values[known], noise[2, 1:][known])[0, 1] > 0.9


def test_a_same_moment_link_is_left_to_the_innovations(model, noise):
    a = fading(noise[0])
    b = fading(np.roll(a, 1) + noise[1])
    table = timed_table(model, named(a, b, b + noise[2]), TIME)
    assert links(table) == {(0, 1): (1, 1)}
    together = np.corrcoef([column.values for column in table.innovations])
    assert together[1, 2] > 0.6 and abs(together[0, 1]) < 0.1


def test_unrelated_walks_and_traits_have_no_links(model, noise):
    assert not links(timed_table(model, named(*noise.cumsum(axis=1)), TIME))
    traits = 5 * np.repeat(noise[0, :80], 10)
    table = timed_table(model, named(*(noise + traits)), TIME % 10, TIME // 10)
    assert not links(table)
    assert abs(np.corrcoef([column.values for column in table.innovations])[0, 1]) < 0.1


def test_columns_that_lags_cannot_judge_are_named(model, noise):
    kind = Column("kind", np.floor(noise[1] % 3), Kind.CATEGORICAL)
    table = timed_table(model, [*named(noise[0], TIME, TIME * 0, TIME * np.nan), kind], TIME)
    assert [one.message.partition(":")[0] for one in table.diagnostics] == [
        *("Follows the clock", "Too few changes", "Too little data", "Too many categories")
    ]
    assert not table.probabilities.any()
    assert {len(column.values) for column in table.innovations} == {ROWS - 1}
    np.testing.assert_array_equal(table.innovations[4].values, kind.values[1:])
    assert not timed_table(model, [kind], TIME).probabilities.any()


def test_categories_that_disagree_within_a_moment_are_not_averaged(model, noise):
    kind = Column("kind", np.r_[TIME % 3, 0 * TIME], Kind.CATEGORICAL)
    table = timed_table(model, [*named(noise[:2].ravel()), kind], np.r_[TIME, TIME])
    np.testing.assert_array_equal(table.innovations[1].values, np.where(TIME % 3, np.nan, 0)[1:])


def test_too_few_moments_are_refused(model, noise):
    with pytest.raises(InputError, match="Too little data"):
        timed_table(model, named(*noise[:, :20]), TIME[:20])
