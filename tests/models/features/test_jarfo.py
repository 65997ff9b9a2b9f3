import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from rcc.models.features.jarfo import JarfoFeatures, mutual_informations
from rcc.models.features.measures.contingency import bin_categories, bin_numbers


def measures(x, y):
    jarfo = JarfoFeatures()
    return dict(zip(jarfo.get_feature_names_out(), jarfo.transform([(x, y)])[0], strict=True))


@given(seed=st.integers(0, 10**6), rows=st.integers(20, 3000), levels=st.integers(2, 12))
def test_mutual_informations_equal_scikit_learns(seed, rows, levels):
    x, noise = np.random.default_rng(seed).integers(levels, size=(2, rows))
    y = x + noise
    expected = [
        metrics.mutual_info_score(x, y),
        metrics.normalized_mutual_info_score(x, y),
        metrics.adjusted_mutual_info_score(x, y),
    ]
    found = mutual_informations(metrics.cluster.contingency_matrix(x, y).astype(float))
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_numbers_get_19_bins_even_beside_an_outlier():
    values = np.append(np.random.default_rng(0).standard_normal(5000), 1e3)
    assert len(np.unique(bin_numbers(values, 3).codes)) == 19


def test_categories_are_numbered_by_probability():
    assert np.argsort(bin_categories(np.array([5.0, 1, 9, 1, 1, 9])).steps[:3]).tolist() == [
        1,
        2,
        0,
    ]


def test_a_category_for_each_row_is_pooled():
    assert bin_categories(np.arange(10_000.0)).bins == 1


def test_a_gaussian_pair_has_its_textbook_values():
    x, noise = np.random.default_rng(0).standard_normal((2, 3000))
    found = measures(x, 0.8 * x + 0.6 * noise)
    assert found["xy_correlation"] == pytest.approx(0.8, abs=0.02)
    assert found["xy_information"] == pytest.approx(-np.log(0.6), abs=0.05)
    assert found["xy_fit_error_1"] == pytest.approx(np.log(0.6), abs=0.03)
    assert found["xy_kurtosis"] == pytest.approx(3, abs=0.2)
    assert found["xy_gaussian_divergence"] == pytest.approx(0, abs=0.01)


def test_equally_common_categories_keep_their_information():
    found = measures(list("aabbccdd") * 50, list("uuuuvvww") * 50)
    assert found["xy_entropy"] == pytest.approx(np.log(4), abs=1e-3)
    assert found["xy_conditional_entropy"] == 0
    assert found["yx_conditional_entropy"] == pytest.approx(np.log(2) / 2, abs=1e-3)


def test_the_true_direction_leaves_the_less_dependent_residuals(parabola):
    assert measures(*parabola)["difference_cubic_hsic"] < -1
