import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata, zscore

import rcc
from rcc.models.features.scatter import PointSample


def named(pair, max_rows):
    featurizer = PointSample(max_rows).fit([pair])
    return pd.Series(featurizer.transform([pair])[0], featurizer.get_feature_names_out())


def test_points_are_standardised_ranked_and_padded_with_zeros():
    x, y = np.array([0.0, 1, 2, 4, 9]), np.array([3.0, 1, 8, 2, 2])
    features = named((x, y), 8)
    points = np.column_stack(
        [features.filter(like=name) for name in ("x_value", "y_value", "x_rank", "y_rank")]
    )
    expected = np.column_stack([zscore(x), zscore(y), *((rankdata(v) - 3) / 2.5 for v in (x, y))])
    np.testing.assert_allclose(points[np.argsort(points[:5, 0])], expected, atol=1e-4)
    assert features["points"] == 5
    assert not features.filter(regex="point_[567]_").any()


def test_residuals_recover_additive_noise():
    rng = np.random.default_rng(0)
    x, noise = rng.exponential(size=400) ** 0.5, rng.normal(0, 0.2, 400)
    features = named((x, x**2 + noise), 400)
    residuals = features.filter(like="y_residual").iloc[np.argsort(features.filter(like="x_rank"))]
    assert np.corrcoef(residuals, noise[np.argsort(x)])[0, 1] > 0.95


@given(seed=st.integers(0, 10**6), rows=st.integers(10, 2500), digits=st.integers(1, 6))
def test_row_order_units_and_signs_do_not_matter(seed, rows, digits):
    rng = np.random.default_rng(seed)
    x, noise = rng.standard_t(3, (2, rows)).round(digits)
    y, order = np.abs(x) + noise, rng.permutation(rows)
    pairs = [(x, y), (5 - 1e3 * x[order], 1e-9 * y[order]), (y, x)]
    forward, mirrored = PointSample(40).fit(pairs).transform_both(pairs)
    np.testing.assert_allclose(forward[1], forward[0], atol=1e-3)
    np.testing.assert_allclose(forward[2], mirrored[0], atol=1e-3)


def test_category_names_do_not_matter():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 4, 200)
    y = codes % 3 + rng.exponential(size=200)
    first, second = (named((np.array(list(names))[codes], y), 30) for names in ("abcd", "zbxa"))
    np.testing.assert_allclose(first, second, atol=1e-3)
    assert (first["x_categorical"], first["y_categorical"]) == (1, 0)


@pytest.mark.parametrize("max_rows", [1, 2.5, "many"])
def test_a_bad_bound_is_refused(max_rows, parabola):
    with pytest.raises(rcc.InputError, match="max_rows"):
        PointSample(max_rows).fit([parabola])
